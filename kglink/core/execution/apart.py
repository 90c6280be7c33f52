"""On macOS, FAISS and torch each bring an OpenMP, and two of those crash a process. So there FAISS gets its own."""

import os
import pickle
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import count
from typing import Any, TypeVar, cast

Result = TypeVar("Result")

IS_NEEDED = sys.platform == "darwin"
_turn, _keys = threading.Lock(), count()
_dropped: list[int] = []  # the keys of objects that are no longer used
_kept: dict[int, Any] = {}  # in the other process


def run_apart(work: Callable[..., Result], *arguments: object) -> Result:
    """`work` must be importable, and must not load torch."""
    if not IS_NEEDED:
        return work(*arguments)
    with _turn:
        helper = _helper()
        try:
            pickle.dump(([_dropped.pop() for _ in range(len(_dropped))], work, arguments), helper.stdin)
            helper.stdin.flush()
            result = pickle.load(helper.stdout)
        except BaseException:  # after Ctrl-C, its answer would be taken for the next one
            helper.kill()
            _helper.cache_clear()
            raise
    if isinstance(result, Exception):
        raise result
    return cast(Result, result)


def keep_apart(build: Callable[..., Result], *parts: object) -> Result:
    """What `build` makes, or a stand-in whose methods run in the other process."""
    return cast(Result, _StandIn(build, *parts)) if IS_NEEDED else build(*parts)


class _StandIn:
    def __init__(self, build: Callable[..., object], *parts: object) -> None:
        self._key = next(_keys)
        run_apart(_keep, self._key, build, *parts)
        weakref.finalize(self, _dropped.append, self._key)

    def __getattr__(self, method: str) -> Callable[..., Any]:
        return lambda *arguments: run_apart(_call, self._key, method, *arguments)


@cache
def _helper() -> Any:
    """Not by `multiprocessing`, which would import the user's script again, and torch with it."""
    command = [sys.executable, "-P", "-c", f"from {__name__} import _serve; _serve()"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


def _keep(key: int, build: Callable[..., object], *parts: object) -> None:
    _kept[key] = build(*parts)


def _call(key: int, method: str, *arguments: object) -> Any:
    return getattr(_kept[key], method)(*arguments)


def _serve() -> None:
    """It ends when its input does, however the first process ends."""
    with suppress(EOFError, BrokenPipeError, KeyboardInterrupt):
        while True:
            dropped, work, arguments = pickle.load(sys.stdin.buffer)
            for key in dropped:
                _kept.pop(key, None)
            try:
                result = work(*arguments)
            except Exception as error:
                result = error
            pickle.dump(result, sys.stdout.buffer)
            sys.stdout.buffer.flush()
