"""Chooses the engine and the device that the settings ask for."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from pydantic import ByteSize, TypeAdapter, ValidationError

from kglink.core.errors import SettingsError
from kglink.core.execution.place import LOCAL, Engine, current, using
from kglink.core.execution.scratch import Scratch, machine_memory, usual_folder
from kglink.core.settings import EngineSettings
from kglink.progress import SILENT, Progress

LEAST_MEMORY = 500_000_000  # the libraries take a good part of that
OF_THE_MACHINE = 0.25  # since machines are shared, and files that the system caches are nearly as fast


@contextmanager
def running(settings: EngineSettings, progress: Progress = SILENT) -> Iterator[None]:
    """Run what is inside on the engine and device that `settings` ask for, unless the whole job already does."""
    if (settings.engine == "dask") != bool(settings.scheduler):
        raise SettingsError("Give both --engine dask and --scheduler ADDRESS, or neither.")
    if settings.scratch and not settings.scratch.is_dir():
        raise SettingsError(
            f"--scratch {settings.scratch} is no folder. Create it, or in a project give --forget scratch."
        )
    with ExitStack() as stack:
        if current() is LOCAL:
            scratch = Scratch(_budget(settings.memory), settings.scratch or usual_folder())
            engine = Engine(device=_device(settings.device), scratch=scratch)
            if settings.scheduler:
                from kglink.core.execution.cluster import connected

                engine = stack.enter_context(connected(settings.scheduler, engine, progress))
            stack.enter_context(using(engine))
        yield


def _budget(memory: str | None) -> int:
    if memory is None:
        return max(int(OF_THE_MACHINE * machine_memory()), LEAST_MEMORY)
    try:
        budget = TypeAdapter(ByteSize).validate_python(memory)
    except ValidationError:
        budget = ByteSize(0)
    if budget < LEAST_MEMORY:
        raise SettingsError(f"--memory {memory} is no size of 500M or more. Give one such as 8G.")
    return budget


def _device(wanted: str) -> str:
    if wanted == "cpu":
        return wanted
    import torch

    if wanted == "cuda" and not torch.cuda.is_available():
        raise SettingsError("--device cuda, but torch finds no CUDA device. Give --device cpu or --device auto.")
    return "cuda" if torch.cuda.is_available() else "cpu"
