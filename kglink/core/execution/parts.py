"""Runs work in parts, which bounds its memory and uses every core."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits

from kglink.core.arrays import Features, Sparse, offsets
from kglink.core.execution.place import current
from kglink.core.execution.scratch import ScratchFile

Part = TypeVar("Part")
Result = TypeVar("Result")
Other = TypeVar("Other")

CHUNK = 16_384  # rows of a wide table
BATCH = 65_536  # rows of single columns


def each(work: Callable[[Part], Result], parts: Iterable[Part], *, worth_threads: bool = True) -> list[Result]:
    """Jobs of any kind, on this machine's threads."""
    if not worth_threads or current().threads == 1:
        return list(map(work, parts))
    pool = ThreadPoolExecutor(current().threads)
    try:
        return [job.result() for job in [pool.submit(copy_context().run, work, part) for part in parts]]
    finally:
        pool.shutdown(cancel_futures=True)  # after an error or Ctrl-C, the rest need not run


def both(first: Callable[[], Result], second: Callable[[], Other], *, at_once: bool = True) -> tuple[Result, Other]:
    if not at_once:
        return first(), second()
    with ThreadPoolExecutor(1) as pool:
        later = pool.submit(copy_context().run, second)
        return first(), later.result()


def has_room(size: int) -> bool:
    """Whether steps that each take so many bytes may run side by side. On a cluster they go to the workers."""
    scratch = current().scratch
    return scratch is None or scratch.is_shared or size * current().threads < scratch.budget / 2


def slices(rows: int, size: int) -> list[slice]:
    """One at least, and as even as can be."""
    size = -(-rows // -(-rows // size)) if rows else 1
    return [slice(start, min(start + size, rows)) for start in range(0, max(rows, 1), size)]


def in_chunks(work: Callable[[slice], NDArray[Any]], rows: int, chunk: int = CHUNK) -> NDArray[Any]:
    """Stack `work` over slices of `rows` rows."""
    if rows <= chunk:
        return work(slice(0, rows))
    pile = _Pile(rows)
    for part in current().stream(work, slices(rows, chunk)):
        pile.add(part)
    return pile.whole()


def in_batches(work: Callable[[slice], Features], rows: int) -> Features:
    """The same for several columns, which may not be changed afterwards. Those that are constant take no memory."""
    if rows <= BATCH:
        return work(slice(0, rows))
    columns: dict[str, _Column] = {}
    for part in current().stream(work, slices(rows, BATCH)):
        for name, values in part.items():
            columns.setdefault(name, _Column(rows)).add(values)
    return {name: column.whole() for name, column in columns.items()}


def in_runs(work: Callable[[slice], Sequence[NDArray[Any]]], rows: int) -> Sequence[NDArray[Any]]:
    """The same for arrays whose lengths `work` decides."""
    if rows <= BATCH:
        return work(slice(0, rows))
    piles: dict[int, _Pile] = defaultdict(_Pile)
    for part in current().stream(work, slices(rows, BATCH)):
        for number, values in enumerate(part):
            piles[number].add(values)
    return [piles.pop(number).whole() for number in list(piles)]


def in_rows(work: Callable[[slice], Sparse], rows: int) -> Sparse:
    """The same for the rows of a sparse matrix."""
    if rows <= BATCH:
        return work(slice(0, rows))

    def arrays(some: slice) -> list[NDArray[Any]]:
        part = work(some)
        return [part.data, part.indices, np.diff(part.indptr), np.array(part.shape[1:])]

    data, indices, sizes, widths = in_runs(arrays, rows)
    return csr_matrix((data, indices, offsets(sizes)), (rows, widths[0]))


class _Pile:
    """An array that comes in parts, in memory or in a scratch file. It may know how many `rows` it will have."""

    def __init__(self, rows: int | None = None) -> None:
        self._rows, self._filled = rows, 0
        self._parts: list[NDArray[Any]] = []
        self._file: ScratchFile | None = None

    def add(self, part: NDArray[Any]) -> None:
        if not self._parts:
            scratch = current().spills
            self._file = scratch.new_file() if scratch else None
            self._parts = [np.empty((0 if scratch else self._rows or 0, *part.shape[1:]), part.dtype)]
        if self._file:
            self._file.write(np.ascontiguousarray(part, self._parts[0].dtype).data)
        elif self._rows:
            self._parts[0][self._filled : self._filled + len(part)] = part
        else:
            self._parts.append(part)
        self._filled += len(part)

    def whole(self) -> NDArray[Any]:
        first = self._parts[0]
        if self._file and self._filled * np.prod(first.shape[1:]):
            return np.ndarray((self._filled, *first.shape[1:]), first.dtype, self._file.mapped())
        return first if self._rows else np.concatenate(self._parts)


class _Column(_Pile):
    """Many features are the same for all pairs of a run, such as those of places where there are none."""

    _constant: Any = None
    _run = 0  # of that value, at the start

    def add(self, part: NDArray[Any]) -> None:
        if not self._parts:
            self._constant = self._constant if self._run else part[0]
            if part[-1] == self._constant and (part == self._constant).all():
                self._run += len(part)
                return
            super().add(np.full(self._run, self._constant))
        super().add(part)

    def whole(self) -> NDArray[Any]:
        return super().whole() if self._parts else np.broadcast_to(self._constant, self._run)


def own_threads() -> threadpool_limits:
    """A context in which BLAS keeps to the calling thread. Its own threads spin, which stalls a busy machine."""
    return threadpool_limits(1, "blas")
