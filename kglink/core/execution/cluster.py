"""The engine that runs on a Dask cluster. Data go through a folder that all machines see, and tasks only name it."""

import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from importlib import import_module
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from kglink.core.errors import ServerError, SettingsError
from kglink.core.execution.parcels import Parcel
from kglink.core.execution.parts import own_threads, slices
from kglink.core.execution.place import CORES, Engine, Part, Result, using
from kglink.core.execution.scratch import Scratch, machine_memory
from kglink.progress import Progress

try:
    import distributed
except ImportError:
    _ADVICE = 'In kglink\'s folder, run: pip install ".[dask]"'
    raise SettingsError(f"--engine dask needs the extra kglink[dask], which is not installed. {_ADVICE}") from None

PATIENCE = 60  # seconds to wait for the scheduler, or for a worker when there is none
PARTS_PER_TASK = 8  # at most. Dask spends some milliseconds on each task
OF_A_WORKER = 0.8  # of its memory. Beyond that, Dask pauses it
_MUST_AGREE = ("kglink", "numpy", "polars", "scipy")
_LOST = (distributed.KilledWorker, distributed.client.FutureCancelledError, OSError)


class Waybill(NamedTuple):
    """A parcel as it travels, with the names of its files."""

    outline: bytes
    buffers: tuple[tuple[str, int, int], ...]

    @classmethod
    def of(cls, parcel: Parcel) -> "Waybill":
        return cls(
            parcel.outline, tuple((Path(file.path or "").name, start, size) for file, start, size in parcel.buffers)
        )

    def parcel(self, scratch: Scratch) -> Parcel:
        files = {name: scratch.opened(name) for name in {name for name, _, _ in self.buffers}}
        return Parcel(self.outline, [(files[name], start, size) for name, start, size in self.buffers])


@dataclass(frozen=True, kw_only=True)
class Cluster(Engine):
    """No worker owns any data, so the scheduler can give a dead worker's tasks to another."""

    scratch: Scratch
    client: Any

    def run(self, work: Callable[..., Result], *arguments: object) -> Result:
        job = Parcel.of((work, arguments), self.scratch)
        result: Result = self._answer(_name(work), _step, Waybill.of(job)).unpacked(arguments)
        return result

    def keep_faiss(self, build: Callable[..., Result], *parts: object) -> Any:
        job = Parcel.of((build, parts), self.scratch)
        return _Unopened(self._answer(_name(build), _step, Waybill.of(job)), self.scratch)

    def stream(self, work: Callable[[Part], Result], parts: Sequence[Part]) -> Iterator[Result]:
        job, name = Parcel.of(work, self.scratch), _name(work)

        def partition(some: slice) -> Any:
            return self._answer(name, _partition, Waybill.of(job), parts[some]).unpacked()

        size = min(-(-len(parts) // self.threads), PARTS_PER_TASK)
        return chain.from_iterable(self._in_order(partition, slices(len(parts), size)))

    def _answer(self, name: str, task: Callable[..., Waybill], *arguments: object) -> Parcel:
        # Wrapped, or Dask would look through the arguments for tasks of its own.
        future = self.client.submit(partial(task, self.scratch, self.device, *arguments), key=f"{name}-{uuid4().hex}")
        while True:
            try:
                return Waybill(*future.result(PATIENCE)).parcel(self.scratch)
            except distributed.TimeoutError:
                if not self.client.nthreads():
                    raise ServerError("The Dask cluster has lost all its workers. Start some, and run again.") from None
            except _LOST as error:
                raise ServerError(f"The Dask cluster gave up: {error} Check its workers' memory and logs.") from None


@dataclass(frozen=True)
class _Unopened:
    """It turns into its contents on a worker, so that this process need not load their library."""

    parcel: Parcel
    scratch: Scratch

    def __reduce__(self) -> tuple[Any, ...]:
        return _contents, (Waybill.of(self.parcel), replace(self.scratch, owns_files=False))


def _contents(waybill: Waybill, scratch: Scratch) -> Any:
    return waybill.parcel(scratch).unpacked()


_work_of = lru_cache(4)(_contents)  # the next task is mostly more of the same, and then its pages are mapped already


def _forget() -> None:
    _work_of.cache_clear()


def _name(work: Callable[..., object]) -> str:
    """For Dask's dashboard."""
    return getattr(work, "__qualname__", "work").partition(".<locals>")[0].strip("_")


@contextmanager
def _on_a_worker(shared: Scratch, device: str) -> Iterator[Scratch]:
    """What only this task needs goes to the worker's own folder."""
    worker = distributed.get_worker()
    budget = int(OF_A_WORKER * (worker.memory_manager.memory_limit or machine_memory()))
    with using(Engine(1, device, Scratch(budget, Path(worker.local_directory)))):
        yield replace(shared, budget=budget, owns_files=False)


def _step(shared: Scratch, device: str, job: Waybill) -> Waybill:
    with _on_a_worker(shared, device) as scratch:
        work, arguments = _contents(job, scratch)
        return Waybill.of(Parcel.of(work(*arguments), scratch, arguments))


def _partition(shared: Scratch, device: str, job: Waybill, parts: Sequence[object]) -> Waybill:
    with _on_a_worker(shared, device) as scratch, using(Engine(1, device)):
        return Waybill.of(Parcel.of(list(map(_work_of(job, scratch), parts)), scratch))


@contextmanager
def connected(address: str, local: Engine, progress: Progress) -> Iterator[Engine]:
    assert local.scratch
    try:
        client = distributed.Client(address, timeout=PATIENCE / 6, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ServerError(f"Cannot reach a Dask scheduler at {address}: {error}. Check that it runs there.") from None
    with client, local.scratch.shared() as scratch:
        _check_workers(client, address)
        if not all(client.run(_can_use, scratch.folder).values()):
            advice = "Give --scratch a folder that has the same path on all the machines."
            progress.note(f"Not all Dask workers can use {scratch.folder}, so this machine works alone. {advice}")
            yield local
            return
        client.run(_keep_blas_to_one_thread)
        try:
            # Twice the workers' threads, so that none waits for its next task.
            yield Cluster(max(CORES, 2 * sum(client.nthreads().values())), local.device, scratch=scratch, client=client)
        finally:
            with suppress(OSError):
                client.run(_forget, on_error="ignore")


def _can_use(folder: Path) -> bool:
    """A file that a worker makes is private, so all must be one user."""
    try:
        with tempfile.TemporaryFile(dir=folder):
            return True
    except OSError:
        return False


def _keep_blas_to_one_thread() -> None:
    """As Dask's nanny does. More threads round differently, and over the rounds that would change some links."""
    import_module("scipy.linalg")  # it brings a BLAS of its own, and only one that is loaded can be limited
    own_threads()


def _check_workers(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise ServerError(f"The Dask scheduler at {address} has no worker. Start one: dask worker {address}") from None
    for package in _MUST_AGREE:
        for worker, found in client.run(version, package, on_error="return").items():
            if found != version(package):
                theirs = found if isinstance(found, str) else "none"
                raise ServerError(f"The worker {worker} has {package} {theirs}. Install {version(package)} there too.")
