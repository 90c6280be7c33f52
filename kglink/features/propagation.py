"""Views made by spreading the links so far along the relations, with no training."""

import numpy as np

from kglink.core.arrays import Floats, Ids, Sparse, incidence, scale, unit_rows
from kglink.core.execution import in_chunks
from kglink.core.pairs import Scored
from kglink.core.records import Records
from kglink.core.views import Embeddings, Terms, as_bytes

WIDTH = 128


class Neighbourhoods:
    """One side's relations, whatever their property and direction."""

    def __init__(self, records: Records) -> None:
        self.adjacent, self.size = records.adjacent, len(records)
        self.degree = np.diff(self.adjacent.indptr).astype(np.float32)
        self.damping = 1 / np.sqrt(self.degree + 1)  # a hub says little
        self.spread = scale(self.adjacent, columns=self.damping)
        self._echo = self.spread @ self.damping * self.damping

    def two_hops(self, anchored: Ids, vectors: Floats) -> Floats:
        """The anchors' vectors as seen from one and two steps away. No entity sees its own, or links would stick."""
        own = self.own(anchored)
        first = in_chunks(lambda rows: (self.spread[rows] @ own) @ vectors, self.size)

        def embedded(rows: slice) -> Floats:
            second = scale(self.spread[rows], columns=self.damping) @ first
            return blended(first[rows], second - scale(own[rows], rows=self._echo[rows]) @ vectors)

        return in_chunks(embedded, self.size)

    def own(self, anchored: Ids) -> Sparse:
        """Which anchors each entity is an end of."""
        return incidence(anchored, np.arange(len(anchored)), (self.size, len(anchored)))

    def beside(self, entities: Ids) -> Sparse:
        """Which of `entities`, by position, each entity is related to."""
        return self.adjacent[entities].T.tocsr()


def blended(first: Floats, second: Floats) -> Floats:
    second[np.einsum("ij,ij->i", second, second) < 1e-8] = 0  # rounding left by taking out the entity's own vector
    return as_bytes(unit_rows(0.7 * unit_rows(first) + unit_rows(second)))


def linked_neighbours(source: Neighbourhoods, target: Neighbourhoods, anchors: Scored) -> Terms:
    return Terms.of(source.beside(anchors.pairs.source), target.beside(anchors.pairs.target), anchors.probability)


def anchor_vectors(sources: int, anchors: Scored) -> Floats:
    """A random vector for each anchor, the same in every round."""
    table = np.frombuffer(np.random.default_rng(0).bytes(sources * WIDTH), np.int8).reshape(sources, WIDTH)
    return table[anchors.pairs.source] * (anchors.probability[:, None] / np.float32(256))


def propagated(source: Neighbourhoods, target: Neighbourhoods, anchors: Scored) -> Embeddings:
    """Both ends of each anchor get the same random vector, so entities near the same anchors get similar ones."""
    vectors, ends = anchor_vectors(source.size, anchors), anchors.pairs
    return Embeddings(source.two_hops(ends.source, vectors), target.two_hops(ends.target, vectors))
