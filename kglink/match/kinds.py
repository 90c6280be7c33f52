"""Classes that the links so far never join."""

import numpy as np

from kglink.model.arrays import Flags, incidence
from kglink.model.pairs import Pairs
from kglink.model.records import Records

MIN_LINKS = 10
NEARLY_ALL = 0.95


def classes_clash(source: Records, target: Records, pairs: Pairs, links: Pairs) -> Flags:
    """The pairs in which one entity's class nearly always goes with a class that the other, typed too, lacks."""
    clashes = np.zeros(len(pairs), bool)
    if source.types.is_empty() or target.types.is_empty():
        return clashes
    left, right = (incidence(side.types["entity"], side.types["type"], (len(side),) * 2) for side in (source, target))
    ways = (
        (left, right, links.source, links.target, pairs.source, pairs.target),
        (right, left, links.target, links.source, pairs.target, pairs.source),
    )
    for ours, theirs, linked, partners, entities, others in ways:
        is_typed = np.diff(theirs.indptr) > 0
        linked, partners = linked[is_typed[partners]], partners[is_typed[partners]]
        together = (ours[linked].T @ theirs[partners]).tocoo()
        uses = np.asarray(ours[linked].sum(axis=0)).ravel()[together.row]
        is_rule = (uses >= MIN_LINKS) & (together.data + 1 >= NEARLY_ALL * uses) & (together.data > uses / 2)
        if is_rule.any():
            rules = incidence(together.row[is_rule], together.col[is_rule], together.shape)
            expected = (ours @ rules)[entities]
            met = np.diff(expected.multiply(theirs[others]).tocsr().indptr)
            clashes |= (np.diff(expected.indptr) > 0) & (met == 0) & is_typed[others]
    return clashes
