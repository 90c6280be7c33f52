"""The hand-set limits on a pair's probability, for cases that are too rare for the classifier to learn."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from kglink.core.arrays import Features, Flags, Floats, Rows
from kglink.core.assignment import End

_NO_GROUND = ("kind.known", "key.known", "code.known", "mentions.known")  # these hold if one entity says nothing


def _nothing_to_compare(features: Features) -> Flags:
    known = (column > 0 for name, column in features.items() if name.endswith(".known") and name not in _NO_GROUND)
    return ~reduce(np.logical_or, known)


# What each case is, how it is recognised, and the most that such a pair may get.
LIMITS: dict[str, tuple[Callable[[Features], Flags], float]] = {
    "nothing to compare, so the pair could only win by elimination": (_nothing_to_compare, 0.0),
}


def only_cited(features: Features, ends: list[End], among: Rows) -> Flags:
    """A record and an entity that the other input merely cites, where it also describes one of the same name."""
    stub, named, related = (
        features[name][among] for name in ("entities.stub", "names.equal", "entities.least_related")
    )
    has_rival = (end.best_rival("described", named * (1 - stub), 0) > 0 for end in ends)
    return (stub > 0) & (related == 0) & reduce(np.logical_or, has_rival)


def ceiling(features: Features) -> Floats:
    return reduce(np.minimum, (np.where(applies(features), np.float32(most), 1) for applies, most in LIMITS.values()))
