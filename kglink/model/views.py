"""Views put the entities of both inputs into one space, in which they can be searched and compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kglink.model.arrays import Floats, Sparse, column_counts


@dataclass(frozen=True, eq=False)
class Embeddings:
    """A unit vector for each entity, or zeros where the view knows nothing about it."""

    source: Floats
    target: Floats


@dataclass(frozen=True, eq=False)
class Terms:
    """Which entity has which term, such as a word or a linked neighbour."""

    source: Sparse
    target: Sparse
    trust: Floats | float = 1.0  # how sure it is that a term means the same on both sides

    @cached_property
    def counts(self) -> tuple[Floats, Floats]:
        return column_counts(self.source), column_counts(self.target)

    @cached_property
    def is_shared(self) -> Floats:
        return (self.counts[0] * self.counts[1] > 0).astype(np.float32)

    @cached_property
    def weight(self) -> Floats:
        """The square of each term's inverse document frequency: its part in a dot product."""
        entities = sum(np.count_nonzero(np.diff(side.indptr)) for side in (self.source, self.target))
        weight: Floats = np.log1p(np.float32(entities) / np.maximum(sum(self.counts), 1)) ** 2 * self.trust
        return weight

    @cached_property
    def rarity(self) -> Floats:
        """1 for a term that one entity has on each side, and less as more have it."""
        rarity: Floats = self.trust / np.sqrt(np.maximum(self.counts[0] * self.counts[1], 1))
        return rarity

    @cached_property
    def mass(self) -> tuple[Floats, Floats]:
        """Each entity's squared length."""
        return self.source @ self.weight, self.target @ self.weight


@dataclass(frozen=True, eq=False)
class Evidence:
    """Facts that two entities can share: a source property and a target property with the same value or neighbour."""

    source: Sparse  # entity by fact
    target: Sparse
    strength: Floats  # -log of the chance that two entities share the fact and yet differ
    surprise: Floats  # how much rarer the fact is among all pairs than among links
    expected: Floats  # the part of `demands` that sharing this fact meets
    # A pair's dot product in these two says how much agreement the properties that both have would lead one to expect.
    demands: tuple[Sparse, Sparse]


@dataclass(frozen=True, eq=False)
class Views:
    terms: dict[str, Terms]
    evidence: dict[str, Evidence]
    embeddings: dict[str, Embeddings]
