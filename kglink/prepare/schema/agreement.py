"""How far two columns agree on the entities that are linked, beyond what chance would give."""

from dataclasses import dataclass

import numpy as np

from kglink.core.arrays import Flags, Floats, Ids, Sparse, incidence
from kglink.prepare.schema.cells import Cells, lowest_per_group, uniform
from kglink.prepare.schema.keys import Keys
from kglink.prepare.schema.shares import Held, Shares, shared_weight, values_at

_MAX_PAIRS = 4_000
_MAX_CELL_VALUES = 12
_PAIRS_PER_COLUMN = 100
_CELL_BUDGET, _MIN_PAIRS = 60_000, 30


def linked_cells(source: Cells, target: Cells, ours: Ids, theirs: Ids, comparable: Flags) -> Cells:
    """The cells of a sample of the linked nodes `ours` and `theirs`. Their `subject` is the number of the pair."""
    order = np.argsort(uniform(ours.astype(np.int64) << 32 | theirs))[:_MAX_PAIRS]
    cells = Cells.joined(_of_nodes(source, ours[order]), _of_nodes(target, theirs[order]))
    cells = cells[comparable[cells.value]]
    cells = cells[lowest_per_group(cells.column * _MAX_PAIRS + cells.subject, uniform(cells.value), _MAX_CELL_VALUES)]
    # Each column needs some pairs, so those that have a rarely filled one are the last to go.
    place = np.arange(len(cells)) - np.searchsorted(cells.column, cells.column)
    need = np.full(len(order), np.inf)
    np.minimum.at(need, cells.subject, place.astype(float))
    ranked = np.argsort(need, kind="stable")
    fits = np.bincount(cells.subject, minlength=len(order))[ranked].cumsum() <= _CELL_BUDGET
    is_kept = np.zeros(len(order), bool)
    is_kept[ranked[: max((fits & (need[ranked] < _PAIRS_PER_COLUMN)).sum(), _MIN_PAIRS)]] = True
    cells = cells[is_kept[cells.subject]]
    return Cells((is_kept.cumsum() - 1)[cells.subject], cells.column, cells.value)


def _of_nodes(cells: Cells, nodes: Ids) -> Cells:
    """A node may be in several links. It then stands for the first."""
    pair = np.full(int(max(cells.subject.max(initial=0), nodes.max(initial=0))) + 1, -1, np.int16)
    pair[nodes[::-1]] = np.arange(len(nodes))[::-1]
    cells = cells[np.flatnonzero(pair.take(cells.subject) >= 0)]
    return Cells(pair[cells.subject].astype(np.int64), cells.column.astype(np.int64), cells.value)


@dataclass(frozen=True, eq=False)
class Agreement:
    support: Sparse  # for a source and a target column, the linked pairs that have a value in both
    filled: Floats  # for each column, the linked pairs that have a value in it
    shares: Shares  # summed over those pairs. The target's columns come twice: as they are, and as chance has them

    def at(self, source: Ids, target: Ids) -> tuple[Floats, dict[str, Floats], dict[str, Floats]]:
        """The support of these pairs of columns, and for each view what they share and would share by chance."""
        found, chance = (self.shares.at(source, target + first) for first in (0, self.support.shape[1]))
        return values_at(self.support, source, target), found, chance


def measure_agreement(linked: Cells, keys: Keys, sources: int, targets: int) -> Agreement:
    """`linked` are the `linked_cells`, and `keys` those of their values."""
    # A slot is one column of one pair.
    is_first = np.diff(linked.column * _MAX_PAIRS + linked.subject, prepend=-1) > 0
    slots, pairs = linked[is_first], max(int(linked.subject.max(initial=0)) + 1, 2)
    keys = Keys.beside(keys.pooled(is_first.cumsum() - 1, linked.value, len(slots)), _repeats(slots))
    slot, key, view = keys.entries()
    weight, pair, column = keys.as_shares(np.ones(len(slot))), slots.subject[slot], slots.column[slot]
    split = np.searchsorted(column, sources)
    one, other = slice(split), slice(split, None)
    # Chance is measured by giving each source entity the target of another pair.
    within = np.concatenate([pair, (pair[other] - 1) % pairs])
    key = np.unique(within * len(keys.view) + np.concatenate([key, key[other]]), return_inverse=True)[1]
    left = Held(view[one] * sources + column[one], key[one], weight[one])
    twice = np.concatenate([column[other] - sources, column[other] - sources + targets])
    right = Held(twice, key[other], np.tile(weight[other], 2))
    shares = Shares(keys.names, *shared_weight(left, right, (len(keys.names) * sources, 2 * targets)))
    filled = incidence(slots.column, slots.subject, (sources + targets, pairs))
    return Agreement(filled[:sources] @ filled[sources:].T, np.diff(filled.indptr), shares)


def _repeats(slots: Cells) -> Keys:
    """How many pairs ago a column last had the same value. Columns that code one fact differently agree on that."""
    codes = slots.column << 32 | slots.value
    order = np.argsort(codes, kind="stable")
    again = np.flatnonzero(np.diff(codes[order]) == 0)
    return Keys.of({"repeats": (order[again + 1], np.diff(slots.subject[order])[again])}, len(slots))
