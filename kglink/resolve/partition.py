"""The few operations on clusterings that the others build on."""

import numpy as np
from scipy.sparse.csgraph import connected_components

from kglink.core.arrays import Floats, Ids, incidence, spans
from kglink.core.pairs import Pairs, Scored


def components(pairs: Pairs, size: int) -> Ids:
    """The clusters that chains of `pairs` make of `size` entities, numbered in the order of their first members."""
    cluster: Ids = connected_components(incidence(pairs.source, pairs.target, (size, size)), directed=False)[1]
    return cluster.astype(np.int64)


def unordered(left: Ids, right: Ids) -> Pairs:
    """Each pair of two different entities once, the lower first."""
    differ = left != right
    return Pairs.of(np.minimum(left, right)[differ], np.maximum(left, right)[differ])


def pair_keys(left: Ids, right: Ids) -> Ids:
    """A number for each pair, which is the same in both directions."""
    return Pairs(np.minimum(left, right), np.maximum(left, right)).keys


def scored_pairs(left: Ids, right: Ids, probability: Floats) -> Scored:
    """Each pair once, the lower entity first, with the last probability given for it."""
    keys, last = np.unique(pair_keys(left, right)[::-1], return_index=True)
    return Scored(Pairs.from_keys(keys), probability[::-1][last])


def latest(parts: list[Scored]) -> Scored:
    """The pairs of all `parts`. A later part overrules an earlier one."""
    return scored_pairs(*_columns(parts))


def strongest(parts: list[Scored]) -> Scored:
    """The pairs of all `parts`, each with its highest probability."""
    source, target, probability = _columns(parts)
    order = np.argsort(probability)
    return scored_pairs(source[order], target[order], probability[order])


def _columns(parts: list[Scored]) -> tuple[Ids, Ids, Floats]:
    columns = zip(*((part.pairs.source, part.pairs.target, part.probability) for part in parts), strict=True)
    source, target, probability = map(np.concatenate, columns)
    return source, target, probability


def pairs_within(members: Ids, cluster: Ids) -> Pairs:
    """Every pair of `members` that have the same `cluster`, which is sorted."""
    later = np.arange(1, len(members) + 1)
    counts = np.searchsorted(cluster, cluster, "right") - later
    return unordered(np.repeat(members, counts), members[spans(later, counts)])


def best_in_each(group: Ids, scores: Floats) -> Ids:
    """The position of each group's highest score, the first of equal ones, in the order of the groups."""
    order = np.lexsort((-scores, group))
    return order[np.diff(group[order], prepend=-1) > 0]


def ranks(group: Ids) -> Ids:
    """For each item, how many of its group come before it."""
    order = np.argsort(group, kind="stable")
    rank = np.empty(len(group), np.int64)
    rank[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return rank
