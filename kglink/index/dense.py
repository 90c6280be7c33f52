"""Nearest neighbours by cosine, with FAISS or on a GPU."""

from threading import Lock
from typing import Any

import numpy as np

from kglink.core.arrays import Floats, Ids

EXACT_UP_TO = 40_000_000  # queries times items
LEAST_PROBES = 8
PROBED_SHARE = 0.025  # of the lists
CROWDED = 3  # times the average. Many items that are alike make long lists, in which a query stops there
NUMBERS_AT_ONCE = 2**28  # on a torch device
_one_search = Lock()  # at a time, since each counts on the free memory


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
    """Exact search on a torch device, since the FAISS wheel has none for GPUs. The items go there a block at a time."""

    def __init__(self, items: Floats, device: str) -> None:
        self._items, self._device = items, device

    def search(self, queries: Floats, count: int) -> Ids:
        import torch

        with _one_search:
            asking = torch.as_tensor(queries, device=self._device).float()
            step = max(1, self._room() // (len(queries) + queries.shape[1]))
            similarity = asking.new_zeros((len(queries), count))
            found = torch.full_like(similarity, -1, dtype=torch.int64)
            for start in range(0, len(self._items), step):
                block = torch.as_tensor(self._items[start : start + step], device=self._device).float()
                best, rows = (asking @ block.T).topk(min(count, len(block)))
                similarity, kept = torch.cat([similarity, best], 1).topk(count)
                found = torch.cat([found, rows + start], 1).gather(1, kept)
            return found.where(similarity > 0, -1).numpy(force=True)

    def _room(self) -> int:
        """How many numbers a block and its scores may hold: half of what the card has free, or torch holds unused."""
        if self._device == "cpu":
            return NUMBERS_AT_ONCE
        from torch import cuda

        free = cuda.mem_get_info()[0] + cuda.memory_reserved() - cuda.memory_allocated()
        return min(NUMBERS_AT_ONCE, free // 2 // np.float32().itemsize)


def _faiss() -> Any:
    """The library, kept to the calling thread."""
    import faiss

    faiss.omp_set_num_threads(1)
    return faiss
