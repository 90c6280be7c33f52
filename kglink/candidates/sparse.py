"""Nearest neighbours by shared terms."""

import numpy as np
from sparse_dot_topn import sp_matmul_topn

from kglink.engine import CORES
from kglink.model.arrays import Cheapest, Floats, Ids, Sparse, column_counts, scale

WORK_PER_QUERY = 1500  # entities that one query may touch; it spends them on its rarest terms


class SparseIndex:
    """Finds the best `items` by weighted overlap, or by cosine given their masses."""

    def __init__(self, items: Sparse, weight: Floats, item_mass: Floats | None = None) -> None:
        lengths = None if item_mass is None else np.maximum(item_mass, 1e-9) ** -0.5
        self._holders = scale(items, rows=lengths).T.tocsr()
        self._weight, self._rarest = weight, Cheapest(column_counts(items))

    def search(self, queries: Sparse, count: int) -> tuple[Ids, Ids]:
        """Rows of `queries` and of the items: each query's `count` best."""
        if not (queries.nnz and self._holders.nnz):
            return np.empty(0, int), np.empty(0, int)
        rare = scale(self._rarest.within(queries, WORK_PER_QUERY), columns=self._weight)
        threads = CORES if queries.shape[0] > 100 else 1
        best = sp_matmul_topn(rare, self._holders, count, threshold=0.0, n_threads=threads)
        return np.repeat(np.arange(best.shape[0]), np.diff(best.indptr)), best.indices
