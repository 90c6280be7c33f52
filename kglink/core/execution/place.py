"""The engine of the current run. Stages hand it functions of plain shards, and need not know where those run."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from kglink.core.errors import SettingsError
from kglink.core.execution.apart import keep_apart
from kglink.core.settings import EngineSettings

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Engine:
    """This machine."""

    threads: int = CORES  # how many shards to have under way at once
    device: str = "cpu"  # for torch

    def run(self, work: Callable[Arguments, Result], *shard: Arguments.args, **options: Arguments.kwargs) -> Result:
        """`work` must be importable, and depend on nothing but its arguments."""
        return work(*shard, **options)

    def keep(self, build: Callable[Arguments, Result], *parts: Arguments.args, **options: Arguments.kwargs) -> Result:
        """Something that many shards need, built where they run. It is good only as an argument of `run`."""
        return build(*parts, **options)

    def keep_faiss(self, build: Callable[..., Result], *parts: object) -> Result:
        """`keep`, for something that loads FAISS."""
        return keep_apart(build, *parts)


_LOCAL = Engine()
_current = ContextVar("engine", default=_LOCAL)
current: Callable[[], Engine] = _current.get


@contextmanager
def running(settings: EngineSettings) -> Iterator[None]:
    """Run what is inside on the engine and device that `settings` ask for."""
    if (settings.engine == "dask") != bool(settings.scheduler):
        raise SettingsError("Give both --engine dask and --scheduler ADDRESS, or neither.")
    with ExitStack() as stack:
        engine = Engine(device=_device(settings.device))
        if settings.scheduler:
            from kglink.core.execution.cluster import connected

            engine = stack.enter_context(connected(settings.scheduler, engine.device))
        stack.callback(_current.reset, _current.set(engine))
        yield


def _device(wanted: str) -> str:
    if wanted == "cpu":
        return wanted
    import torch

    if wanted == "cuda" and not torch.cuda.is_available():
        raise SettingsError("--device cuda, but torch finds no CUDA device. Give --device cpu or --device auto.")
    return "cuda" if torch.cuda.is_available() else "cpu"
