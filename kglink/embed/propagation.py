"""Views made by spreading the links so far along the relations, with no training."""

import numpy as np

from kglink.engine import in_chunks
from kglink.model.arrays import Floats, Ids, binary, incidence, scale, unit_rows
from kglink.model.pairs import Scored
from kglink.model.records import Records
from kglink.model.views import Embeddings, Terms

WIDTH = 128


class Neighbourhoods:
    """One side's relations, whatever their property and direction."""

    def __init__(self, records: Records) -> None:
        edges = records.neighbours
        self.adjacent = binary(incidence(edges["entity"], edges["neighbour"], (len(records), len(records))))
        self.degree = np.diff(self.adjacent.indptr).astype(np.float32)
        # A hub says little about its neighbours.
        self.damping = 1 / np.sqrt(self.degree + 1)
        self.spread = scale(self.adjacent, columns=self.damping)

    def two_hops(self, anchored: Ids, vectors: Floats) -> Floats:
        """The anchors' vectors as seen from one and two steps away. No entity sees its own, or links would stick."""
        size = len(self.degree)
        own = incidence(anchored, np.arange(len(anchored)), (size, len(anchored))) @ vectors
        first = in_chunks(lambda rows: self.spread[rows] @ own, size)
        back = scale(self.spread, columns=self.damping)
        echo = (back @ np.ones(size, np.float32) * self.damping)[:, None]

        def embedded(rows: slice) -> Floats:
            second = back[rows] @ first - echo[rows] * own[rows]
            second[np.einsum("ij,ij->i", second, second) < 1e-8] = 0  # rounding left by the subtraction
            return unit_rows(0.7 * unit_rows(first[rows]) + unit_rows(second))

        return in_chunks(embedded, size)


def linked_neighbours(source: Neighbourhoods, target: Neighbourhoods, anchors: Scored) -> Terms:
    left, right = source.adjacent[anchors.pairs.source].T.tocsr(), target.adjacent[anchors.pairs.target].T.tocsr()
    return Terms(left, right, anchors.probability)


def propagated(source: Neighbourhoods, target: Neighbourhoods, anchors: Scored) -> Embeddings:
    """Both ends of each anchor get the same random vector, so entities near the same anchors get similar ones."""
    table = np.random.default_rng(0).random((len(source.degree), WIDTH), np.float32)  # the same in every round
    vectors = (table[anchors.pairs.source] - 0.5) * anchors.probability[:, None]
    return Embeddings(source.two_hops(anchors.pairs.source, vectors), target.two_hops(anchors.pairs.target, vectors))
