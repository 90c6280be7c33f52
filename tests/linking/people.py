"""Small inputs for the linking tests: the lines under test, among some dozens of ordinary entities."""

import random

import kglink

A, B = "https://a.example/", "https://b.example/"
PREFIXES = f"""
@prefix a: <{A}> . @prefix b: <{B}> . @prefix p: <https://terms.example/> .
@prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix xsd: <http://www.w3.org/2001/XMLSchema#> . @prefix skos: <http://www.w3.org/2004/02/skos/core#> .
@prefix geo: <http://www.w3.org/2003/01/geo/wgs84_pos#> .
"""


def invented_word(chance):
    return "".join(chance.choice("bdfgklmnprstvz") + chance.choice("aeiou") for _ in range(3)).title()


def ordinary(prefix, count=40, seed=0):
    """Entities 1000 and up, which both sides describe alike."""
    chance = random.Random(seed)
    return "\n".join(
        f'{prefix}:{1000 + number} rdfs:label "{invented_word(chance)} {invented_word(chance)}" ; '
        f'p:born "{chance.randint(1800, 1990)}-{chance.randint(2, 12):02}-{chance.randint(2, 28):02}"^^xsd:date ; '
        f'p:id "0{chance.randint(1000, 9999)}" ; p:phone "+44 {chance.randint(10**6, 10**7)}" .'
        for number in range(count)
    )


def write_inputs(folder, source, target, count=40):
    paths = folder / "a.ttl", folder / "b.ttl"
    for path, prefix, lines in zip(paths, "ab", (source, target), strict=True):
        path.write_text(PREFIXES + lines + "\n" + ordinary(prefix, count), "utf-8")
    return paths


def link(folder, source, target, count=40, **options):
    return kglink.link(*write_inputs(folder, source, target, count), fast=True, **options)


def special(table):
    """The pairs, by local name, that involve an entity which is not ordinary."""
    pairs = {(a.removeprefix(A), b.removeprefix(B)) for a, b in table.select("source", "target").rows()}
    return {(a, b) for a, b in pairs if not (a == b and a.isdigit() and int(a) >= 1000)}


def linked(folder, source, target, **options):
    return special(link(folder, source, target, **options).to_polars())


def chance_of(folder, source, target, *pairs):
    """The probability of each pair of local names."""
    asked = [(A + a, B + b) for a, b in pairs]
    scored = link(folder, source, target, pairs=asked).to_polars()
    found = {(a, b): probability for a, b, probability in scored.select("source", "target", "probability").rows()}
    return [found[pair] for pair in asked]
