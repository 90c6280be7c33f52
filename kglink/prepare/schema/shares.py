"""How much the keys of two columns have in common."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from kglink.core.arrays import Floats, Ids, Sparse, binary
from kglink.prepare.schema.keys import Keys

_MAX_PRODUCTS = 3_000_000
_MAX_DENSE = 1_000_000


class Held(NamedTuple):
    """Which columns have which keys, and what each weighs there."""

    column: Ids
    key: Ids
    weight: Floats


@dataclass(frozen=True, eq=False)
class Shares:
    """For a source and a target column, the weight of the keys that both have: in the source, and in the target.

    The matrices have a column for each target column, and a block of rows for each view.
    """

    names: list[str]  # of the views
    of_source: Sparse
    of_target: Sparse

    def view(self, name: str) -> tuple[Sparse, Sparse]:
        sources = self.of_source.shape[0] // len(self.names)
        rows = slice(sources * self.names.index(name), sources * (self.names.index(name) + 1))
        return self.of_source[rows], self.of_target[rows]

    def at(self, source: Ids, target: Ids) -> dict[str, Floats]:
        """For each view, the two shares of each pair as (2, pairs)."""
        starts = np.arange(0, self.of_source.shape[0], self.of_source.shape[0] // len(self.names))
        rows, columns = (starts[:, None] + source).ravel(), np.tile(target, len(starts))
        found = [
            values_at(matrix, rows, columns).reshape(len(starts), -1) for matrix in (self.of_source, self.of_target)
        ]
        return dict(zip(self.names, np.stack(found, axis=1), strict=True))


def values_at(matrix: Sparse, rows: Ids, columns: Ids) -> Floats:
    if matrix.shape[0] * matrix.shape[1] <= _MAX_DENSE:
        return np.asarray(matrix.toarray()[rows, columns])
    matrix.sort_indices()
    return np.asarray(matrix[rows, columns]).ravel()


def shared_weight(left: Held, right: Held, shape: tuple[int, int]) -> tuple[Sparse, Sparse]:
    """For each left and right column, the weight of the keys that both have: on the left, and on the right."""
    keys = int(max(left.key.max(initial=0), right.key.max(initial=0))) + 1
    one = csr_matrix((left.weight, (left.column, left.key)), (shape[0], keys), np.float32)
    other = csr_matrix((right.weight, (right.key, right.column)), (keys, shape[1]), np.float32)
    return one @ binary(other), binary(one) @ other


def containments(keys: Keys, sources: int) -> Shares:
    """The share of a source column's keys that a target column has, and the reverse. A rare key counts for more.

    The first `sources` owners are the source's columns, and the rest the target's.
    """
    column, key, view = keys.entries()
    is_source = column < sources
    holders = [np.bincount(key[side], minlength=len(keys.view)) for side in (is_source, ~is_source)]
    weight = keys.as_shares(np.sqrt(keys.counts.data) / np.log2(np.maximum(holders[0] + holders[1], 2))[key])
    costs = np.split(holders[0] * holders[1], np.searchsorted(keys.view, range(1, len(keys.names))))
    wanted = np.concatenate([(cost > 0) & (cost < _too_dear(cost)) for cost in costs])[key]
    one, other = wanted & is_source, wanted & ~is_source
    left = Held((view * sources + column)[one], key[one], weight[one])
    right = Held(column[other] - sources, key[other], weight[other])
    return Shares(keys.names, *shared_weight(left, right, (len(keys.names) * sources, keys.counts.shape[0] - sources)))


def _too_dear(costs: Ids) -> float:
    """The cost from which keys must be left out."""
    if costs.sum() <= _MAX_PRODUCTS:
        return np.inf
    ordered = np.sort(costs[costs > 0])
    return float(min(ordered[ordered.cumsum() > _MAX_PRODUCTS][:1], default=np.inf))
