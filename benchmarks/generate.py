"""Write a pair of graphs with a known answer, in the layout of a benchmark set.

    python -m benchmarks.generate FOLDER --entities 100000

Both describe one invented world of people, works and places, each in its own vocabulary and with its own gaps and
typing errors. Names and relations follow Zipf's law, so there are namesakes and hubs. A tenth have no partner.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

SYLLABLES = pl.Series(
    [consonant + vowel for consonant in "bdfghjklmnprstvz" for vowel in ("a", "e", "i", "o", "u", "an", "er")]
)
KINDS = {"Person": 0.55, "Work": 0.38, "Place": 0.07}
# Subject's kind, object's kind, mean number for each subject, and the two vocabularies' names.
RELATIONS = [
    ("Person", "Place", 1, "birthPlace", "born_in"),
    ("Person", "Place", 1.5, "residence", "lived_in"),
    ("Person", "Person", 5, "knows", "acquaintance"),
    ("Work", "Person", 3, "contributor", "made_by"),
    ("Work", "Work", 5.5, "cites", "refers_to"),
    ("Work", "Place", 1, "location", "set_in"),
    ("Place", "Place", 1, "partOf", "within"),
]
XSD = "http://www.w3.org/2001/XMLSchema#"


def skewed(random, size, count):
    """Numbers below `size`, the small ones far more often."""
    return (20 * (size / 20 + 1) ** random.random(count) - 20).astype(np.int64)


def words(numbers):
    parts = [
        SYLLABLES.gather((numbers * 7919 + 31 * place) // len(SYLLABLES) ** place % len(SYLLABLES))
        for place in range(3)
    ]
    return (parts[0] + parts[1] + parts[2]).str.to_titlecase()


def world(size, random):
    kind = random.choice(list(KINDS), size, p=list(KINDS.values()))
    first, second, third = (words(skewed(random, vocabulary, size)) for vocabulary in (3000, size, size))
    entities = pl.DataFrame({"kind": kind, "day": random.integers(-60_000, 18_000, size)}).with_columns(
        name=pl.when(kind="Person")
        .then(first + " " + second)
        .when(kind="Work")
        .then(second + " " + third + " " + first)
        .otherwise(third)
    )
    relations = []
    for number, (subject, object_, mean, *_) in enumerate(RELATIONS):
        subjects, objects = np.flatnonzero(kind == subject), np.flatnonzero(kind == object_)
        count = int(mean * len(subjects) * 1.45)
        ends = np.where(
            random.random(count) < 0.5, skewed(random, len(objects), count), random.integers(len(objects), size=count)
        )
        relations.append(pl.DataFrame({"s": random.choice(subjects, count), "p": number, "o": objects[ends]}))
    return entities, pl.concat(relations)


def view(entities, relations, side, random):
    """One side's IRIs (null where it lacks the entity) and its N-Triples lines."""
    size, base = len(entities), f"https://{('source', 'target')[side]}.example/"
    iri = base + pl.Series(random.permutation(size)).cast(pl.String)
    iri = iri.scatter(np.flatnonzero(random.random(size) < 0.1), None)
    name, cut = pl.col("name"), pl.lit(pl.Series(random.integers(1, 6, size)))
    slip = pl.lit(pl.Series(random.random(size)))
    noisy = pl.when(slip < 0.1).then(name.str.head(cut) + name.str.slice(cut + 1))
    noisy = noisy.when(slip < 0.15).then(name.str.replace(r"^(\w)\w+ ", "$1. ")).otherwise(name)
    date = pl.col("day").cast(pl.Date).cast(pl.String)
    dated = pl.when(pl.lit(pl.Series(random.random(size))) < 0.3).then('"' + date.str.head(4) + f'"^^<{XSD}gYear>')
    subject = "<" + pl.lit(iri) + "> "
    lines = entities.select(
        kind=subject + f"<http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{base}" + pl.col("kind") + "> .",
        name=subject + f'<{base}{("name", "label")[side]}> "' + noisy + '" .',
        date=pl.when(pl.Series(random.random(size) < 0.7)).then(
            subject + f"<{base}{('date', 'when')[side]}> " + dated.otherwise('"' + date + f'"^^<{XSD}date>') + " ."
        ),
    )
    kept = relations.filter(random.random(len(relations)) < 0.7)
    predicates = pl.Series([base + relation[3 + side] for relation in RELATIONS])
    edges = "<" + iri.gather(kept["s"]) + "> <" + predicates.gather(kept["p"]) + "> <" + iri.gather(kept["o"]) + "> ."
    return iri, pl.concat([*(column.rename("") for column in lines), edges.rename("")]).drop_nulls()


def generate(folder: Path, entities: int, seed: int = 0) -> None:
    """About `entities` entities and ten times as many triples a side."""
    random = np.random.default_rng(seed)
    whole = world(round(entities / 0.9), random)
    folder.mkdir(parents=True, exist_ok=True)
    iris = {}
    for side, name in enumerate(("source", "target")):
        iris[name], lines = view(*whole, side, random)
        lines.to_frame().write_csv(folder / f"{name}.nt", include_header=False, quote_style="never")
    pl.DataFrame(iris).drop_nulls().write_csv(folder / "gold.tsv", separator="\t", include_header=False)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--entities", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=0)
    generate(**vars(parser.parse_args()))
