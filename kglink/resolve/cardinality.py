"""How many partners an entity may have."""

import numpy as np

from kglink.core.arrays import Features
from kglink.core.pairs import Pairs
from kglink.core.settings import EXCLUSIVE, Cardinality
from kglink.features.overlap import squash

MIN_DUPLICATES = 20
MIN_DUPLICATE_SHARE = 0.1
# Shared words worth this many unique ones. A person's name has fewer.
_BEYOND_CHANCE = squash(np.array(2.5, np.float32))


def infer_cardinality(pairs: Pairs, features: Features) -> Cardinality:
    """One-to-one, unless a good share of the entities plainly have several copies on the other side.

    A copy has the same name, shares more words than a namesake would, and has no code that the other lacks.
    """
    if not {"name.cosine", "words.amount"} <= features.keys():
        return "one-to-one"
    is_copy = (features["name.cosine"] > 0) & (features["words.amount"] > _BEYOND_CHANCE)
    is_copy &= (features["words.contained"] > 0.75) & ((features["code.known"] == 0) | (features["code.worst"] == 1))
    copies = (np.bincount(end[is_copy]) for end in (pairs.source, pairs.target))
    found = tuple((n > 1).sum() < max(MIN_DUPLICATES, MIN_DUPLICATE_SHARE * (n > 0).sum()) for n in copies)
    return next(name for name, exclusive in EXCLUSIVE.items() if exclusive == found)
