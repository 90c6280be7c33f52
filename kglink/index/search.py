"""Proposes the pairs worth scoring. The work is bounded for each entity, never all pairs."""

from dataclasses import replace

import numpy as np

from kglink.core.arrays import Flags, Ids, column_counts, only_columns, row_sums
from kglink.core.execution import current, each, has_room, slices
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.views import Embeddings, Evidence, Terms, View
from kglink.index.dense import DenseIndex, TorchIndex
from kglink.index.sparse import SparseIndex

Sides = tuple[Flags, Flags]
Searcher = DenseIndex | TorchIndex | SparseIndex

HUB_DAMPING = 0.5  # an entity with very many facts shares some with everyone
MOST_FOR_FEW = 2.5  # times the usual number of candidates
_FEW = 0.001  # queries for each entity that is offered
_QUERIES_AT_ONCE = 8192
_BYTES_PER_ENTITY = 500  # while it is being indexed


class Nearest:
    """Finds the nearest among some `offered` entities of one side of a view, for entities of the other side."""

    def __init__(self, view: View, side: int, offered: Flags, queries: int, *, is_eased: bool = False) -> None:
        """`queries` is about how many will ask. If it `is_eased`, each of very many searches less far."""
        self._side, self._offered = side, np.flatnonzero(offered & _is_known(view, side))
        self._index = _index(view, side, self._offered, queries, is_eased) if len(self._offered) else None

    def __call__(self, view: View, asking: Flags, count: int) -> Pairs:
        """`view` may hold another batch on the asking side."""
        ours, index = 1 - self._side, self._index
        rows, queries = np.flatnonzero(asking & _is_known(view, ours)), (view.source, view.target)[ours]
        if index is None or not len(rows):
            return NO_PAIRS
        searches = current().stream(
            lambda part: index.search(queries[rows[part]], count), slices(len(rows), _QUERIES_AT_ONCE)
        )
        found = np.concatenate(list(searches))
        row, rank = np.nonzero(found >= 0)
        ends = rows[row], self._offered[found[row, rank]]
        return Pairs(ends[ours], ends[self._side])


def propose(view: View, count: float, asking: Sides, offered: Sides, *, is_eased: bool = False) -> Pairs:
    """For each `asking` entity of either side, about `count` of its nearest among the other's `offered` entities."""

    def nearest(ours: int) -> Pairs:
        # Most entities of a much larger side have no partner. They ask for less, and the few of the other for more.
        excess = offered[1 - ours].sum() / max(offered[ours].sum(), 1)
        most = round(count * min(1.5 * excess, extra_for_few(excess)))
        if not (most and asking[ours].any()):
            return NO_PAIRS
        searched, queries = view, int(asking[ours].sum())
        if isinstance(view, Terms) and queries < _FEW * offered[1 - ours].sum():
            searched = _with_terms_of(view, ours, asking[ours])
        return Nearest(searched, 1 - ours, offered[1 - ours], queries, is_eased=is_eased)(view, asking[ours], most)

    return Pairs.union(*each(nearest, (0, 1), worth_threads=has_room(_BYTES_PER_ENTITY * max(map(len, offered)))))


def extra_for_few(excess: float) -> float:
    """How many times its usual candidates an entity gets where the other side has `excess` times as many entities."""
    return float(np.clip(excess**0.5, 1, MOST_FOR_FEW))


def _with_terms_of(view: Terms, side: int, asking: Flags) -> Terms:
    """The other side keeps only the terms that these entities have, so that there is little to invert."""
    sides = [view.source, view.target]
    sides[1 - side] = only_columns(sides[1 - side], column_counts(sides[side][asking]) > 0)
    return replace(view, source=sides[0], target=sides[1])


def _is_known(view: View, side: int) -> Flags | bool:
    """A zero vector is near to nothing."""
    return np.asarray((view.source, view.target)[side].any(axis=1)) if isinstance(view, Embeddings) else True


def _index(view: View, side: int, entities: Ids, queries: int, is_eased: bool) -> Searcher:
    engine, own = current(), (view.source, view.target)[side]
    if isinstance(view, Terms):
        return engine.run(SparseIndex, own, entities, view.weights.weight, view.mass[side], queries, is_eased)
    if isinstance(view, Evidence):
        weight = view.worth[:, 0] + 0.02 * view.worth[:, 1]
        return engine.run(
            SparseIndex, own, entities, weight, (row_sums(own, weight) + 1) ** HUB_DAMPING, queries, is_eased
        )
    if engine.device == "cpu":
        return engine.keep_faiss(DenseIndex, own[entities], queries)
    return TorchIndex(own[entities], engine.device)
