"""Runs work in parts, which bounds its memory and uses every core."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from kglink.core.execution.place import current

Part = TypeVar("Part")
Result = TypeVar("Result")
Other = TypeVar("Other")

CHUNK = 16_384


def each(work: Callable[[Part], Result], parts: Iterable[Part], *, worth_threads: bool = True) -> list[Result]:
    """Threads suffice: NumPy, SciPy, polars, FAISS and rapidfuzz release the GIL."""
    if not worth_threads:
        return list(map(work, parts))
    pool = ThreadPoolExecutor(current().threads)
    try:
        return [job.result() for job in [pool.submit(copy_context().run, work, part) for part in parts]]
    finally:
        pool.shutdown(cancel_futures=True)  # after an error or Ctrl-C, the rest need not run


def both(first: Callable[[], Result], second: Callable[[], Other]) -> tuple[Result, Other]:
    """Two jobs at once."""
    with ThreadPoolExecutor(1) as pool:
        later = pool.submit(copy_context().run, second)
        return first(), later.result()


def in_chunks(work: Callable[[slice], NDArray[Any]], rows: int, chunk: int = CHUNK) -> NDArray[Any]:
    """Stack `work` over slices of `rows` rows."""
    if rows <= chunk:
        return work(slice(0, rows))
    sample = work(slice(0, 1))
    whole = np.empty((rows, *sample.shape[1:]), sample.dtype)
    parts = (slice(start, min(start + chunk, rows)) for start in range(0, rows, chunk))
    each(lambda part: whole.__setitem__(part, work(part)), parts)
    return whole


def own_threads() -> threadpool_limits:
    """A context in which BLAS keeps to the calling thread. Its own threads spin, which stalls a busy machine."""
    return threadpool_limits(1, "blas")
