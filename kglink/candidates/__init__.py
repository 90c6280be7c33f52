"""Proposes the pairs worth scoring. The work is bounded for each entity, never all pairs."""

from kglink.candidates.dense import dense_neighbours
from kglink.candidates.sparse import sparse_neighbours
from kglink.model.arrays import Flags
from kglink.model.pairs import Pairs
from kglink.model.views import Embeddings, Evidence, Terms

Sides = tuple[Flags, Flags]


def propose(view: Terms | Evidence | Embeddings, count: int, among: Sides) -> Pairs:
    """For each entity `among` those of either side, its `count` nearest among those of the other."""
    sides = (view.source, view.target)
    found = []
    for ours, theirs in ((0, 1), (1, 0)):
        rows, columns = among[ours].nonzero()[0], among[theirs].nonzero()[0]
        queries, items = sides[ours][rows], sides[theirs][columns]
        if isinstance(view, Embeddings):
            row, column = dense_neighbours(queries, items, count)
        elif isinstance(view, Terms):
            row, column = sparse_neighbours(queries, items, view.weight, count, view.mass[theirs][columns])
        else:
            row, column = sparse_neighbours(queries, items, view.strength + 0.02 * view.surprise, count)
        ends = (rows[row], columns[column])
        found.append(Pairs.of(ends[ours], ends[theirs]))
    return Pairs.union(*found)
