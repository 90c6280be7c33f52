"""From the scores of competing pairs to links, with "no partner" as an answer."""

from itertools import compress

import numpy as np

from kglink.model.arrays import Flags, Floats, Ids
from kglink.model.pairs import Pairs, best_rival

Exclusive = tuple[bool, bool]  # whether a source, and whether a target, has one partner at most

PASSES = 8
MAX_LOGIT = 14.0


def pressures(pairs: Pairs, logits: Floats, exclusive: Exclusive) -> tuple[Floats, Floats]:
    """By how much the other pairs of its source, and of its target, lower each pair's log-odds.

    This is belief propagation over matchings: a rival presses less when it is itself wanted elsewhere.
    """
    odds = np.exp(np.clip(logits, -MAX_LOGIT, MAX_LOGIT), dtype=np.float64)
    from_source: Floats = np.ones(len(pairs))
    from_target = from_source
    for _ in range(PASSES):
        from_source, from_target = (
            _others(pairs.source, odds / from_target) if exclusive[0] else from_source,
            _others(pairs.target, odds / from_source) if exclusive[1] else from_target,
        )
    return np.log(from_source).astype(np.float32), np.log(from_target).astype(np.float32)


def _others(entities: Ids, claims: Floats) -> Floats:
    """The claims of an entity's other pairs, and 1 for having no partner."""
    total: Floats = 1 + np.maximum(np.bincount(entities, claims)[entities] - claims, 0)
    return total


def exclusive_ends(pairs: Pairs, exclusive: Exclusive) -> list[Ids]:
    """The pairs' entities on each side that has one partner at most."""
    return list(compress((pairs.source, pairs.target), exclusive))


def leaders(pairs: Pairs, scores: Floats, exclusive: Exclusive, by: float = 0.0) -> Flags:
    """The pairs that beat all their rivals, by more than `by`. Tied pairs all fail."""
    leads = np.ones(len(pairs), bool)
    for end in exclusive_ends(pairs, exclusive):
        leads &= scores > best_rival(end, scores, floor=-np.inf) + by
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
