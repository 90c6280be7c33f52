"""Data for the tests of stores, and a way to compare what was read."""

import random

import polars as pl

from kglink import ReadOptions, read_graph

EX = "http://ex.test/"
PREFIXES = f"""@prefix : <{EX}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
"""

LIBRARY = f"""{PREFIXES}
:Novel rdfs:subClassOf :Fiction . :Fiction rdfs:subClassOf :Book .
:emma a :Novel ; :title "Emma" ; :by :austen ; :edition [ :printer [ :town "London" ; :run-by :murray ] ] .
:atlas a :Book ; :title "Atlas" ; :year 1595 .
:austen :name "Jane Austen" ; :home [ :village "Chawton" ] ; :sister :cassandra .
:murray :name "John Murray" .
:review :about :emma ; :says "Fine" .
:prize :award [ :winner :atlas ; :rank "First" ] ; :name "Map prize" .
:cassandra :name "Too far away" .
:stone a :Thing ; :name "Unrelated" ; :note [ :text "Also unrelated" ] .
"""
AROUND_BOOKS = {
    "Emma",
    "London",
    "Atlas",
    "1595",
    "Jane Austen",
    "Chawton",
    "John Murray",
    "Fine",
    "First",
    "Map prize",
}


def towns(number=25):
    return PREFIXES + "".join(
        f':é{i} a :Town ; :name "Town \\"{i}\\" 東京"@en ; :hall [ :street "Street {i}" ] .\n' for i in range(number)
    )


def people(side, numbers):
    """People with non-ASCII IRIs, an address in a blank node and an employer. Each side has its own vocabulary."""

    def word(seed):
        generator = random.Random(seed)
        return "".join(generator.choice("bdfgklmnprstvz") + generator.choice("aeiouöé") for _ in range(4)).title()

    lines = [PREFIXES, f"@prefix v: <{EX}{side}/terms/> . @prefix e: <{EX}{side}/> ."]
    for i in numbers:
        lines.append(
            f'e:人{i * ord(side)} a v:Person ; rdfs:label "{word(i)} {word(-i - 0.5)}" ; v:born {1700 + i % 290} ; '
            f'v:home [ v:street "{word(i + 0.25)} {i % 90}" ] ; v:employer e:ü{i % 40} .'
        )
    lines += [f'e:ü{i} a v:Firm ; rdfs:label "{word(i + 0.75)} Works" .' for i in range(40)]
    return "\n".join(lines)


def read(data, **options):
    return read_graph(data, ReadOptions(**options))


def facts(graph):
    return set(graph.statements().rows())


def facts_in(text, folder):
    path = folder / "reference.ttl"
    path.write_text(text, encoding="utf-8")
    return facts(read(path))


def texts(graph):
    return set(graph.literals["text"])


def pairs(numbers):
    return pl.DataFrame([(f"{EX}a/é{i}", f"{EX}b/{i}") for i in numbers], ["source", "target"], orient="row")


def same_as(numbers):
    return {(source, "http://www.w3.org/2002/07/owl#sameAs", target) for source, target in pairs(numbers).rows()}
