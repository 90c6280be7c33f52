"""Rows that belong to owners, and all the ways to pair the rows of two owners."""

import numpy as np
import polars as pl

from kglink.core.arrays import Floats, Ids
from kglink.core.pairs import Pairs


class Groups:
    """Rows that are sorted by their owner, such as the names of each entity. Only the first `most` of each count."""

    def __init__(self, owners: Ids | pl.Series, size: int, most: int) -> None:
        counts = np.bincount(np.asarray(owners), minlength=size)
        self.starts, self.counts = np.cumsum(counts) - counts, np.minimum(counts, most)


def combinations(left: Groups, right: Groups, pairs: Pairs) -> tuple[Ids, Ids, Ids]:
    """For each pair, each of its left rows with each of its right rows: the pair's position and the two rows."""
    across = right.counts[pairs.target]
    counts = left.counts[pairs.source] * across
    pair = np.repeat(np.arange(len(pairs)), counts)
    down, along = np.divmod(np.arange(len(pair)) - (np.cumsum(counts) - counts)[pair], across[pair])
    return pair, left.starts[pairs.source][pair] + down, right.starts[pairs.target][pair] + along


def best_of(pair: Ids, scores: Floats, size: int, missing: float = 0.0) -> Floats:
    best = np.full(size, missing, np.float32)
    np.maximum.at(best, pair, scores.astype(np.float32))
    return best
