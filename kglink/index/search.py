"""Proposes the pairs worth scoring. The work is bounded for each entity, never all pairs."""

from typing import Any

import numpy as np

from kglink.core.arrays import Flags, Ids
from kglink.core.execution import current, each, in_chunks
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.views import Embeddings, Evidence, Terms
from kglink.index.dense import DenseIndex, TorchIndex
from kglink.index.sparse import SparseIndex

Sides = tuple[Flags, Flags]
View = Terms | Evidence | Embeddings
Index = DenseIndex | TorchIndex | SparseIndex

HUB_DAMPING = 0.5  # an entity with very many facts shares some with everyone
_QUERIES_AT_ONCE = 8192


def propose(view: View, count: int, asking: Sides, offered: Sides) -> Pairs:
    """For each `asking` entity of either side, its `count` nearest among the `offered` entities of the other."""
    sides = (view.source, view.target)
    # A zero vector is near to nothing.
    known = [side.any(axis=1) if isinstance(view, Embeddings) else True for side in sides]

    def nearest(ours: int) -> Pairs:
        theirs, engine = 1 - ours, current()
        rows, columns = np.flatnonzero(asking[ours] & known[ours]), np.flatnonzero(offered[theirs] & known[theirs])
        if not (len(rows) and len(columns)):
            return NO_PAIRS
        # Most entities of a much larger side have no partner, so they get fewer candidates.
        most = max(1, round(count * min(1, 2 * offered[theirs].sum() / asking[ours].sum())))
        index = _index(view, theirs, columns, len(rows))
        found = in_chunks(
            lambda part: engine.run(_search, index, sides[ours][rows[part]], most), len(rows), _QUERIES_AT_ONCE
        )
        row, rank = np.nonzero(found >= 0)
        ends = (rows[row], columns[found[row, rank]])
        return Pairs(ends[ours], ends[theirs])

    return Pairs.union(*each(nearest, (0, 1)))


def _index(view: View, side: int, entities: Ids, queries: int) -> Index:
    engine, items = current(), (view.source, view.target)[side][entities]
    if isinstance(view, Terms):
        return engine.keep(SparseIndex, items, view.weights.weight, view.mass[side][entities])
    if isinstance(view, Evidence):
        weight = view.worth[:, 0] + 0.02 * view.worth[:, 1]
        return engine.keep(SparseIndex, items, weight, (items @ weight + 1) ** HUB_DAMPING)
    if engine.device == "cpu":
        return engine.keep_faiss(DenseIndex, items, queries)
    return engine.keep(TorchIndex, items, engine.device)


def _search(index: Index, queries: Any, count: int) -> Ids:
    return index.search(queries, count)
