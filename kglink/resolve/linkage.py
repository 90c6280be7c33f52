"""Average linkage: two groups merge when their members are the same on average, and not through one likeness."""

import numpy as np

from kglink.core.arrays import Floats, Ids
from kglink.core.pairs import Pairs
from kglink.resolve.partition import best_in_each, components, pair_keys, pairs_within, ranks

BLOCK = 16  # the most entities that are all compared with each other
UNSCORED = 3.0  # how far below the threshold a pair counts that was not scored, in log-odds


def implied(links: Pairs, order: Ids) -> Pairs:
    """The pairs that chains of `links` would join. A long chain is cut into blocks of neighbours in `order`."""
    group = components(links, len(order))[order]
    block = group * len(order) + ranks(group) // BLOCK
    by_block = np.argsort(block, kind="stable")
    return pairs_within(order[by_block], block[by_block])


def average_linkage(pairs: Pairs, margin: Floats, size: int) -> Ids:
    """Merge while the mean `margin` between two clusters is not negative. Each step joins all mutual best partners."""
    cluster: Ids = np.arange(size)
    chained = components(pairs[margin >= 0], size)
    inside = chained[pairs.source] == chained[pairs.target]
    pairs, margin = pairs[inside], margin[inside]
    while True:
        apart = cluster[pairs.source] != cluster[pairs.target]
        pairs, margin = pairs[apart], margin[apart]
        keys, between = np.unique(pair_keys(cluster[pairs.source], cluster[pairs.target]), return_inverse=True)
        edges, sizes = Pairs.from_keys(keys), np.bincount(cluster)
        mean = np.bincount(between, margin + UNSCORED) / (sizes[edges.source] * sizes[edges.target]) - UNSCORED
        edges, mean = edges[mean >= 0], mean[mean >= 0]
        if not len(edges):
            return cluster
        chosen = best_in_each(np.column_stack([edges.source, edges.target]).ravel(), np.repeat(mean, 2)) // 2
        cluster = components(edges[np.bincount(chosen, minlength=len(edges)) == 2], len(sizes))[cluster]
