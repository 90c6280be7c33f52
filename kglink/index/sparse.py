"""Nearest neighbours by shared terms."""

from functools import reduce

import numpy as np
from sparse_dot_topn import sp_matmul_topn, zip_sp_matmul_topn

from kglink.core.arrays import (
    Floats,
    Ids,
    Sparse,
    affordable,
    column_counts,
    first_entries,
    moved,
    row_range,
    scale,
    spans,
)
from kglink.core.execution import CORES, apart, current, in_rows, slices

# How many entities one query may touch, and all of them together. A query spends its part on its rarest terms.
LEAST_WORK, MOST_WORK, WORK_IN_ALL = 500, 1500, 8_000_000
CROWD, ENOUGH_TERMS = 20_000, 6  # where more ask, a query that has so many rarer terms spends only a quarter
PARTITION = 2**25  # entries that are inverted at once
_WORTH_THREADS = 1000  # queries


class SparseIndex:
    """Finds the best `items` among a matrix's rows by weighted overlap, or by cosine given the rows' masses."""

    def __init__(self, matrix: Sparse, items: Ids, weight: Floats, mass: Floats, queries: int, is_eased: bool) -> None:
        """If it `is_eased`, the `queries` share the work."""
        self._work = np.clip(WORK_IN_ALL / (queries if is_eased else 1), LEAST_WORK, MOST_WORK)
        self._ample = self._work / 4 if queries > CROWD else self._work
        parts = slices(len(items), len(items) * PARTITION // max(matrix.nnz, 1) + 1)
        counts = reduce(np.add, (column_counts(matrix[items[part]]) for part in parts))
        terms = np.flatnonzero((counts > 0) & (counts <= self._work))  # the others can find nothing in time
        terms = terms[np.argsort(counts[terms].astype(np.int16), kind="stable")]
        columns = np.full(len(counts), -1, np.int32)
        columns[terms] = np.arange(len(terms))

        def usable(rows: slice) -> Sparse:
            own = moved(matrix[items[rows]], columns, len(terms))
            return scale(own, rows=np.maximum(mass[items[rows]], 1e-9) ** -0.5)

        held = in_rows(usable, len(items))
        parts = slices(len(items), len(items) * PARTITION // max(held.nnz, 1) + 1)
        self._partitions = [current().kept(row_range(held, part).T.tocsr()) for part in parts if held.nnz]
        self._columns, self._weight, self._cost = columns, weight[terms], counts[terms].astype(np.int16)

    def search(self, queries: Sparse, count: int) -> Ids:
        """For each query, the rows of its `count` best items, filled up with -1."""
        found = np.full((queries.shape[0], count), -1)
        if queries.nnz and self._partitions:
            # It keeps the GIL, so it needs OpenMP's threads. On macOS those would clash with torch's.
            threads = CORES if queries.shape[0] >= _WORTH_THREADS and not apart.IS_NEEDED else 1
            rare = scale(self._rarest(moved(queries, self._columns, len(self._cost))), columns=self._weight)
            each = [sp_matmul_topn(rare, part, count, threshold=0.0, n_threads=threads) for part in self._partitions]
            best = each[0] if len(each) == 1 else zip_sp_matmul_topn(count, each)
            found.ravel()[spans(np.arange(len(found)) * count, np.diff(best.indptr))] = best.indices
        return found

    def _rarest(self, queries: Sparse) -> Sparse:
        """The terms that each query can afford. The columns are in the order of their cost."""
        queries.sort_indices()
        most, plenty = affordable(queries, self._cost, self._work, self._ample)
        return first_entries(queries, np.maximum(np.minimum(most, ENOUGH_TERMS), plenty))
