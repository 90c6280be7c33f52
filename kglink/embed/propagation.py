"""Views made by spreading the links so far along the relations, with no training."""

import numpy as np

from kglink.engine import in_chunks
from kglink.model.arrays import Floats, Ids, incidence, scale, unit_rows
from kglink.model.pairs import Scored
from kglink.model.records import Records
from kglink.model.views import Embeddings, Terms

WIDTH = 128


class Neighbourhoods:
    """One side's relations, whatever their property and direction."""

    def __init__(self, records: Records) -> None:
        self.adjacent, self.size = records.adjacent, len(records)
        damping = 1 / np.sqrt(np.diff(self.adjacent.indptr).astype(np.float32) + 1)  # a hub says little
        self._spread = scale(self.adjacent, columns=damping)
        self._back = scale(self._spread, columns=damping)
        self._echo = (self._back @ np.ones(self.size, np.float32) * damping)[:, None]

    def two_hops(self, anchored: Ids, vectors: Floats) -> Floats:
        """The anchors' vectors as seen from one and two steps away. No entity sees its own, or links would stick."""
        size = self.size
        own = incidence(anchored, np.arange(len(anchored)), (size, len(anchored))) @ vectors
        first = in_chunks(lambda rows: self._spread[rows] @ own, size)

        def embedded(rows: slice) -> Floats:
            second = self._back[rows] @ first - self._echo[rows] * own[rows]
            second[np.einsum("ij,ij->i", second, second) < 1e-8] = 0  # rounding left by the subtraction
            return unit_rows(0.7 * unit_rows(first[rows]) + unit_rows(second))

        return in_chunks(embedded, size)


def linked_neighbours(source: Neighbourhoods, target: Neighbourhoods, anchors: Scored) -> Terms:
    left, right = source.adjacent[anchors.pairs.source].T.tocsr(), target.adjacent[anchors.pairs.target].T.tocsr()
    return Terms(left, right, anchors.probability)


def propagated(source: Neighbourhoods, target: Neighbourhoods, anchors: Scored) -> Embeddings:
    """Both ends of each anchor get the same random vector, so entities near the same anchors get similar ones."""
    table = np.random.default_rng(0).random((source.size, WIDTH), np.float32)  # the same in every round
    vectors = (table[anchors.pairs.source] - 0.5) * anchors.probability[:, None]
    return Embeddings(source.two_hops(anchors.pairs.source, vectors), target.two_hops(anchors.pairs.target, vectors))
