"""Views put the entities of both inputs into one space, in which they can be searched and compared."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self, cast

import numpy as np

from kglink.core.arrays import Floats, Sparse, row_sums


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
    """What some terms are worth, given how many entities have each in the two inputs, whose `sizes` these are.

    The counts are pooled, so against a large authority a short list has no say in what is rare.
    `trust` is how sure it is that a term means the same on both sides.
    """

    def __init__(self, counts: tuple[Floats, Floats], sizes: tuple[float, float], trust: Floats | float = 1.0) -> None:
        entities, is_used = np.float32(sum(sizes)), (counts[0] > 0.5, counts[1] > 0.5)
        self.is_shared = is_used[0] & is_used[1]
        # The square of the inverse document frequency: the term's part in a dot product.
        weight = np.log1p(entities / np.maximum(counts[0] + counts[1], 1)) ** 2 * trust
        self.unit = float(np.log1p(max(sum(sizes), 1)) ** 2)
        # 1 for a term that one entity has on each side, and less as more have it.
        rarity = trust / np.maximum(np.maximum(*counts), 1)
        self.worth: Floats = np.column_stack([weight, rarity]).astype(np.float32, copy=False)
        # A term that the other input never uses cannot agree, unless that input is too small to show its habits.
        self.findable = [
            weight * np.maximum(is_used[other], np.exp(-counts[own] * (sizes[other] / max(sizes[own], 1))))
            for own, other in ((0, 1), (1, 0))
        ]

    @property
    def weight(self) -> Floats:
        return self.worth[:, 0]

    @property
    def rarity(self) -> Floats:
        return self.worth[:, 1]


@dataclass(frozen=True, eq=False)
class Terms:
    """Which entity has which term, such as a word or a linked neighbour. The columns are the target's terms."""

    source: Sparse  # all ones
    target: Sparse
    weights: Weights
    mass: tuple[Floats, Floats]  # each entity's squared length
    findable: tuple[Floats, Floats]  # the part of that which the other side could share

    @classmethod
    def of(cls, source: Sparse, target: Sparse, weights: Weights) -> Self:
        mass = row_sums(source, weights.weight), row_sums(target, weights.weight)
        findable = row_sums(source, weights.findable[0]), row_sums(target, weights.findable[1])
        return cls(source, target, weights, mass, findable)

    @cached_property
    def is_idle(self) -> bool:
        return not (self.target.nnz and self.mass[0].any())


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


View = Terms | Evidence | Embeddings
