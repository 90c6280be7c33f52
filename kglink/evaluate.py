"""Score links against the true ones."""

from dataclasses import dataclass

import polars as pl

from kglink.read.pairs import read_pairs

_PAIR = ["source", "target"]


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

    Direction counts, except for links with a `cluster`. A rate whose denominator is zero is 0.
    """
    tables = read_pairs(links), read_pairs(gold)
    ends = [pl.min_horizontal(_PAIR).alias("source"), pl.max_horizontal(_PAIR).alias("target")]
    found, true = (pairs.select(ends if "cluster" in tables[0].columns else _PAIR).unique() for pairs in tables)
    correct = len(found.join(true, on=_PAIR, how="semi"))
    return Scores(
        links=len(found),
        gold=len(true),
        correct=correct,
        precision=correct / max(1, len(found)),
        recall=correct / max(1, len(true)),
        f1=2 * correct / max(1, len(found) + len(true)),
    )
