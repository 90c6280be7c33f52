"""Runs work in parts, which bounds its memory and uses every core."""

import os
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Part = TypeVar("Part")
Result = TypeVar("Result")
Other = TypeVar("Other")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
CHUNK = 16_384


def each(work: Callable[[Part], Result], parts: Iterable[Part], *, worth_threads: bool = True) -> list[Result]:
    """Threads suffice: NumPy, SciPy, polars, FAISS and rapidfuzz release the GIL."""
    if not worth_threads:
        return list(map(work, parts))
    with ThreadPoolExecutor(CORES) as pool:
        return list(pool.map(work, parts))


def both(first: Callable[[], Result], second: Callable[[], Other]) -> tuple[Result, Other]:
    """Two jobs at once."""
    with ThreadPoolExecutor(1) as pool:
        later = pool.submit(second)
        return first(), later.result()


def chunks(rows: int, chunk: int = CHUNK) -> list[slice]:
    return [slice(start, min(start + chunk, rows)) for start in range(0, max(rows, 1), chunk)]


def in_chunks(work: Callable[[slice], NDArray[Any]], rows: int, chunk: int = CHUNK) -> NDArray[Any]:
    """Stack `work` over slices of `rows` rows."""
    if rows <= chunk:
        return work(slice(0, rows))
    sample = work(slice(0, 1))
    whole = np.empty((rows, *sample.shape[1:]), sample.dtype)
    each(lambda part: whole.__setitem__(part, work(part)), chunks(rows, chunk))
    return whole


def own_threads() -> threadpool_limits:
    """A context in which BLAS keeps to the calling thread. Its own threads spin, which stalls a busy machine."""
    return threadpool_limits(1, "blas")
