"""A benchmark set as other users might have it: smaller, lopsided, with fewer partners or thinner descriptions."""

from dataclasses import replace
from string import ascii_lowercase

import numpy as np
import polars as pl

from benchmarks.sets import Case
from kglink.core.constraints import Constraints
from kglink.core.graph import Graph
from kglink.core.pairs import Pairs, best_rival
from kglink.core.records import Records
from kglink.core.settings import EXCLUSIVE


def variant(case: Case, random: np.random.Generator, most: int, cardinality: str) -> Case:
    """With about `most` source entities, and sometimes with seeds."""
    keep = _region(case, random, most, random.choice([1, 1, min(8, 8000 / most)]))
    gold = case.gold[keep[0][case.gold.source] & keep[1][case.gold.target]]
    for side, (ours, theirs) in enumerate(((gold.source, gold.target), (gold.target, gold.source))):
        draw = random.random(len(gold))
        if EXCLUSIVE[cardinality][1 - side]:  # of several partners, one stays
            keep[side][ours[draw < best_rival(theirs, draw)]] = False
    overlap = random.choice([1, 0.96, 0.85, 0.6, 0.4, 0.15, 0], p=[0.12, 0.2, 0.2, 0.2, 0.14, 0.07, 0.07])
    overlap = min(overlap, 1 - random.choice([0, 2, 4, 6]) / max(len(gold), 1))  # small inputs have leftovers too
    orphaned = random.random(len(case.source))[gold.source] >= overlap
    loses_source = random.random(len(case.source))[gold.source] < random.choice([0, 0, 0.5, 0.5, 0.5, 1])
    keep[0][gold.source[orphaned & loses_source]] = False
    keep[1][gold.target[orphaned & ~loses_source]] = False
    gold = gold[keep[0][gold.source] & keep[1][gold.target]]
    keep = [keep[0] | ~case.source.linkable, keep[1] | ~case.target.linkable]  # class names stay
    shared = case.constraints.shared_iris
    keep[0][shared.source] = keep[1][shared.target] = True
    ids = [np.cumsum(side) - 1 for side in keep]
    gold, shared = (Pairs(ids[0][part.source], ids[1][part.target]) for part in (gold, shared))
    source, target = _thinned(case.source, keep[0], random), _thinned(case.target, keep[1], random)
    judged = case.judged[0][keep[0]], case.judged[1][keep[1]]
    made = Case(
        source,
        target,
        case.correspondences,
        Constraints(shared_iris=shared),
        gold,
        judged,
        case.judged_ends,
        cardinality,
    )
    return made.seeded(gold[random.random(len(source))[gold.source] < random.choice([0, 0, 0, 0.02, 0.2])])


def some_rows(table: Graph, names: pl.Series) -> Graph:
    statements = table.statements().filter(pl.col("subject").is_in(names.implode()))
    return Graph.from_statements(table.name, statements, rows=names)


def _region(case: Case, random: np.random.Generator, most: int, others: float) -> list[np.ndarray]:
    """About `most` source entities that hang together, their partners, and `others` times their share of the rest."""
    size = len(case.source)
    if most >= size:
        return [np.ones(size, bool), np.ones(len(case.target), bool)]

    def closeness(records, start):
        edges = records.neighbours
        entity, neighbour = edges["entity"].to_numpy(), edges["neighbour"].to_numpy()
        degree = np.bincount(entity, minlength=len(records)) + 1
        heat = start / degree
        for _ in range(4):
            heat = (heat + np.bincount(entity, heat[neighbour], len(records))) / degree
        return heat + random.random(len(records)) * 1e-12

    heat = closeness(case.source, random.random(size) < most / size / 20)
    source = heat >= np.sort(heat)[-most]
    partners = np.isin(np.arange(len(case.target)), case.gold.target[source[case.gold.source]])
    heat = closeness(case.target, partners)
    lonely = ~partners if others > 1 else ~np.isin(np.arange(len(case.target)), case.gold.target)
    cut = np.quantile(heat[lonely], max(1 - others * most / size, 0)) if lonely.any() else np.inf
    return [source, partners | lonely & (heat >= cut)]


def _thinned(records: Records, keep: np.ndarray, random: np.random.Generator) -> Records:
    records = records.only(keep)
    if random.random() < 0.45:
        return records
    names, values = records.names, records.values
    translated = pl.lit(pl.Series(random.random(len(records)) < random.choice([0, 0.6, 0.9], p=[0.76, 0.12, 0.12])))
    translated = translated.gather(pl.col("entity"))
    if records.relations.is_empty():  # a table that loses its names is mostly past linking
        translated = pl.lit(False)
    is_name = pl.struct("entity", "text").is_in(names.select(pl.struct("entity", "text")).to_series().implode())
    nameless = pl.lit(pl.Series(random.random(len(records)) < random.choice([0, 0.5, 0.9], p=[0.7, 0.15, 0.15])))
    nameless &= pl.lit(len(records.properties) > 3)
    lost = pl.lit(pl.Series(random.random(len(records.properties)) < random.choice([0, 0.4], p=[0.6, 0.4])))
    fades = pl.lit(pl.Series(random.random(len(values)) < random.choice([0, 0.3], p=[0.75, 0.25])))
    # A stand-in for another language: the same word always gets the same strange spelling, and numbers stay.
    foreign = pl.col("text").str.replace_many(list(ascii_lowercase), list(random.permutation(list(ascii_lowercase))))
    foreign = pl.when(translated).then(foreign).otherwise("text").alias("text")
    values = values.with_columns(is_name=is_name).with_columns(pl.when("is_name").then(foreign).otherwise("text"))
    script = pl.when(translated & (random.random() < 0.5)).then(2).otherwise("script").cast(pl.UInt8).alias("script")
    names, is_name = names.with_columns(foreign, script), pl.col("is_name")
    return replace(
        records,
        names=names.filter(~nameless.gather(pl.col("entity"))),
        values=values.filter(
            ~pl.when(is_name).then(nameless.gather(pl.col("entity"))).otherwise(lost.gather(pl.col("property")) | fades)
        ),
        relations=records.relations.filter(
            random.random(len(records.relations)) >= random.choice([0, 0.4, 1], p=[0.6, 0.32, 0.08])
        ),
    )
