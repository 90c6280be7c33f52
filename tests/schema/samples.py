"""Made-up people, as tables and as Turtle."""

import numpy as np
import polars as pl

GIVEN = ["Ada", "Boris", "Chiara", "Dmitri", "Elif", "Farid", "Greta", "Hiro", "Ines", "Jonas", "Kemal", "Lucia"]
SYLLABLES = ["ba", "ke", "lo", "mi", "nu", "ra", "so", "ti", "va", "wen", "dor", "fal", "gar", "hil", "jun"]
CITIES = ["Lisbon", "Oslo", "Vienna", "Cairo", "Lima", "Osaka", "Perth", "Quito"]


def people(count=120, seed=0):
    random = np.random.default_rng(seed)
    return pl.DataFrame(
        {
            "given": random.choice(GIVEN, count),
            "family": ["".join(random.choice(SYLLABLES, 4)).title() for _ in range(count)],
            "born in": random.choice(CITIES, count),
            "lives in": random.choice(CITIES, count),
            "birthday": [f"19{random.integers(30, 99)}-0{random.integers(1, 9)}-1{n % 10}" for n in range(count)],
            "salary": random.integers(20_000, 90_000, count),
            "phone": [f"({random.integers(200, 999)}) 555-{random.integers(1000, 9999)}" for _ in range(count)],
        }
    )


def hidden(table):
    """The columns reversed, under names that say nothing; and the old name of each."""
    names = {name: f"column {n}" for n, name in enumerate(reversed(table.columns))}
    return table.select(list(names)).rename(names), names


def turtle(path, base, lines):
    prefixes = {
        "": base,
        "owl": "http://www.w3.org/2002/07/owl#",
        "rdfs": "http://www.w3.org/2000/01/rdf-schema#",
        "foaf": "http://xmlns.com/foaf/0.1/",
        "schema": "http://schema.org/",
    }
    path.write_text("".join(f"@prefix {short}: <{iri}> .\n" for short, iri in prefixes.items()) + "\n".join(lines))
    return path


def libraries(folder):
    """Two graphs of the same books and writers, which state authorship from opposite ends."""
    source, target = [], []
    writers, titles = people(20)["family"], people(40, seed=1)["family"]
    for n, writer in enumerate(writers):
        source.append(f':w{n} a :Writer ; rdfs:label "{writer}" .')
        target.append(f':x{n} a :C1 ; :P1 "{writer}" ; :P2 :y{n}, :y{n + 20} .')
    for n, title in enumerate(titles):
        source.append(f':b{n} a :Book ; rdfs:label "Tale of {title}" ; :author :w{n % 20} ; :pages {101 + 7 * n} .')
        target.append(f':y{n} a :C2 ; :P1 "Tale of {title}" ; :P3 {101 + 7 * n} .')
    return turtle(folder / "a.ttl", "http://a.example/", source), turtle(folder / "b.ttl", "http://b.example/", target)
