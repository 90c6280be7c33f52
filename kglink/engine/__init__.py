"""Runs per-pair work in chunks, which bounds its memory and uses every core."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CHUNK = 16_384


def in_chunks(work: Callable[[slice], NDArray[Any]], rows: int, chunk: int = CHUNK) -> NDArray[Any]:
    """Stack `work` over slices of `rows` rows. Threads suffice: NumPy, SciPy and rapidfuzz release the GIL."""
    if rows <= chunk:
        return work(slice(0, rows))
    with ThreadPoolExecutor(CORES) as pool:
        return np.concatenate(list(pool.map(work, (slice(start, start + chunk) for start in range(0, rows, chunk)))))
