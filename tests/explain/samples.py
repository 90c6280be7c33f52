"""A pair of graphs with one case of each kind."""

import random

from tests.linking.people import invented_word

TERMS, LABEL = "https://terms.example/", "http://www.w3.org/2000/01/rdf-schema#label"
HOSTILE = "Zora <script>alert(1)</script> [bold]Quill \\u001B[2J"


def works(prefix, maker):
    chance = random.Random(1)
    titles = [f"{invented_word(chance)} {invented_word(chance)}" for _ in range(24)] + ["Poems"] * 2
    return "\n".join(
        f'{prefix}:w{number} rdfs:label "{title}" ; p:{maker} {prefix}:{1000 + number} .'
        for number, title in enumerate(titles)
    )


SOURCE = f"""{works("a", "author")}
a:1 rdfs:label "Odile Ferrand" ; p:born "1901-03-04"^^xsd:date .
a:2 rdfs:label "Twin Peaks" .
a:3 rdfs:label "Marta Lindqvist" ; owl:differentFrom b:3 .
a:4 rdfs:label "Mercury Rising" ; a p:Film . p:Film rdfs:subClassOf p:Work . p:Work owl:disjointWith p:Agent .
a:5 rdfs:label "Seeded Entry" .
a:6 rdfs:label "Bill Hartnoll" ; p:born "1908-01-08"^^xsd:date .
a:7 rdfs:label "{HOSTILE}" ; p:born "1911-12-13"^^xsd:date .
a:8 rdfs:label "Ingrid Vasquez" ; p:born "1931-05-06"^^xsd:date .
p:both rdfs:label "Shared Thing" .
"""
TARGET = f"""{works("b", "madeBy")}
b:1 rdfs:label "Tomas Quist" ; p:born "1955-06-07"^^xsd:date .
b:21 rdfs:label "Twin Peaks" . b:22 rdfs:label "Twin Peaks" .
b:3 rdfs:label "Marta Lindqvist" .
b:4 rdfs:label "Mercury Rising" ; a p:Agent .
b:5 rdfs:label "Nothing Alike" .
b:6 rdfs:label "William Hartnoll" ; p:born "1908-01-08"^^xsd:date .
b:7 rdfs:label "{HOSTILE}" ; p:born "1911-12-13"^^xsd:date .
b:8 rdfs:label "Ingrid Vasquez" ; p:born "1931-05-06"^^xsd:date .
p:both rdfs:label "Shared Thing" .
"""
