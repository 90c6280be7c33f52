"""The engine of the current run. Stages hand it their heavy work, and need not know where that runs or is kept."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass
from typing import Any, TypeVar

from kglink.core.execution.apart import keep_apart
from kglink.core.execution.scratch import Scratch

Part = TypeVar("Part")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Engine:
    """This machine."""

    threads: int = CORES  # how many parts to have under way at once
    device: str = "cpu"  # for torch
    scratch: Scratch | None = None  # or else everything stays in memory

    @property
    def spills(self) -> Scratch | None:
        """Where large values should go, if not into memory."""
        return self.scratch if self.scratch and self.scratch.is_needed else None

    def run(self, work: Callable[..., Result], *arguments: object) -> Result:
        """One heavy step, whose result is `kept`. It must change nothing, since it may run elsewhere."""
        return self.kept(work(*arguments), *arguments)

    def kept(self, value: Result, *known: object) -> Result:
        """The `value`, or a copy with its arrays in files. Parts of it that are `known` keep their identity."""
        if not (scratch := self.spills):
            return value
        from kglink.core.execution.parcels import Parcel

        copy: Result = Parcel.of(value, scratch, known).unpacked(known)
        return copy

    def for_workers(self, value: Result, *known: object) -> Result:
        """For what is mapped from files of its own already, which only this machine may see."""
        return self.kept(value, *known) if self.scratch and self.scratch.is_shared else value

    def keep_faiss(self, build: Callable[..., Result], *parts: object) -> Result:
        """Something that loads FAISS. Its methods may be called only from the work of a `stream`."""
        return keep_apart(build, *parts)

    def stream(self, work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
        """The results in order, with few waiting at a time. `work` too must change nothing."""
        if len(parts) == 1 or self.threads == 1:
            return map(work, parts)
        alone = Engine(1, self.device)

        def on_one_thread(part: Part) -> Result:
            with using(alone):
                return work(part)

        return self._in_order(on_one_thread, parts)

    def _in_order(self, work: Callable[[Any], Result], parts: Sequence[Any]) -> Iterator[Result]:
        """Threads suffice: NumPy, SciPy, polars, FAISS and rapidfuzz release the GIL."""
        pool = ThreadPoolExecutor(self.threads)
        waiting: deque[Future[Result]] = deque()
        try:
            for part in parts:
                waiting.append(pool.submit(copy_context().run, work, part))
                if len(waiting) > 2 * self.threads:
                    yield waiting.popleft().result()
            while waiting:
                yield waiting.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)  # after an error or Ctrl-C, the rest need not run


LOCAL = Engine()
_CHOSEN = ContextVar("engine", default=LOCAL)


def current() -> Engine:
    return _CHOSEN.get()


@contextmanager
def using(engine: Engine) -> Iterator[None]:
    token = _CHOSEN.set(engine)
    try:
        yield
    finally:
        _CHOSEN.reset(token)
