"""The hand-set limits on a pair's probability, for cases that are too rare for the classifier to learn."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from kglink.core.arrays import Features, Flags, Floats

_NO_GROUND = ("kind.known", "key.known", "code.known", "mentions.known")  # these hold if one entity says nothing


def _nothing_to_compare(features: Features) -> Flags:
    known = (column > 0 for name, column in features.items() if name.endswith(".known") and name not in _NO_GROUND)
    return ~reduce(np.logical_or, known)


# What each case is, how it is recognised, and the most that such a pair may get.
LIMITS: dict[str, tuple[Callable[[Features], Flags], float]] = {
    "nothing to compare, so the pair could only win by elimination": (_nothing_to_compare, 0.0),
}


def ceiling(features: Features) -> Floats:
    return reduce(np.minimum, (np.where(applies(features), np.float32(most), 1) for applies, most in LIMITS.values()))
