"""Chooses the engine and the device that the settings ask for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from kglink.core.errors import SettingsError
from kglink.core.execution.place import CHOSEN, Engine
from kglink.core.settings import EngineSettings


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
        stack.callback(CHOSEN.reset, CHOSEN.set(engine))
        yield


def _device(wanted: str) -> str:
    if wanted == "cpu":
        return wanted
    import torch

    if wanted == "cuda" and not torch.cuda.is_available():
        raise SettingsError("--device cuda, but torch finds no CUDA device. Give --device cpu or --device auto.")
    return "cuda" if torch.cuda.is_available() else "cpu"
