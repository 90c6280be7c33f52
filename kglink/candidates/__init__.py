"""Proposes the pairs worth scoring. The work is bounded for each entity, never all pairs."""

from kglink.candidates.dense import dense_neighbours
from kglink.candidates.sparse import SparseIndex
from kglink.engine import each
from kglink.model.arrays import Flags
from kglink.model.pairs import Pairs
from kglink.model.views import Embeddings, Evidence, Terms

Sides = tuple[Flags, Flags]
HUB_DAMPING = 0.5  # an entity with very many facts shares some with everyone


def propose(view: Terms | Evidence | Embeddings, count: int, asking: Sides, offered: Sides) -> Pairs:
    """For each `asking` entity of either side, its `count` nearest among the `offered` entities of the other."""
    sides = (view.source, view.target)

    def nearest(ours: int) -> Pairs:
        theirs = 1 - ours
        rows, columns = asking[ours].nonzero()[0], offered[theirs].nonzero()[0]
        queries, items = sides[ours][rows], sides[theirs][columns]
        # Most entities of a much larger side have no partner, so they get fewer candidates.
        most = max(1, round(count * min(1, 2 * len(columns) / max(1, len(rows)))))
        if isinstance(view, Embeddings):
            row, column = dense_neighbours(queries, items, most)
        elif isinstance(view, Terms):
            row, column = SparseIndex(items, view.weights.weight, view.mass[theirs][columns]).search(queries, most)
        else:
            weight = view.worth[:, 0] + 0.02 * view.worth[:, 1]
            row, column = SparseIndex(items, weight, (items @ weight + 1) ** HUB_DAMPING).search(queries, most)
        ends = (rows[row], columns[column])
        return Pairs(ends[ours], ends[theirs])

    return Pairs.union(*each(nearest, (0, 1)))
