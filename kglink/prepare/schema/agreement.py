"""How far two columns agree on the entities that are linked, beyond what chance would give."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kglink.core.arrays import Ids, Sparse, incidence
from kglink.prepare.schema.cells import Cells, hashes, lowest_per_group
from kglink.prepare.schema.columns import Columns, Sides
from kglink.prepare.schema.keys import Keys
from kglink.prepare.schema.shares import Held, Shares, shared_weight

_CELL_BUDGET = 30_000
_MAX_PAIRS = 4_000
_MAX_CELL_VALUES = 12


@dataclass(frozen=True, eq=False)
class Agreement:
    support: Sparse  # for a source and a target column, the linked pairs that have a value in both
    shares: Shares  # summed over those pairs, less the `chance`
    chance: Shares


def linked_cells(sides: Sides) -> Cells:
    """The cells of both sides for a sample of the linked pairs. Their `subject` is the number of the pair."""
    pairs = sides.pairs.sort(pl.struct("source", "target").hash()).head(_MAX_PAIRS)

    def cells_of(columns: Columns, nodes: Ids) -> Cells:
        cells = columns.cells
        shape = int(max(cells.subject.max(), nodes.max(initial=0))) + 1, len(cells)
        pair, rows = incidence(cells.subject, np.arange(len(cells)), shape)[nodes].nonzero()
        return Cells(pair.astype(np.int64), cells.column[rows], cells.value[rows])

    cells = sides.joined(*(cells_of(*side) for side in zip(sides.both, pairs.to_numpy().T, strict=True)))
    cells = cells[sides.comparable[cells.value]]
    cells = cells[lowest_per_group(cells.subject * sides.width + cells.column, hashes(cells.value), _MAX_CELL_VALUES)]
    return cells[cells.subject < max((np.bincount(cells.subject).cumsum() <= 2 * _CELL_BUDGET).sum(), 30)]


def measure_agreement(sides: Sides, linked: Cells, keys: Keys) -> Agreement:
    """`linked` are the `linked_cells`, and `keys` those of their values."""
    sources, targets, views = len(sides.source), len(sides.target), len(keys.names)
    # A slot is one column of one pair.
    slots, slot_of_cell = np.unique(linked.subject * sides.width + linked.column, return_inverse=True)
    pairs, pair = np.unique(slots // sides.width, return_inverse=True)
    column = slots % sides.width
    filled = incidence(column, pair, (sides.width, len(pairs)))
    held = keys.pooled(slot_of_cell, linked.value, len(slots))
    slot, key, view = held.entries()
    weight = held.as_shares(np.ones(len(slot)))
    pair, column = pair[slot], column[slot]
    one, other = np.flatnonzero(column < sources), np.flatnonzero(column >= sources)
    # Chance is measured by giving each source entity the target of another pair, in further target columns.
    within = np.concatenate([pair[one], pair[other], (pair[other] - 1) % max(len(pairs), 2)])
    other = np.tile(other, 2)
    key = np.unique(within * len(keys.view) + np.concatenate([key[one], key[other]]), return_inverse=True)[1]
    left = Held(view[one] * sources + column[one], key[: len(one)], weight[one])
    right = Held(column[other] - sources + np.repeat([0, targets], len(other) // 2), key[len(one) :], weight[other])
    found = shared_weight(left, right, (views * sources, 2 * targets))
    chance = [matrix[:, targets:] for matrix in found]
    shares = (matrix[:, :targets] - by_chance for matrix, by_chance in zip(found, chance, strict=True))
    return Agreement(filled[:sources] @ filled[sources:].T, Shares(keys.names, *shares), Shares(keys.names, *chance))
