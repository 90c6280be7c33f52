"""Pairs of a source and a target entity."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Floats, Ids, are_first, found_at


@dataclass(frozen=True, eq=False)
class Pairs:
    """Distinct pairs, sorted by source and then target."""

    source: Ids
    target: Ids

    @classmethod
    def of(cls, source: Ids | pl.Series, target: Ids | pl.Series) -> Self:
        return cls.from_keys(np.asarray(source, np.int64) << 32 | np.asarray(target, np.int64))

    @classmethod
    def from_keys(cls, keys: Ids) -> Self:
        keys = np.sort(keys)
        keys = keys[are_first(keys)]
        return cls(keys >> 32, keys & 0xFFFFFFFF)

    @classmethod
    def union(cls, *parts: "Pairs") -> Self:
        nothing = np.empty(0, np.int64)
        return cls.of(
            np.concatenate([nothing, *(part.source for part in parts)]),
            np.concatenate([nothing, *(part.target for part in parts)]),
        )

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, which: Flags | Ids | slice) -> "Pairs":
        return Pairs(self.source[which], self.target[which])

    @cached_property
    def keys(self) -> Ids:
        return self.source << 32 | self.target

    def with_keys(self) -> Self:
        """So that those are kept with them."""
        _ = self.keys
        return self

    def locate(self, others: "Pairs") -> tuple[Ids, Flags]:
        """Where each of `others` stands among these pairs, and whether it is here at all."""
        return found_at(self.keys, others.keys)

    def ends(self, sources: int, targets: int) -> tuple[Flags, Flags]:
        """Which entities of each side are in one of these pairs."""
        return np.bincount(self.source, minlength=sources) > 0, np.bincount(self.target, minlength=targets) > 0

    def within(self, others: "Pairs") -> Flags:
        return others.locate(self)[1]

    def both_ways(self) -> "Pairs":
        """Within one input, a pair has no direction."""
        return Pairs.union(self, Pairs(self.target, self.source))


@dataclass(frozen=True, eq=False)
class Scored:
    """Pairs with the probability that each is a link."""

    pairs: Pairs
    probability: Floats

    def __len__(self) -> int:
        return len(self.pairs)

    def __getitem__(self, which: Flags | Ids | slice) -> "Scored":
        return Scored(self.pairs[which], self.probability[which])

    def above(self, threshold: float) -> "Scored":
        return self[self.probability > threshold]

    def both_ways(self) -> "Scored":
        pairs = self.pairs.both_ways()
        own = Pairs(np.minimum(pairs.source, pairs.target), np.maximum(pairs.source, pairs.target))
        return Scored(pairs, self.probability[self.pairs.locate(own)[0]])

    def averaged_with(self, other: "Scored") -> "Scored":
        """A pair that one of the two lacks counts as 0 there."""
        pairs = Pairs.union(self.pairs, other.pairs)
        probability = np.zeros(len(pairs), np.float32)
        for part in (self, other):
            probability[pairs.locate(part.pairs)[0]] += part.probability / 2
        return Scored(pairs, probability)

    def with_certain(self, known: Pairs) -> "Scored":
        pairs = Pairs.union(self.pairs, known)
        probability = np.ones(len(pairs), np.float32)
        unknown = self[~self.pairs.within(known)]
        probability[pairs.locate(unknown.pairs)[0]] = unknown.probability
        return Scored(pairs, probability)


NO_PAIRS = Pairs.union()
NOTHING_SCORED = Scored(NO_PAIRS, np.empty(0, np.float32))


def best_two(entities: Ids, scores: Floats, size: int, floor: float) -> tuple[Floats, Floats]:
    """Each entity's best score, and its second best, which is the same where there is a tie."""
    best, second = np.full((2, size), floor, scores.dtype)
    rows = np.flatnonzero(scores > floor)
    entities, scores = entities.take(rows), scores.take(rows)
    np.maximum.at(best, entities, scores)
    leading = np.flatnonzero(scores == best.take(entities))
    leader, led = np.empty(size, np.intp), entities.take(leading)
    leader[led] = leading
    scores[leader.take(led)] = floor
    np.maximum.at(second, entities, scores)
    return best, second


def best_rival(entities: Ids, scores: Floats, floor: float = 0.0) -> Floats:
    """For each pair, the best score among the other pairs of the same entity."""
    best, second = best_two(entities, scores, int(entities.max(initial=0)) + 1, floor)
    return np.where(scores == best[entities], second[entities], best[entities])
