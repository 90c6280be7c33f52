"""The engine of the current run. Stages hand it functions of plain shards, and need not know where those run."""

import os
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from typing import ParamSpec, TypeVar

from kglink.core.execution.apart import keep_apart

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
CHOSEN = ContextVar("engine", default=_LOCAL)
current: Callable[[], Engine] = CHOSEN.get
