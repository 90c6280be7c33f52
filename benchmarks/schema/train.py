"""Make the shipped trees that weigh the evidence on a pair of columns.

python -m benchmarks.schema.train DATA

Run it after train_columns.py, and after any change to the evidence. It reads none of the sources in `sets.held_out`.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from zlib import crc32

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier

from benchmarks.columns import split_columns
from benchmarks.schema.sets import HELD_OUT_LINKS, LABELS, Case, labelled, published, read_table, side_by_side
from benchmarks.schema.variants import Variants
from benchmarks.sets import FAMILY, pairs_in
from kglink.core.arrays import Features
from kglink.core.graph import Graph
from kglink.prepare.schema.columns import as_columns
from kglink.prepare.schema.encoder import ColumnEncoder
from kglink.prepare.schema.evidence import Evidence, gather_evidence
from kglink.prepare.schema.fusion import FUSION_FILE, Fusion, Trees, contest_features

# The features that can only speak for a match, and only against one.
RISING = ("overlap", "agreement", "near", "kappa", "name_same", "name_spelling", "name_abbr", "name_acr", "made_up")
RISING += ("score", "lead", "belief")
FALLING = ("disagreement", "contradiction", "name_other_number")
REAL_WEIGHT = 2.0  # of a real pair of tables, beside one that is made from a single table


@dataclass(frozen=True)
class Example:
    group: str  # the table or set that it comes from
    weight: float
    evidence: Evidence
    truth: np.ndarray


def corpus(data: Path) -> Iterator[tuple[str, float, Case]]:
    """The group and the weight of each pair of tables."""
    columns = split_columns(data)["train"].filter(pl.col("corpus") != "soccer")
    variants = Variants(columns)
    random = variants.random
    for case in published(data, "t2d/train-*") + published(data, "t2d/valid-*"):
        apart = replace(case, source=case.source.tail(8))  # few rows in common, or none
        for own in (case, apart, variants.with_other_headers(case)):
            yield case.name, REAL_WEIGHT, own
        yield case.name, 1, variants.of(case.source)

    for name in sorted({*LABELS["same_headers"], *LABELS["link"]} - {*HELD_OUT_LINKS}):
        case, links = labelled(data / "link" / name, keep_ids=True), pairs_in(data / "link" / name / "gold.tsv")
        for seed in range(12):
            some, overlap = links.sample(min(len(links), 240), seed=seed, shuffle=True), random.choice([0, 10, 50])
            ids = some["source"][: len(some) // 2 + overlap], some["target"][len(some) // 2 - overlap :]
            source, target = (
                table.filter(pl.col("id").is_in(own.implode())).drop("id", *random.sample(table.columns, seed % 2))
                for table, own in zip((case.source, case.target), ids, strict=True)
            )
            yield name, REAL_WEIGHT, variants.with_other_headers(replace(case, source=source, target=target))

    held_out = {FAMILY[name] for name in HELD_OUT_LINKS}
    for path in sorted([*data.glob("link/*/*.csv.gz"), *data.glob("dedupe/*/*.csv.gz")]):
        if FAMILY[path.parent.name] not in held_out and (table := read_table(path, 600).drop("id")).width > 2:
            yield from ((path.parent.name, 1, variants.of(table)) for _ in range(12))

    lake = [read_table(path) for path in sorted(data.glob("union/tables/*"))]
    for table in lake:
        yield min(table.columns), 1, variants.of(table)
        other = random.choice([own for own in lake if len({*own.columns} & {*table.columns}) > table.width / 2])
        if other is not table and variants.chance(0.4):
            source, target = (own[random.sample(own.columns, min(own.width, 8))] for own in (table, other))
            gold = {(name, name) for name in source.columns if name in target.columns}
            yield min(table.columns), 1, variants.with_other_headers(Case("", source, target, gold))

    tables = [own for own in columns.partition_by("table") if len(own) > 3]
    wordy = [1 + 5 * (own["kind"] != "numeric").mean() for own in tables]  # most are all numbers, unlike users' tables
    for own in random.choices(tables, wordy, k=600):
        yield own["group"][0], 1, variants.of(side_by_side(own))
    # Without tables that have nothing in common, the trees would learn that something must match.
    for own, other in zip(random.choices(tables, wordy, k=400), random.sample(lake, 400), strict=True):
        yield own["group"][0], 1, variants.of_strangers(side_by_side(own), other)


def as_graph(table: pl.DataFrame) -> Graph:
    """Several times as fast as the reader, which has nothing to mend in these tables."""
    table = table.with_row_index("\0").cast(pl.String)
    cells = table.unpivot(index="\0", variable_name="\1", value_name="\2").filter(pl.col("\2") != "")
    cells.columns = ["subject", "predicate", "object"]
    return Graph.from_statements("", cells.with_columns(datatype=pl.lit(""), language=pl.lit("")), rows=table["\0"])


def examples(data: Path) -> Iterator[Example]:
    for group, weight, case in corpus(data):
        if all(any(column.count() for column in table) for table in (case.source, case.target)):
            source, target = as_graph(case.source), as_graph(case.target)
            columns = as_columns(source, target)
            evidence = gather_evidence(columns, ColumnEncoder.load())
            ours = source.predicates.gather(columns.predicate[evidence.source])
            theirs = target.predicates.gather(columns.predicate[evidence.target + columns.sources])
            yield Example(group, weight, evidence, np.array([pair in case.gold for pair in zip(ours, theirs)]))  # noqa: B905


def fit_trees(training: list[Example], features: list[Features], count: int, depth: int) -> Trees:
    names = list(features[0])
    table = np.vstack([np.column_stack([own[name] for name in names]) for own in features], dtype=np.float32)
    truth = np.concatenate([each.truth for each in training])
    weights = np.concatenate([np.full(len(each.truth), each.weight) for each in training])
    # A wide table has hundreds of plain non-matches, and a sample of them teaches as much.
    share = np.concatenate([np.full(len(each.truth), min(20 / len(each.truth), 1)) for each in training])
    share = np.where(truth, 1, np.maximum(share, 0.3))
    kept = np.random.default_rng(0).random(len(truth)) < share
    model = HistGradientBoostingClassifier(
        learning_rate=0.08,
        max_iter=count,
        max_depth=depth,
        min_samples_leaf=30,
        max_features=0.25,
        max_bins=63,
        l2_regularization=5,
        monotonic_cst=[name.startswith(RISING) - name.startswith(FALLING) for name in names],
        early_stopping=False,
        random_state=0,
    )
    model.fit(table[kept], truth[kept], (weights / share)[kept])
    trees = [tree.nodes for (tree,) in model._predictors]
    roots = np.cumsum([0, *map(len, trees[:-1])])
    nodes, starts = np.concatenate(trees), np.repeat(roots, list(map(len, trees)))
    children = np.column_stack([nodes["left"], nodes["right"]]) + starts[:, None]
    children = np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], children)
    values = (nodes["value"] + model._baseline_prediction.item() / len(trees)).astype(np.float32)
    thresholds = nodes["num_threshold"].astype(np.float32)
    return Trees(np.array(names), roots, nodes["feature_idx"], thresholds, children, values, depth)


def fit(everything: list[Example]) -> Fusion:
    """The contest learns from the scores of trees that never saw the table, as a user's scores will be."""

    def fit_own(training: list[Example]) -> Trees:
        return fit_trees(training, [each.evidence.features for each in training], 200, 5)

    halves = [crc32(each.group.encode()) % 2 for each in everything]
    others = [fit_own([each for each, own in zip(everything, halves, strict=True) if own != half]) for half in (0, 1)]
    contests = [
        contest_features(each.evidence, others[half].scores(each.evidence.features))
        for each, half in zip(everything, halves, strict=True)
    ]
    return Fusion(fit_own(everything), fit_trees(everything, contests, 100, 4))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    everything = list(examples(parser.parse_args().data))
    print(f"{len(everything):,} pairs of tables, {sum(each.truth.sum() for each in everything):,} matches")
    fit(everything).save(FUSION_FILE)


if __name__ == "__main__":
    main()
