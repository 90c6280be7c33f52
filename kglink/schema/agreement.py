"""How far two columns agree on the entities that are linked, beyond what chance would give."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kglink.model.arrays import Sparse, incidence
from kglink.schema.columns import Columns, Sides
from kglink.schema.keys import key_matrices, shared_weight

_CELL_BUDGET = 30_000
_MAX_PAIRS = 4_000
_MAX_CELL_VALUES = 12


@dataclass(frozen=True, eq=False)
class Agreement:
    """Matrices of source columns by target columns."""

    support: Sparse  # the linked pairs that have a value in both
    # For each view, summed over those pairs: the share of the source's keys that the target has, and the reverse.
    shares: dict[str, tuple[Sparse, Sparse]]
    chance: dict[str, Sparse]  # what was taken off the first of those


def linked_cells(sides: Sides) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`pair`, `column` and `value` on each side, for a sample of the linked pairs."""
    pairs = sides.pairs.sort(pl.struct("source", "target").hash()).head(_MAX_PAIRS).with_row_index("pair")

    def cells(columns: Columns, side: str) -> pl.DataFrame:
        found = columns.cells.join(pairs.select("pair", subject=side), on="subject")
        found = found.filter(sides.comparable.gather(found["value"])).sort(pl.col("value").hash())
        return found.filter(pl.int_range(pl.len()).over("pair", "column") < _MAX_CELL_VALUES).drop("subject")

    left, right = cells(sides.source, "source"), cells(sides.target, "target")
    sizes = np.bincount(pl.concat([left["pair"], right["pair"]]).to_numpy())
    within = pl.col("pair") < max(int((sizes.cumsum() <= 2 * _CELL_BUDGET).sum()), 30)
    return left.filter(within), right.filter(within)


def measure_agreement(
    sides: Sides, left: pl.DataFrame, right: pl.DataFrame, views: dict[str, pl.DataFrame]
) -> Agreement:
    """`left` and `right` are the `linked_cells`, and `views` the keys of their values."""
    sources, targets = len(sides.source), len(sides.target)
    support = (
        incidence(left["column"], left["pair"], (sources, _MAX_PAIRS)).sign()
        @ incidence(right["pair"], right["column"], (_MAX_PAIRS, targets)).sign()
    )
    # Chance is measured by giving each source entity the target of another pair.
    pairs = pl.concat([left["pair"], right["pair"]]).unique().sort()
    others = pl.col("pair").replace(pairs, np.roll(pairs.to_numpy(), 1)) if len(pairs) > 1 else pl.col("pair") + 1
    shares, chance = {}, {}
    for name, keys in views.items():
        one, other = _weighted(left, keys), _weighted(right, keys)
        matrices = key_matrices(
            (_within(one, pl.col("pair")), sources),
            (_within(other, pl.col("pair")), targets),
            (_within(other, others), targets),
        )
        linked, by_chance = shared_weight(matrices[0], matrices[1]), shared_weight(matrices[0], matrices[2])
        shares[name] = (linked[0] - by_chance[0], linked[1] - by_chance[1])
        chance[name] = by_chance[0]
    return Agreement(support, shares, chance)


def _weighted(cells: pl.DataFrame, keys: pl.DataFrame) -> pl.DataFrame:
    held = cells.join(keys, on="value").select("pair", "column", "key").unique()
    return held.with_columns(weight=1 / pl.len().over("pair", "column"))


def _within(held: pl.DataFrame, pair: pl.Expr) -> pl.DataFrame:
    return held.with_columns(pl.col("key").xor(pair.hash()))
