"""Sums over the columns that two sparse rows share, for many pairs of rows."""

import numpy as np

from kglink.core.arrays import Floats, Ids, Sparse, found_at
from kglink.core.execution import in_chunks
from kglink.core.pairs import Pairs

HUB = 128  # a row with more entries than this...
SKEW = 12  # ...and so many times those of its partner is searched, not walked, which bounds what a hub costs


def shared_sums(source: Sparse, target: Sparse, pairs: Pairs, table: Floats) -> Floats:
    """For each column of `table`, its sum over what each pair shares. The matrices' indices must be sorted."""
    sides, ends = (source, target), (pairs.source, pairs.target)
    sizes = [side.indptr[end + 1] - side.indptr[end] for side, end in zip(sides, ends, strict=True)]
    sums, is_left = np.zeros((len(pairs), table.shape[1]), np.float32), np.minimum(*sizes) > 0
    for few, many in ((0, 1), (1, 0)):
        rows = np.flatnonzero(is_left & (sizes[many] > np.maximum(HUB, SKEW * sizes[few])))
        if len(rows):
            rows, is_left[rows] = rows[np.argsort(ends[many][rows], kind="stable")], False
            sums[rows] = _searched(sides[few], sides[many], ends[few][rows], ends[many][rows], table)
    if is_left.any():
        ours, theirs = pairs.source[is_left], pairs.target[is_left]
        sums[is_left] = in_chunks(lambda rows: source[ours[rows]].multiply(target[theirs[rows]]) @ table, len(ours))
    return np.ascontiguousarray(sums.T)


def _searched(few: Sparse, many: Sparse, small_rows: Ids, large_rows: Ids, table: Floats) -> Floats:
    def sums(part: slice) -> Floats:
        distinct, hub = np.unique(large_rows[part], return_inverse=True)
        small, large = few[small_rows[part]], many[distinct]
        places, is_there = found_at(_keys(large, np.arange(len(distinct))), _keys(small, hub))
        small.data = small.data * large.data.take(places, mode="clip") * is_there
        summed: Floats = small @ table
        return summed

    return in_chunks(sums, len(small_rows), 4096)


def _keys(matrix: Sparse, rows: Ids) -> Ids:
    keys: Ids = np.repeat(rows.astype(np.int64) << 32, np.diff(matrix.indptr)) | matrix.indices
    return keys
