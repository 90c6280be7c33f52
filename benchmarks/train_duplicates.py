"""Train the scorer of `kglink dedupe`.

    python benchmarks/train_duplicates.py DATA kglink/scoring/weights/duplicates.npz

It learns from link sets, alone and stacked, and from noisy copies of their entities. It never sees cora.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from duplicate_sets import load, sampled, with_copies
from monotone import fit_network

from kglink.core.pairs import NO_PAIRS
from kglink.core.settings import Settings
from kglink.linker.duplicates import find_duplicates
from kglink.linker.likeness import Descriptions, Likeness
from kglink.linker.one_input import described_alone
from kglink.resolve.partition import components, unordered

AS_THEY_ARE = [
    *("abt-buy", "abt-buy/source", "abt-buy/target", "dblp-acm", "dblp-acm/source", "dblp-acm/target"),
    *("tmdb-tvdb", "tmdb-tvdb/source", "anatomy/source", "people"),
]
SAMPLED = {"dblp-scholar": 5000, "amazon-google": 2500}
# Tables that get copies, and the columns that each variant lacks.
TABLES = {
    "abt-buy/source": [(), ("description",)],
    "dblp-acm/source": [(), ("authors", "venue")],
    "people": [(), ("street", "phone"), ("street", "city", "born"), ("street", "city", "born", "phone")],
}
SIZES = [(30, 0.1, 0.2), (80, 0.1, 0.4), (300, 0.5, 0.7), (1000, 0.1, 0.4)]  # rows, share with copies, noise
GRAPHS = {"tmdb-tvdb/source": 0.15, "anatomy/source": 0.1, "openea-dw/source": 0.05}


def inputs(data: Path, random):
    """Each input with its weight. The invented ones are many, and count less."""
    for name in AS_THEY_ARE:
        yield 1, load(data, name)
    for name, rows in SAMPLED.items():
        yield 1, sampled(load(data, name), random, rows)
    for name, variants in TABLES.items():
        whole = load(data, name)
        for without in variants:
            for rows, share, noise in SIZES:
                yield 1 / 3, with_copies(sampled(whole, random, rows, without), random, share, noise)
    for name, share in GRAPHS.items():
        yield 1 / 3, with_copies(load(data, name), random, share, 0.4)


def examples(descriptions, truth, weight, scorer, random):
    """The pairs of the first pass, or with a `scorer` those of the clusters that it makes in that pass."""
    records, cluster = descriptions.records, descriptions.identical
    if scorer:
        links = find_duplicates(descriptions, 0.5, scorer, most=1).links.pairs
        cluster = components(unordered(cluster[links.source], cluster[links.target]), cluster.max() + 1)[cluster]
    likeness = Likeness(descriptions, cluster)
    members, grew = likeness.representatives, likeness.sizes > 1
    is_open = records.linkable[members]
    pairs = likeness.candidates(is_open, is_open, NO_PAIRS) if scorer else likeness.first_pairs(is_open)
    pairs = pairs[grew[pairs.source] | grew[pairs.target]] if scorer else pairs
    if not len(pairs):
        return pl.DataFrame()
    last = np.zeros(len(members), int)
    last[cluster] = np.arange(len(cluster))
    truth = records.entities.join(truth, on="node", how="left", maintain_order="left")
    left = truth[members[pairs.source]]
    right = truth[np.where(pairs.source == pairs.target, last[pairs.target], members[pairs.target])]
    table = pl.concat(pl.DataFrame(part) for part in likeness.features(pairs))
    table = table.with_columns(label=left["cluster"] == right["cluster"]).filter(left["judged"] | right["judged"])
    # Of the many pairs that are plainly different, a tenth stand for all.
    is_hard = table["label"] | (table["words.cosine"] > 0.3) | (table["name_grams.cosine"] > 0.4)
    table = table.with_columns(weight=np.where(is_hard, 1, 10) * weight / len(records) ** 0.4)
    return table.filter(is_hard | pl.Series(random.random(len(table)) < 0.1))


def train(data: Path, output: Path, seed: int) -> None:
    random = np.random.default_rng(seed)
    tasks = [
        (Descriptions(described_alone(given.graph, Settings())), given.truth, weight)
        for weight, given in inputs(data, random)
    ]
    parts, scorer = [], None
    for steps in (2000, 5000):
        parts += [examples(*task, scorer, random) for task in tasks]
        table = pl.concat(parts, how="diagonal_relaxed")
        scorer = fit_network(table, [name for name in table.columns if "." in name], (32,), steps, blur=0.08)
    np.savez_compressed(output, allow_pickle=False, **scorer.arrays("scorer"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("--seed", type=int, default=0, help="for the samples and the copies")
    train(**vars(parser.parse_args()))
