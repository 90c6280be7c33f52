"""Nearest neighbours by cosine, with FAISS or on a GPU."""

from typing import Any

import numpy as np

from kglink.core.arrays import Floats, Ids

EXACT_UP_TO = 40_000_000  # queries times items
LEAST_PROBES = 8
PROBED_SHARE = 0.025  # of the lists
CROWDED = 3  # times the average. Many items that are alike make long lists, in which a query stops there
_SCORES_AT_ONCE = 2**28


class DenseIndex:
    """Exact while there are few `items` or `queries`, and by inverted lists beyond."""

    def __init__(self, items: Floats, queries: int) -> None:
        items = items.astype(np.float32, copy=False)
        faiss, width, lists = _faiss(), items.shape[1], int(2 * np.sqrt(len(items)))
        index = faiss.IndexFlatIP(width)
        # Building an approximate index costs about as much as a few exact queries for each of its lists.
        if queries * len(items) > EXACT_UP_TO and queries > 8 * lists:
            index = faiss.IndexIVFFlat(index, width, lists, faiss.METRIC_INNER_PRODUCT)
            index.cp.niter, index.cp.max_points_per_centroid, index.cp.min_points_per_centroid = 4, 40, 1
            index.nprobe = max(LEAST_PROBES, round(PROBED_SHARE * lists))
            index.max_codes = CROWDED * index.nprobe * len(items) // lists
            index.train(items)
        index.add(items)
        self._index = index

    def search(self, queries: Floats, count: int) -> Ids:
        """For each query, the rows of its `count` nearest items, or -1 for those that are not near at all."""
        _faiss()
        similarity, found = self._index.search(queries, count)
        return np.where(similarity > 0, found, -1)


class TorchIndex:
    """Exact search on a torch device, since the FAISS wheel has none for GPUs."""

    def __init__(self, items: Floats, device: str) -> None:
        import torch

        self._items = torch.as_tensor(items, dtype=torch.float32, device=device)

    def search(self, queries: Floats, count: int) -> Ids:
        found, step = np.full((len(queries), count), -1), max(1, _SCORES_AT_ONCE // len(self._items))
        for start in range(0, len(queries), step):
            scores = self._items.new_tensor(queries[start : start + step]) @ self._items.T
            similarity, rows = scores.topk(min(count, len(self._items)))
            found[start : start + step, : rows.shape[1]] = rows.where(similarity > 0, -1).numpy(force=True)
        return found


def _faiss() -> Any:
    """The library, kept to the calling thread."""
    import faiss

    faiss.omp_set_num_threads(1)
    return faiss
