"""Nearest neighbours by shared terms."""

import numpy as np
from sparse_dot_topn import sp_matmul_topn

from kglink.core.arrays import Cheapest, Floats, Ids, Sparse, column_counts, scale, spans

WORK_PER_QUERY = 1500  # entities that one query may touch; it spends them on its rarest terms


class SparseIndex:
    """Finds the best `items` by weighted overlap, or by cosine given their masses."""

    def __init__(self, items: Sparse, weight: Floats, item_mass: Floats) -> None:
        self._holders = scale(items, rows=np.maximum(item_mass, 1e-9) ** -0.5).T.tocsr()
        self._weight, self._rarest = weight, Cheapest(column_counts(items))

    def search(self, queries: Sparse, count: int) -> Ids:
        """For each query, the rows of its `count` best items, filled up with -1."""
        found = np.full((queries.shape[0], count), -1)
        if queries.nnz and self._holders.nnz:
            rare = scale(self._rarest.within(queries, WORK_PER_QUERY), columns=self._weight)
            best = sp_matmul_topn(rare, self._holders, count, threshold=0.0)
            found.ravel()[spans(np.arange(len(found)) * count, np.diff(best.indptr))] = best.indices
        return found
