"""The inputs of the project that the tests serve."""

from tests.project.weeks import SOURCE as LINKED_SOURCE
from tests.project.weeks import TARGET as LINKED_TARGET

P = "https://terms.example/"
MARKUP = "<img src=x onerror=document.title=1><b>Eva</b> Roth"
ODD_IRI = "https://b.example/list?set=a&b+c%20d#me"

SOURCE = f"""{LINKED_SOURCE}
a:1 p:place a:10 . a:2 p:place a:11 . a:10 rdfs:label "Szeged" . a:11 rdfs:label "Tromsø" .
a:3 rdfs:label "Neustadt" .
a:4 rdfs:label "{MARKUP}" ; p:born "1912-05-06"^^xsd:date ; p:id "0444" ; p:place a:10 .
"""
TARGET = f"""{LINKED_TARGET}
b:1 a p:Person ; p:place b:10 ; p:address [ p:street "Kárász utca 9" ] ; p:works 12 ; p:height 1.72 ;
    p:isbn 9780141439518 ; p:seen "2020-01-02T03:04:05Z"^^xsd:dateTime , "2021-01-02T03:04:05"^^xsd:dateTime .
b:2 a p:Person ; p:place b:11 . b:10 a p:Place ; rdfs:label "Szeged" . b:11 a p:Place ; rdfs:label "Tromsø" .
b:3 a p:Place ; rdfs:label "Neustadt" . b:4 a p:Place ; rdfs:label "Neustadt" .
b:5 a p:Person ; rdfs:label "{MARKUP}" ; p:born "1912-05-06"^^xsd:date ; p:id "0444" ; p:place b:10 .
b:6 a p:Person ; rdfs:label "Jon Berg" ; p:born "1902-11-23"^^xsd:date ; p:id "0555" ; p:place b:10 .
b:7 rdfs:label "!!!" . b:x8 rdfs:label "Suite (\\"No. 2" .
p:Person rdfs:subClassOf p:Agent . p:Agent rdfs:subClassOf p:Being , [ p:on p:born ] .
p:Being rdfs:subClassOf p:Agent .
<{ODD_IRI}> a p:Person ; rdfs:label "Hashim Noor" .
"""
