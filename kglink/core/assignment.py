"""From the scores of competing pairs to links, with "no partner" as an answer."""

from dataclasses import dataclass, field, replace

import numpy as np

from kglink.core.arrays import Features, Flags, Floats, Ids
from kglink.core.pairs import Pairs, best_two

Exclusive = tuple[bool, bool]  # whether a source, and whether a target, has one partner at most

PASSES = 8
MAX_LOGIT = 14.0
TIE = 1e-4  # probabilities this close differ by rounding alone


@dataclass(frozen=True, eq=False)
class End:
    """The pairs' entities on one side. The pairs of one entity are rivals, and exclude each other if it `is_exclusive`.

    Where the pairs are only a part of a run, `beyond` sums up for each of them the rivals that were left out.
    """

    entities: Ids
    is_exclusive: bool = True
    opposite: Ids | None = None  # within one input, an entity has rivals at the pairs' other end too
    beyond: Features = field(default_factory=dict)

    def renumbered(self) -> "End":
        """Without the numbers of entities that have no pair, as most of a large authority have none."""
        if self.opposite is not None:
            return self
        return replace(self, entities=(np.cumsum(np.bincount(self.entities) > 0) - 1)[self.entities])

    def best_two(self, scores: Floats, floor: float) -> tuple[Floats, Floats]:
        entities, scores = self._everywhere(scores)
        return best_two(entities, scores, int(entities.max(initial=0)) + 1, floor)

    def best_rival(self, name: str, scores: Floats, floor: float) -> Floats:
        best, second = (table[self.entities] for table in self.best_two(scores, floor))
        rival = np.where(scores == best, second, best)
        return np.maximum(rival, self.beyond[name]) if name in self.beyond else rival

    def total(self, name: str, amounts: Floats) -> Floats:
        total = np.bincount(*self._everywhere(amounts)).astype(np.float64, copy=False)[self.entities]
        return total + self.beyond[name] if name in self.beyond else total

    def _everywhere(self, scores: Floats) -> tuple[Ids, Floats]:
        if self.opposite is None:
            return self.entities, scores
        return np.append(self.entities, self.opposite), np.tile(scores, 2)


def ends_of(pairs: Pairs, single: Exclusive, *, is_within: bool = False) -> list[End]:
    sides = pairs.source, pairs.target
    return [End(sides[side], single[side], sides[1 - side] if is_within else None) for side in (0, 1)]


def exclusive(ends: list[End]) -> list[End]:
    return [end for end in ends if end.is_exclusive]


def pressures(ends: list[End], logits: Floats) -> list[Floats]:
    """For each exclusive end, by how much the other pairs of the same entity lower each pair's log-odds.

    This is belief propagation over matchings: a rival presses less when it is itself wanted elsewhere.
    """
    ends = exclusive(ends)
    odds = np.exp(np.clip(logits, -MAX_LOGIT, MAX_LOGIT), dtype=np.float64)
    others = [_others(end, odds) for end in ends]
    for _ in range(PASSES - 1 if len(ends) == 2 else 0):
        others = [_others(ends[0], odds / others[1]), _others(ends[1], odds / others[0])]
    return [np.log(total).astype(np.float32) for total in others]


def _others(end: End, claims: Floats) -> Floats:
    """The claims of an entity's other pairs, and 1 for having no partner."""
    total: Floats = 1 + np.maximum(end.total("claims", claims) - claims, 0)
    return total


def leaders(ends: list[End], scores: Floats, by: float = 0.0) -> Flags:
    """The pairs that beat all their rivals, by more than `by`. Tied pairs all fail."""
    leads = np.ones(len(scores), bool)
    for end in exclusive(ends):
        leads &= scores > end.best_rival("probability", scores, floor=-np.inf) + by
    return leads


def among_best(entities: Ids, scores: Floats, count: int) -> Flags:
    """Each entity's `count` best pairs."""
    size = int(entities.max(initial=0)) + 1
    left = scores.copy()
    for _ in range(count):
        best, chosen = np.full(size, -np.inf, scores.dtype), np.full(size, -1)
        np.maximum.at(best, entities, left)
        tied = np.flatnonzero(left == best[entities])
        np.maximum.at(chosen, entities[tied], tied)
        left[chosen[chosen >= 0]] = -np.inf
    return np.isneginf(left)
