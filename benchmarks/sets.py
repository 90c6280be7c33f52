"""The benchmark sets: their families, their gold links, and harder variants of them to train on."""

import gzip
from dataclasses import dataclass, replace
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import polars as pl

from kglink.core.graph import positions
from kglink.core.known import Known
from kglink.core.pairs import NO_PAIRS, Pairs, best_rival
from kglink.core.records import Records
from kglink.io.read.local import read_local
from kglink.linker.known import find_known
from kglink.prepare.describe import describe

# Sets of one family share an origin, so a model is only tested fairly on a family that it never saw.
FAMILIES = {
    "openea": ["openea-dw", "openea-dw-half", "openea-dw-disjoint"],
    "dbp15k": ["dbp15k-fr", "dbp15k-zh"],
    "freebase": ["mmkb-db", "fb-dbp"],
    "films": ["tmdb-tvdb", "tmdb-tvdb-disjoint"],
    "doremus": ["doremus-ht", "doremus-fptrap"],
    "generated": ["person1", "spimbench"],
    "anatomy": ["anatomy"],
    "products": ["abt-buy", "amazon-google", "walmart-amazon"],
    "citations": ["dblp-acm", "dblp-acm-disjoint", "dblp-scholar"],
    "restaurants": ["fodors-zagats"],
}
FAMILY = {name: family for family, names in FAMILIES.items() for name in names}


@dataclass(frozen=True)
class Task:
    name: str
    source: Records
    target: Records
    known: Known
    gold: Pairs
    seeds: Pairs
    judged: tuple[np.ndarray, np.ndarray]  # where gold is partial, only pairs that touch these entities count

    def counts(self, pairs):
        """Which pairs can be called right or wrong: the judged ones that touch no known link."""
        known = self.known.links
        is_free = ~np.isin(pairs.source, known.source) & ~np.isin(pairs.target, known.target)
        return (self.judged[0][pairs.source] | self.judged[1][pairs.target]) & is_free

    def seeded(self):
        return replace(self, known=replace(self.known, links=self.seeds))


def judged_names(folder: Path) -> list[str] | None:
    listing = folder / "judged.txt.gz"
    return gzip.decompress(listing.read_bytes()).decode().splitlines() if listing.exists() else None


def load(folder: Path) -> Task:
    graphs = [read_local(next(folder.glob(f"{side}.*"))) for side in ("source", "target")]
    source, target = map(describe, graphs)
    nodes = source.entities["node"], target.entities["node"]

    def pairs(path):
        if not path.exists() or not path.stat().st_size:
            return NO_PAIRS
        table = pl.read_csv(path, separator="\t", has_header=False, quote_char=None, infer_schema=False)
        ids = table.select(positions(column, names) for column, names in zip(table.columns, nodes, strict=False))
        return Pairs.of(*ids.drop_nulls())

    listed = judged_names(folder)
    judged = tuple(np.ones(len(names), bool) if listed is None else names.is_in(listed).to_numpy() for names in nodes)
    known = find_known(tuple(graphs), source, target)
    return Task(folder.name, source, target, known, pairs(folder / "gold.tsv"), pairs(folder / "seeds.tsv"), judged)


def variant(task: Task, random: np.random.Generator, most: int, exclusive=(True, True)) -> Task:
    """The task as other users might have it: smaller, with fewer partners, thinner descriptions, or some seeds."""
    keep = _region(task, random, most)
    gold = task.gold[keep[0][task.gold.source] & keep[1][task.gold.target]]
    for side, (ours, theirs) in enumerate(((gold.source, gold.target), (gold.target, gold.source))):
        draw = random.random(len(gold))
        if exclusive[1 - side]:  # of several partners, one stays
            keep[side][ours[draw < best_rival(theirs, draw)]] = False
    overlap = random.choice([1, 0.96, 0.85, 0.6, 0.4, 0.15, 0], p=[0.1, 0.22, 0.22, 0.18, 0.12, 0.08, 0.08])
    overlap = min(overlap, 1 - random.choice([0, 2, 4, 6]) / max(len(gold), 1))  # small inputs have leftovers too
    orphaned = random.random(len(task.source))[gold.source] >= overlap
    loses_source = random.random(len(task.source))[gold.source] < random.choice([0, 0.5, 0.5, 0.5, 0.5, 0.5, 1])
    keep[0][gold.source[orphaned & loses_source]] = False
    keep[1][gold.target[orphaned & ~loses_source]] = False
    gold = gold[keep[0][gold.source] & keep[1][gold.target]]
    share = random.choice([0, 0, 0, 0.02, 0.2])
    seeds = gold[random.random(len(task.source))[gold.source] < share]
    keep = [keep[0] | ~task.source.linkable, keep[1] | ~task.target.linkable]  # class names stay
    shared = task.known.shared_iris
    keep[0][shared.source] = keep[1][shared.target] = True
    ids = [np.cumsum(side) - 1 for side in keep]
    gold, seeds, shared = (Pairs(ids[0][part.source], ids[1][part.target]) for part in (gold, seeds, shared))
    source, target = _thinned(task.source, keep[0], random), _thinned(task.target, keep[1], random)
    judged = task.judged[0][keep[0]], task.judged[1][keep[1]]
    return Task(task.name, source, target, Known(seeds, shared), gold, seeds, judged)


def _region(task: Task, random: np.random.Generator, most: int) -> list[np.ndarray]:
    """About `most` source entities that hang together, their partners, and a like share of the other targets."""
    size = len(task.source)
    if most >= size:
        return [np.ones(size, bool), np.ones(len(task.target), bool)]

    def closeness(records, start):
        edges = records.neighbours
        entity, neighbour = edges["entity"].to_numpy(), edges["neighbour"].to_numpy()
        degree = np.bincount(entity, minlength=len(records)) + 1
        heat = start / degree
        for _ in range(4):
            heat = (heat + np.bincount(entity, heat[neighbour], len(records))) / degree
        return heat + random.random(len(records)) * 1e-12

    heat = closeness(task.source, random.random(size) < most / size / 20)
    source = heat >= np.sort(heat)[-most]
    partners = np.isin(np.arange(len(task.target)), task.gold.target[source[task.gold.source]])
    heat = closeness(task.target, partners)
    lonely = ~np.isin(np.arange(len(task.target)), task.gold.target)
    cut = np.quantile(heat[lonely], 1 - most / size) if lonely.any() else np.inf
    return [source, partners | lonely & (heat >= cut)]


def _thinned(records: Records, keep: np.ndarray, random: np.random.Generator) -> Records:
    records = records.only(keep)
    names, values = records.names, records.values
    translated = pl.lit(pl.Series(random.random(len(records)) < random.choice([0, 0.6, 0.9], p=[0.86, 0.07, 0.07])))
    translated = translated.gather(pl.col("entity"))
    if records.relations.is_empty():  # a table that loses its names is mostly past linking
        translated = pl.lit(False)
    is_name = pl.struct("entity", "text").is_in(names.select(pl.struct("entity", "text")).to_series().implode())
    nameless = pl.lit(pl.Series(random.random(len(records)) < random.choice([0, 0.5, 0.9], p=[0.8, 0.1, 0.1])))
    lost = pl.lit(pl.Series(random.random(len(records.properties)) < random.choice([0, 0.4], p=[0.7, 0.3])))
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
            random.random(len(records.relations)) >= random.choice([0, 0.4, 1], p=[0.75, 0.2, 0.05])
        ),
    )
