"""Views put the entities of both inputs into one space, in which they can be searched and compared."""

from dataclasses import dataclass, replace
from typing import Self, cast

import numpy as np
from scipy.sparse import csr_matrix

from kglink.core.arrays import Floats, Ids, Sparse, column_counts


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A unit vector for each entity, or zeros where the view knows nothing about it. They may be `as_bytes`."""

    source: Floats
    target: Floats


BYTE_SCALE = 127


def as_bytes(unit_vectors: Floats) -> Floats:
    """A quarter of the memory and of the time for a cosine, which is then off by about 0.003."""
    return cast(Floats, np.rint(unit_vectors * np.float32(BYTE_SCALE)).astype(np.int8))


class Weights:
    """What each term is worth, given how many of the `entities` have it on each side.

    `trust` is how sure it is that a term means the same on both sides.
    """

    def __init__(self, counts: tuple[Floats, Floats], entities: int, trust: Floats | float = 1.0) -> None:
        self.entities = entities
        self.is_shared = (counts[0] > 0) & (counts[1] > 0)
        # The square of the inverse document frequency: the term's part in a dot product.
        self.weight: Floats = np.log1p(np.float32(entities) / np.maximum(counts[0] + counts[1], 1)) ** 2 * trust
        self.unseen = np.log1p(np.float32(entities)) ** 2
        # 1 for a term that one entity has on each side, and less as more have it.
        rarity = trust / np.sqrt(np.maximum(counts[0], 1) * np.maximum(counts[1], 1))
        self.weight_and_rarity = np.column_stack([self.weight, rarity]).astype(np.float32)
        # For each side, the weights of the terms that the other side uses. The rest cannot agree.
        self.findable = self.weight * (counts[1] > 0), self.weight * (counts[0] > 0)


@dataclass(frozen=True, eq=False)
class Terms:
    """Which entity has which term, such as a word or a linked neighbour."""

    source: Sparse  # all ones, held as bytes
    target: Sparse
    weights: Weights
    mass: tuple[Floats, Floats]  # each entity's squared length
    findable: tuple[Floats, Floats]  # the part of that from terms that the other side uses
    unit: float  # the weight of the rarest term
    is_idle: bool  # the sides share no term
    vocabulary: Ids | None = None  # each column's code, in order

    @classmethod
    def of(cls, source: Sparse, target: Sparse, trust: Floats | float = 1.0, vocabulary: Ids | None = None) -> Self:
        entities = sum(int(np.count_nonzero(np.diff(side.indptr))) for side in (source, target))
        weights = Weights((column_counts(source), column_counts(target)), entities, trust)
        mass = source @ weights.weight, target @ weights.weight
        findable = source @ weights.findable[0], target @ weights.findable[1]
        unit = float(weights.weight.max(initial=1e-9))
        source, target = (csr_matrix((np.ones(m.nnz, np.int8), m.indices, m.indptr), m.shape) for m in (source, target))
        return cls(source, target, weights, mass, findable, unit, not weights.is_shared.any(), vocabulary)

    def with_source(self, source: Sparse, unseen: Floats | float = 0.0) -> Self:
        """Other source entities under the same weights. Each has `unseen` more terms, for which there is no column."""
        mass = (source @ self.weights.weight + unseen * self.weights.unseen).astype(np.float32)
        findable = source @ self.weights.findable[0]
        return replace(
            self, source=source, mass=(mass, self.mass[1]), findable=(findable, self.findable[1]), is_idle=False
        )


@dataclass(frozen=True, eq=False)
class Evidence:
    """Facts that two entities can share: a source property and a target property with the same value or neighbour."""

    source: Sparse  # entity by fact
    target: Sparse
    # For each fact: its strength, -log of the chance that two entities share it and yet differ; its surprise, how much
    # rarer it is among all pairs than among links; and the part of `demands` that sharing it meets.
    worth: Floats
    # A pair's dot product in these two says how much agreement the properties that both have would lead one to expect.
    demands: tuple[Sparse, Sparse]


@dataclass(frozen=True, eq=False)
class Views:
    terms: dict[str, Terms]
    evidence: dict[str, Evidence]
    embeddings: dict[str, Embeddings]
