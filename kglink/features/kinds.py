"""Classes that the links so far never join."""

import numpy as np

from kglink.core.arrays import Flags, Sparse, column_counts, incidence
from kglink.core.pairs import Pairs
from kglink.core.records import Records

MIN_LINKS = 10
NEARLY_ALL = 0.95


class Kinds:
    """Which class of one side nearly always goes with which of the other."""

    def __init__(self, source: Records, target: Records, links: Pairs) -> None:
        self._types = _types(source), _types(target)
        ours, theirs = self._types[0][links.source], self._types[1][links.target]
        self._rules = _rules(ours, theirs), _rules(theirs, ours)

    def clash(self, pairs: Pairs, drafts: Records | None = None) -> Flags:
        """The pairs in which one entity's class calls for a class that the other, typed too, lacks."""
        clashes = np.zeros(len(pairs), bool)
        if self._rules[0].nnz or self._rules[1].nnz:
            ends = (self._types[0] if drafts is None else _types(drafts))[pairs.source], self._types[1][pairs.target]
            for rules, ours, theirs in zip(self._rules, ends, ends[::-1], strict=True):
                expected = ours @ rules
                met = np.diff(expected.multiply(theirs).indptr)
                clashes |= (np.diff(expected.indptr) > 0) & (met == 0) & (np.diff(theirs.indptr) > 0)
        return clashes


def _types(records: Records) -> Sparse:
    return incidence(records.types["entity"], records.types["type"], (len(records), records.graph_size))


def _rules(ours: Sparse, theirs: Sparse) -> Sparse:
    """Rows of `ours` and `theirs` are the classes at the two ends of each link."""
    is_typed = np.diff(theirs.indptr) > 0
    ours, theirs = ours[is_typed], theirs[is_typed]
    together = (ours.T @ theirs).tocoo()
    uses = column_counts(ours)[together.row]
    is_rule = (uses >= MIN_LINKS) & (together.data + 1 >= NEARLY_ALL * uses) & (together.data > uses / 2)
    return incidence(together.row[is_rule], together.col[is_rule], together.shape)
