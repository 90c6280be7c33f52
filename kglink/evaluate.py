"""Score links against the true ones."""

from dataclasses import dataclass
from urllib.parse import unquote

import polars as pl

from kglink.read.pairs import read_pairs
from kglink.vocabulary import KGLINK

_PAIR = ["source", "target"]
_SOURCE_ROW, _TARGET_ROW = KGLINK + "source:", KGLINK + "target:"  # how RDF names rows by default


@dataclass(frozen=True)
class Scores:
    links: int
    gold: int
    correct: int
    precision: float
    recall: float
    f1: float


def evaluate(links: object, gold: object) -> Scores:
    """Compare distinct (source, target) pairs; each argument is anything that `read_pairs` takes.

    Direction counts only where the targets are rows of a second table. A rate whose denominator is zero is 0.
    """
    tables = read_pairs(links), read_pairs(gold)
    is_iri = pl.col("target").str.contains(":") & ~pl.col("target").str.starts_with(_TARGET_ROW)
    is_unordered = "cluster" in tables[0].columns or tables[0].select(is_iri.all()).item()
    ends = [pl.min_horizontal(_PAIR).alias("source"), pl.max_horizontal(_PAIR).alias("target")]
    found, true = (_with_row_ids(pairs).select(ends if is_unordered else _PAIR).unique() for pairs in tables)
    correct = len(found.join(true, on=_PAIR, how="semi"))
    return Scores(
        links=len(found),
        gold=len(true),
        correct=correct,
        precision=correct / max(1, len(found)),
        recall=correct / max(1, len(true)),
        f1=2 * correct / max(1, len(found) + len(true)),
    )


def _with_row_ids(pairs: pl.DataFrame) -> pl.DataFrame:
    names = pl.concat(pairs.select(_PAIR))
    ids = {
        iri: unquote(iri.removeprefix(base))
        for base in (_SOURCE_ROW, _TARGET_ROW)
        for iri in names.filter(names.str.starts_with(base))
    }
    return pairs.with_columns(pl.col(_PAIR).replace(ids))
