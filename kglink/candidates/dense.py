"""Nearest neighbours by cosine, with FAISS."""

import numpy as np

from kglink.model.arrays import Floats, Ids

EXACT_UP_TO = 100_000_000  # queries times items
PROBES = 16


def dense_neighbours(queries: Floats, items: Floats, count: int) -> tuple[Ids, Ids]:
    """Rows of `queries` and `items`: each query's `count` nearest items. Zero vectors take no part."""
    import faiss

    rows, columns = np.flatnonzero(queries.any(axis=1)), np.flatnonzero(items.any(axis=1))
    if not (len(rows) and len(columns)):
        return rows[:0], columns[:0]
    width, items = items.shape[1], items[columns]
    lists = int(2 * np.sqrt(len(items)))
    index: faiss.Index = faiss.IndexFlatIP(width)
    # Building an approximate index costs about as much as a few exact queries for each of its lists.
    if len(rows) * len(items) > EXACT_UP_TO and len(rows) > 8 * lists:
        index = inverted = faiss.IndexIVFFlat(index, width, lists, faiss.METRIC_INNER_PRODUCT)
        inverted.cp.niter, inverted.cp.max_points_per_centroid, inverted.cp.min_points_per_centroid = 4, 40, 1
        inverted.nprobe = PROBES
        inverted.train(items)
    index.add(items)
    similarity, found = index.search(queries[rows], count)
    row, rank = np.nonzero((found >= 0) & (similarity > 0))
    return rows[row], columns[found[row, rank]]
