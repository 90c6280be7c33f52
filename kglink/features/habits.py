"""What links look like in these two inputs, learned from the links so far in the manner of Fellegi and Sunter.

A different year rules a link out in one catalogue and is common in another. No shipped model can know which.
"""

from collections.abc import Iterable

import numpy as np

from kglink.core.arrays import Features, Flags, Floats, Ids
from kglink.features.overlap import squash

_LEVELS = np.array([0.1, 0.3, 0.45, 0.6, 0.72, 0.84, 0.93, 0.999], np.float32)
SMOOTHING = 8.0  # in pairs
_MIN_PRECEDENTS = 8
_MAX_DOUBTED = 6


class Habits:
    """How much some scores (from 0 to 1; negative if unknown) speak for a link rather than a close rival."""

    def __init__(self, scores: Iterable[Floats], is_link: Flags, is_rival: Flags) -> None:
        self._tables = []
        for level in map(_level, scores):
            links, rivals = (np.bincount(level[among], minlength=len(_LEVELS) + 2)[1:] for among in (is_link, is_rival))
            pooled = (links + rivals + 0.5) / (links + rivals + 0.5).sum()
            among_links, among_rivals = ((n + SMOOTHING * pooled) / (n.sum() + SMOOTHING) for n in (links, rivals))
            weight = np.log(among_links / among_rivals)
            odd = -np.log((np.cumsum(links) + 2) / (links.sum() + 2))  # how rarely a link scores this low
            self._tables.append(np.pad([weight, odd], ((0, 0), (1, 0))).astype(np.float32))

    def features(self, scores: Iterable[Floats], pairs: int) -> Features:
        support, balance, oddness, oddest = np.zeros((4, pairs), np.float32)
        for table, score in zip(self._tables, scores, strict=True):
            level = _level(score)
            weight, odd = table[0].take(level), table[1].take(level)
            support += np.maximum(weight, 0)
            balance += weight
            oddness += odd
            np.maximum(oddest, odd, out=oddest)
        return {
            "support": squash(support / 3),
            "doubt": squash(np.maximum(support - balance, 0) / 3),
            "balance": np.tanh(balance / 12) / 2 + 0.5,
            "oddness": squash(oddness / 4),
            "oddest": squash(oddest / 3),
        }


def _level(score: Floats) -> Ids:
    """0 for an unknown score, and from 1 up as it grows."""
    level = (score >= 0).view(np.uint8)
    for step in _LEVELS:
        level += score > step
    return level


def lowest_usual(scores: Floats, *, must_agree: bool = False) -> float:
    """The lowest of the links' `scores` but for the last few, which may be wrong themselves.

    Where too few links have the score, nothing is unusual, unless the user has said that it `must_agree`.
    """
    usual = scores[scores >= 0]
    if len(usual) < _MIN_PRECEDENTS:
        return float(must_agree)
    doubted = min(len(usual) // 8, _MAX_DOUBTED)
    return float(np.partition(usual, doubted)[doubted])
