"""Average linkage: two groups merge when their members are the same on average, and not through one likeness."""

import numpy as np

from kglink.core.arrays import Ids, incidence
from kglink.core.assignment import among_best
from kglink.core.pairs import Pairs, Scored
from kglink.resolve.partition import best_in_each, components, pair_keys, unordered

FOLLOWED = 6  # of each entity's links, the best, which bounds the pairs that a large cluster implies
COMPARED = 3  # each member of the smaller group should have been compared with so many of the larger


def implied(links: Scored, size: int) -> Pairs:
    """The pairs that two links in a row would join."""
    links = links[links.pairs.source != links.pairs.target].both_ways()
    best = links.pairs[among_best(links.pairs.source, links.probability, FOLLOWED)]
    step = incidence(best.source, best.target, (size, size))
    return unordered(*(ends.astype(np.int64) for ends in (step @ step).nonzero()))


def average_linkage(scored: Scored, threshold: float, size: int) -> Ids:
    """Merge while the mean probability between two clusters reaches the threshold.

    Each step joins all mutual best partners. Pairs that should have been scored, and were not, count as 0.
    """
    cluster: Ids = np.arange(size)
    chained = components(scored.pairs[scored.probability >= threshold], size)
    scored = scored[chained[scored.pairs.source] == chained[scored.pairs.target]]
    while True:
        scored = scored[cluster[scored.pairs.source] != cluster[scored.pairs.target]]
        keys = pair_keys(cluster[scored.pairs.source], cluster[scored.pairs.target])
        keys, between, compared = np.unique(keys, return_inverse=True, return_counts=True)
        edges, sizes = Pairs.from_keys(keys), np.bincount(cluster)
        smaller, larger = np.sort([sizes[edges.source], sizes[edges.target]], axis=0)
        mean = np.bincount(between, scored.probability) / np.maximum(compared, smaller * np.minimum(larger, COMPARED))
        edges, mean = edges[mean >= threshold], mean[mean >= threshold]
        if not len(edges):
            return cluster
        chosen = best_in_each(np.column_stack([edges.source, edges.target]).ravel(), np.repeat(mean, 2)) // 2
        cluster = components(edges[np.bincount(chosen, minlength=len(edges)) == 2], len(sizes))[cluster]
