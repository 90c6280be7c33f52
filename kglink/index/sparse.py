"""Nearest neighbours by shared terms."""

import numpy as np
from sparse_dot_topn import sp_matmul_topn

from kglink.core.arrays import Cheapest, Floats, Ids, Sparse, column_counts, scale, spans
from kglink.core.execution import CORES, apart

# How many entities one query may touch, and all of them together. A query spends its part on its rarest terms.
LEAST_WORK, MOST_WORK, WORK_IN_ALL = 500, 1500, 8_000_000
_WORTH_THREADS = 1000  # queries


class SparseIndex:
    """Finds the best `items` by weighted overlap, or by cosine given their masses."""

    def __init__(self, items: Sparse, weight: Floats, item_mass: Floats, sharing: int) -> None:
        """So many queries are `sharing` the work."""
        self._work = np.clip(WORK_IN_ALL / sharing, LEAST_WORK, MOST_WORK)
        counts = column_counts(items)
        self._terms = np.flatnonzero((counts > 0) & (counts <= self._work))  # the others can find nothing in time
        self._holders = scale(items[:, self._terms], rows=np.maximum(item_mass, 1e-9) ** -0.5).T.tocsr()
        self._weight, self._rarest = weight[self._terms], Cheapest(counts[self._terms].astype(np.int16))

    def search(self, queries: Sparse, count: int) -> Ids:
        """For each query, the rows of its `count` best items, filled up with -1."""
        found = np.full((queries.shape[0], count), -1)
        if queries.nnz and self._holders.nnz:
            # It keeps the GIL, so it needs OpenMP's threads. On macOS those would clash with torch's.
            threads = CORES if queries.shape[0] >= _WORTH_THREADS and not apart.IS_NEEDED else 1
            rare = scale(self._rarest.within(queries[:, self._terms], self._work), columns=self._weight)
            best = sp_matmul_topn(rare, self._holders, count, threshold=0.0, n_threads=threads)
            found.ravel()[spans(np.arange(len(found)) * count, np.diff(best.indptr))] = best.indices
        return found
