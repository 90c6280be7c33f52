"""Nearest neighbours by shared terms."""

import numpy as np
from sparse_dot_topn import sp_matmul_topn

from kglink.engine import CORES
from kglink.model.arrays import Floats, Ids, Sparse, cheapest_columns, column_counts, scale

WORK_PER_QUERY = 1500  # entities that one query may touch; it spends them on its rarest terms


def sparse_neighbours(
    queries: Sparse, items: Sparse, weight: Floats, count: int, item_mass: Floats | None = None
) -> tuple[Ids, Ids]:
    """Rows of `queries` and `items`: each query's `count` best items by weighted overlap, or by cosine given masses."""
    if not (queries.nnz and items.nnz):
        return np.empty(0, int), np.empty(0, int)
    rare = scale(cheapest_columns(queries, column_counts(items), WORK_PER_QUERY), columns=weight)
    lengths = None if item_mass is None else np.maximum(item_mass, 1e-9) ** -0.5
    best = sp_matmul_topn(rare, scale(items, rows=lengths).T.tocsr(), count, threshold=0.0, n_threads=CORES).tocoo()
    return best.row, best.col
