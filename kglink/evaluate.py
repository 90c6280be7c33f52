"""Score links against the true ones."""

from dataclasses import dataclass

import polars as pl

from kglink.core.links import SOURCE_ROWS, TARGET_ROWS, row_ids
from kglink.io.read.pairs import are_relations, read_pairs

_PAIR = ["source", "target"]


@dataclass(frozen=True)
class Scores:
    links: int
    gold: int
    correct: int
    precision: float
    recall: float
    f1: float
    unjudged: int = 0  # links on which partial gold has no say. They are not among the `links`.


def evaluate(links: object, gold: object, *, partial: bool = False) -> Scores:
    """Compare distinct (source, target) pairs; each argument is anything that `read_pairs` takes.

    Direction counts only where the targets are rows of a second table. A rate whose denominator is zero is 0.
    `partial` gold judges only the pairs that it lists, as right or wrong, and those with an entity of a right one.
    """
    tables = _equivalences(links), _equivalences(gold)
    is_iri = pl.col("target").str.contains(":") & ~pl.col("target").str.starts_with(TARGET_ROWS)
    is_unordered = "cluster" in tables[0].columns or tables[0].select(is_iri.all()).item()
    ends = [pl.min_horizontal(_PAIR).alias("source"), pl.max_horizontal(_PAIR).alias("target")]
    found, true = (_with_row_ids(pairs).select(ends if is_unordered else _PAIR).unique() for pairs in tables)
    everything = len(found)
    if partial:
        listed = _with_row_ids(read_pairs(gold, "all")).select(ends if is_unordered else _PAIR)
        covered = {end: pl.concat(true) if is_unordered else true[end] for end in _PAIR}
        is_covered = pl.any_horizontal(pl.col(end).is_in(names.implode()) for end, names in covered.items())
        found = pl.concat([found.filter(is_covered), found.join(listed, on=_PAIR, how="semi")]).unique()
    correct = len(found.join(true, on=_PAIR, how="semi"))
    return Scores(
        links=len(found),
        gold=len(true),
        correct=correct,
        precision=correct / max(1, len(found)),
        recall=correct / max(1, len(true)),
        f1=2 * correct / max(1, len(found) + len(true)),
        unjudged=everything - len(found),
    )


def _equivalences(data: object) -> pl.DataFrame:
    """Without any broader, narrower, close and related matches that stand among other links."""
    pairs = read_pairs(data)
    return pairs.filter(~are_relations(pairs) | are_relations(pairs).all())


def _with_row_ids(pairs: pl.DataFrame) -> pl.DataFrame:
    names = pl.concat(pairs.select(_PAIR))
    return pairs.with_columns(pl.col(_PAIR).replace(row_ids(names, SOURCE_ROWS) | row_ids(names, TARGET_ROWS)))
