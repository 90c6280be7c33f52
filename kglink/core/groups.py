"""Rows that belong to owners, and all the ways to pair the rows of two owners."""

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Floats, Ids
from kglink.core.pairs import Pairs


class Groups:
    """Rows that are sorted by their owner, such as the names of each entity. Only the first `most` of each count."""

    def __init__(self, owners: Ids | pl.Series, size: int, most: int) -> None:
        counts = np.bincount(np.asarray(owners), minlength=size).astype(np.int32)
        self.starts, self.counts = np.cumsum(counts, dtype=np.int32) - counts, np.minimum(counts, most)


def combinations(left: Groups, right: Groups, pairs: Pairs, most: int | None = None) -> tuple[Ids, Ids, Ids]:
    """For each pair, each of its left rows with each of its right rows: the pair's position and the two rows.

    Where that would be more than `most`, the owner with fewer rows offers only its first ones.
    """
    down, across = left.counts[pairs.source], right.counts[pairs.target]
    if most:
        enough, has_fewer = np.maximum(most // np.maximum(np.maximum(down, across), 1), 1), down <= across
        down, across = np.where([has_fewer, ~has_fewer], np.minimum([down, across], enough), [down, across])
    counts = down * across
    pair = np.repeat(np.arange(len(pairs)), counts)
    down, along = np.divmod(np.arange(len(pair)) - (np.cumsum(counts) - counts)[pair], across[pair])
    return pair, left.starts[pairs.source][pair] + down, right.starts[pairs.target][pair] + along


def best_of(pair: Ids, scores: Floats | Flags, size: int, missing: float = 0.0) -> Floats:
    best = np.full(size, missing, np.float32)
    np.maximum.at(best, pair, scores.astype(np.float32))
    return best
