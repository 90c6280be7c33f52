"""Finds candidates among the target's entities for records that are in no run."""

import numpy as np

from kglink.core.arrays import Flags
from kglink.core.pairs import Pairs
from kglink.core.views import Terms
from kglink.index.sparse import SparseIndex

# How many candidates each view proposes, at least.
PROPOSALS = {"name": 8, "name_grams": 8, "words": 6, "codes": 3, "identifiers": 3, "values": 3, "context": 3}


class TargetIndex:
    def __init__(self, text: dict[str, Terms], offered: Flags) -> None:
        rows = self._rows = np.flatnonzero(offered)
        self._indexes = {
            name: SparseIndex(text[name].target[rows], text[name].weights.weight, text[name].mass[1][rows])
            for name in PROPOSALS
        }

    def candidates(self, queries: dict[str, Terms], wanted: int) -> Pairs:
        found = []
        for name, index in self._indexes.items():
            if name in queries:
                best = index.search(queries[name].source, max(PROPOSALS[name], wanted))
                found.append(Pairs(np.nonzero(best >= 0)[0], self._rows[best[best >= 0]]))
        return Pairs.union(*found)
