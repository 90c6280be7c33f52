"""What links look like in these two inputs, learned from the links so far in the manner of Fellegi and Sunter.

A different year rules a link out in one catalogue and is common in another. No shipped model can know which.
"""

from collections.abc import Iterable

import numpy as np

from kglink.match.overlap import squash
from kglink.model.arrays import Features, Flags, Floats

_LEVELS = np.array([0.1, 0.3, 0.45, 0.6, 0.72, 0.84, 0.93, 0.999], np.float32)
SMOOTHING = 8.0  # in pairs
_MIN_PRECEDENTS = 8
_MAX_DOUBTED = 6


def habit_features(scores: Iterable[Floats], is_link: Flags, is_rival: Flags) -> Features:
    """How much each pair's `scores` (from 0 to 1; negative if unknown) speak for a link rather than a close rival."""
    support, doubt, oddness, oddest = np.zeros((4, len(is_link)), np.float32)
    for score in scores:
        known = score >= 0
        level = np.searchsorted(_LEVELS, score)
        links, rivals = (np.bincount(level[known & among], minlength=len(_LEVELS) + 1) for among in (is_link, is_rival))
        pooled = (links + rivals + 0.5) / (links + rivals + 0.5).sum()
        among_links, among_rivals = ((n + SMOOTHING * pooled) / (n.sum() + SMOOTHING) for n in (links, rivals))
        weight = np.log(among_links / among_rivals).astype(np.float32)[level] * known
        # How rarely a link scores this low.
        odd = -np.log((np.cumsum(links) + 2) / (links.sum() + 2)).astype(np.float32)[level] * known
        support += np.maximum(weight, 0)
        doubt += np.maximum(-weight, 0)
        oddness += odd
        oddest = np.maximum(oddest, odd)
    return {
        "support": squash(support / 3),
        "doubt": squash(doubt / 3),
        "balance": np.tanh((support - doubt) / 12) / 2 + 0.5,
        "oddness": squash(oddness / 4),
        "oddest": squash(oddest / 3),
    }


def unprecedented(score: Floats, is_link: Flags, by: float, *, must_agree: bool = False) -> Flags:
    """The pairs that score lower, by a margin, than all but the last few links, which may be wrong themselves.

    Where too few links have the score, nothing is unusual, unless the user has said that it `must_agree`.
    """
    usual = score[is_link & (score >= 0)]
    if len(usual) < _MIN_PRECEDENTS:
        usual = np.full(1, must_agree, np.float32)
    doubted = min(len(usual) // 8, _MAX_DOUBTED)
    is_lower: Flags = (score >= 0) & (score < np.partition(usual, doubted)[doubted] - by)
    return is_lower
