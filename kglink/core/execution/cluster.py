"""The engine that sends shards to a Dask cluster."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from kglink.core.errors import ServerError, SettingsError
from kglink.core.execution.parts import own_threads
from kglink.core.execution.place import CORES, Engine

try:
    import distributed
except ImportError:
    _ADVICE = 'In kglink\'s folder, run: pip install ".[dask]"'
    raise SettingsError(f"--engine dask needs the extra kglink[dask], which is not installed. {_ADVICE}") from None

PATIENCE = 60  # seconds to wait for the scheduler, or for a worker when there is none
_MUST_AGREE = ("kglink", "numpy", "polars", "scipy")
_LOST = (distributed.KilledWorker, distributed.client.FutureCancelledError, OSError)


@dataclass(frozen=True)
class Cluster(Engine):
    """Each task carries its own shard, so the scheduler can give a dead worker's tasks to another."""

    client: Any = None

    def run(self, work: Callable[..., Any], *shard: Any, **options: Any) -> Any:
        task = self.keep(work, *shard, **options)
        while True:
            try:
                return task.result(PATIENCE)
            except distributed.TimeoutError:
                if not self.client.nthreads():
                    raise ServerError("The Dask cluster has lost all its workers. Start some, and run again.") from None
            except _LOST as error:
                raise ServerError(f"The Dask cluster gave up: {error} Check its workers' memory and logs.") from None

    def keep(self, build: Callable[..., Any], *parts: Any, **options: Any) -> Any:
        return self.client.submit(build, *parts, pure=False, **options)

    def keep_faiss(self, build: Callable[..., Any], *parts: object) -> Any:
        return self.keep(build, *parts)


@contextmanager
def connected(address: str, device: str) -> Iterator[Cluster]:
    try:
        client = distributed.Client(address, timeout=PATIENCE / 6, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ServerError(f"Cannot reach a Dask scheduler at {address}: {error}. Check that it runs there.") from None
    # A shard is large by design, which Dask would warn of.
    with client, distributed.client.dask.config.set({"distributed.admin.large-graph-warning-threshold": "1TB"}):
        _check_workers(client, address)
        client.run(_keep_blas_to_one_thread)
        # Twice the workers' threads, so that one shard is cut and sent while another is worked on.
        yield Cluster(max(CORES, 2 * sum(client.nthreads().values())), device, client)


def _keep_blas_to_one_thread() -> None:
    """As Dask's nanny does. More threads round differently, and over the rounds that would change some links."""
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
