"""Within one input a property corresponds to itself, so two records are compared field by field."""

import numpy as np

from kglink.core.arrays import Features, Floats, Ids, Sparse, incidence, ratio, scale
from kglink.core.execution import in_chunks
from kglink.core.pairs import Pairs
from kglink.core.views import Terms
from kglink.features.overlap import squash

ALIKE, EQUAL = 0.1, 0.95  # cosines of a field


class Fields:
    """`stated` is record by term, and `field` says to which property each term belongs."""

    def __init__(self, stated: Sparse, field: Ids) -> None:
        weight = Terms.of(stated, stated).weights.weight
        self._of_term = incidence(np.arange(len(field)), field, (len(field), int(field.max(initial=0)) + 1))
        self._stated, self._weighted = stated, scale(self._of_term, rows=weight)
        self._inverse_lengths = (stated @ self._weighted).power(-0.5)

    def features(self, pairs: Pairs) -> Features:
        both, agreeing, opposed, equal = in_chunks(lambda rows: self._counts(pairs[rows]), len(pairs)).T
        return {
            "fields.known": squash(both),
            "fields.support": squash(agreeing),
            "fields.equal": squash(equal),
            "fields.share": ratio(agreeing, both),
            "fields.doubt": squash(np.maximum(both - agreeing, 0)),
            "fields.conflict": ratio(opposed, both),
            "fields.clash": squash(opposed),
        }

    def _counts(self, pairs: Pairs) -> Floats:
        both = self._inverse_lengths[pairs.source].multiply(self._inverse_lengths[pairs.target])
        cosines = both.multiply(self._stated[pairs.source].multiply(self._stated[pairs.target]) @ self._weighted)
        fields, agreeing, alike, equal = (
            np.asarray(part.sum(axis=1), np.float32) for part in (both > 0, cosines, cosines > ALIKE, cosines > EQUAL)
        )
        return np.hstack([fields, agreeing, fields - alike, equal])
