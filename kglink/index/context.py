"""The view of each entity's rarest words and values together with those of its closest neighbours."""

import numpy as np
from scipy.sparse import hstack

from kglink.core.arrays import Cheapest, Sparse, binary, incidence
from kglink.core.records import Drafts, Records
from kglink.core.views import Terms

LENT_TERMS = 12  # of each neighbour, the rarest
LENDING_NEIGHBOURS = 10  # of each entity, those with the fewest relations
_LENT_VIEWS = ("words", "values")


class Context:
    def __init__(self, source: Records, target: Records, text: dict[str, Terms]) -> None:
        weights = [text[name].weights for name in _LENT_VIEWS]
        has_relations = len(source.relations) + len(target.relations) > 0
        is_shared = np.concatenate([part.is_shared for part in weights]) & has_relations
        shared = np.flatnonzero(is_shared)
        self._to_shared = incidence(shared, np.arange(len(shared)), (len(is_shared), len(shared)))
        self._rarest = Cheapest(-np.concatenate([part.weight_and_rarity[:, 1] for part in weights])[shared])
        self._sides = source, target
        self._closest = [Cheapest(np.diff(side.adjacent.indptr)) for side in self._sides]
        self._lent = [self._own([getattr(text[name], side) for name in _LENT_VIEWS]) for side in ("source", "target")]

    def view(self) -> Terms:
        return Terms.of(*(self._gathered(side, self._sides[side], self._lent[side]) for side in (0, 1)))

    def of_drafts(self, drafts: Drafts, text: dict[str, Terms]) -> Sparse:
        return self._gathered(0, drafts, self._own([text[name].source for name in _LENT_VIEWS]))

    def _own(self, parts: list[Sparse]) -> Sparse:
        return self._rarest.within(hstack(parts, "csr") @ self._to_shared, LENT_TERMS, by_count=True)

    def _gathered(self, side: int, records: Records, own: Sparse) -> Sparse:
        near = self._closest[side].within(records.adjacent, LENDING_NEIGHBOURS, by_count=True)
        gathered = near @ self._lent[side] + own
        gathered.sort_indices()
        return binary(gathered)
