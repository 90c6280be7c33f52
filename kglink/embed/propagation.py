"""Views made by spreading the links so far along the relations, with no training."""

import numpy as np

from kglink.engine import in_chunks
from kglink.model.arrays import Floats, Ids, Sparse, incidence, scale, unit_rows
from kglink.model.pairs import Scored
from kglink.model.records import Records
from kglink.model.views import Embeddings, Terms

WIDTH = 128


class Neighbourhoods:
    """One side's relations, whatever their property and direction."""

    def __init__(self, records: Records) -> None:
        self.adjacent, self.size = records.adjacent, len(records)
        self.degree = np.diff(self.adjacent.indptr).astype(np.float32)
        self.damping = 1 / np.sqrt(self.degree + 1)  # a hub says little
        self.spread = scale(self.adjacent, columns=self.damping)
        self._back = scale(self.spread, columns=self.damping)
        self._echo = (self._back @ np.ones(self.size, np.float32) * self.damping)[:, None]

    def own(self, anchored: Ids, vectors: Floats) -> Floats:
        """Each entity's vector: the sum of those of its anchors."""
        summed: Floats = incidence(anchored, np.arange(len(anchored)), (self.size, len(anchored))) @ vectors
        return summed

    def two_hops(self, own: Floats) -> Floats:
        """The anchors' vectors as seen from one and two steps away. No entity sees its own, or links would stick."""
        first = in_chunks(lambda rows: self.spread[rows] @ own, self.size)
        return in_chunks(
            lambda rows: blended(first[rows], self._back[rows] @ first - self._echo[rows] * own[rows]), self.size
        )

    def beside(self, entities: Ids) -> Sparse:
        """Which of `entities`, by position, each entity is related to."""
        return self.adjacent[entities].T.tocsr()


def blended(first: Floats, second: Floats) -> Floats:
    second[np.einsum("ij,ij->i", second, second) < 1e-8] = 0  # rounding left by taking out the entity's own vector
    return unit_rows(0.7 * unit_rows(first) + unit_rows(second))


def linked_neighbours(source: Neighbourhoods, target: Neighbourhoods, anchors: Scored) -> Terms:
    return Terms.of(source.beside(anchors.pairs.source), target.beside(anchors.pairs.target), anchors.probability)


def anchor_vectors(sources: int, anchors: Scored) -> Floats:
    """A random vector for each anchor, the same in every round."""
    table = np.random.default_rng(0).random((sources, WIDTH), np.float32)
    return (table[anchors.pairs.source] - np.float32(0.5)) * anchors.probability[:, None]


def propagated(source: Neighbourhoods, target: Neighbourhoods, anchors: Scored) -> Embeddings:
    """Both ends of each anchor get the same random vector, so entities near the same anchors get similar ones."""
    vectors, ends = anchor_vectors(source.size, anchors), anchors.pairs
    return Embeddings(
        source.two_hops(source.own(ends.source, vectors)), target.two_hops(target.own(ends.target, vectors))
    )
