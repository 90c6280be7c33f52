"""Nearest neighbours by cosine, with FAISS."""

from typing import Any

import numpy as np

from kglink.engine import in_chunks
from kglink.model.arrays import Floats, Ids

EXACT_UP_TO = 100_000_000  # queries times items
PROBES = 8
_QUERIES_AT_ONCE = 2048


def dense_neighbours(queries: Floats, items: Floats, count: int) -> tuple[Ids, Ids]:
    """Rows of `queries` and `items`: each query's `count` nearest items. Zero vectors take no part."""
    rows, columns = np.flatnonzero(queries.any(axis=1)), np.flatnonzero(items.any(axis=1))
    if not (len(rows) and len(columns)):
        return rows[:0], columns[:0]
    index = _index(items[columns], len(rows))

    def nearest(part: slice) -> Ids:
        _faiss()
        similarity, found = index.search(queries[rows[part]], count)
        return np.where(similarity > 0, found, -1)

    found = in_chunks(nearest, len(rows), _QUERIES_AT_ONCE)
    row, rank = np.nonzero(found >= 0)
    return rows[row], columns[found[row, rank]]


def _faiss() -> Any:
    """The library, kept to the calling thread."""
    import faiss

    faiss.omp_set_num_threads(1)
    return faiss


def _index(items: Floats, queries: int) -> Any:
    faiss, width, lists = _faiss(), items.shape[1], int(2 * np.sqrt(len(items)))
    index = faiss.IndexFlatIP(width)
    # Building an approximate index costs about as much as a few exact queries for each of its lists.
    if queries * len(items) > EXACT_UP_TO and queries > 8 * lists:
        index = faiss.IndexIVFFlat(index, width, lists, faiss.METRIC_INNER_PRODUCT)
        index.cp.niter, index.cp.max_points_per_centroid, index.cp.min_points_per_centroid = 4, 40, 1
        index.nprobe = PROBES
        index.train(items)
    index.add(items)
    return index
