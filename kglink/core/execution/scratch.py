"""Files that stand in for memory. They are mapped, so that the system can drop their pages and read them again."""

import ctypes
import mmap
import os
import shutil
import sys
import tempfile
import threading
import time
import weakref
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
import psutil

from kglink.core.errors import OutputError

# Shares of the budget: from which large values go to files, and from which their pages are dropped.
# What lies above each is left for the step that is under way.
HELD, RESIDENT = 0.3, 0.6
_GLANCE = 0.01  # seconds between two looks at the memory
_ALIGNMENT = 64
_JOB, _LOCK = "kglink-scratch-", "kglink-running.lock"
_FOR_LARGE_FILES = Path("/var/tmp")
_OPEN_FILES = 10_240  # each mapping holds one, and macOS allows no more


class Mapping(mmap.mmap):
    """A whole file. It has a `path` if other machines can open it too."""

    path: Path | None
    address: int
    is_owned: bool


_mappings: "weakref.WeakValueDictionary[int, Mapping]" = weakref.WeakValueDictionary()
_turn = threading.RLock()
_watched_budget = 0  # or 0 while nothing is mapped


@dataclass(frozen=True)
class Scratch:
    budget: int  # bytes for the whole process
    folder: Path | None = None  # or else the system's folder for temporary files
    is_shared: bool = False  # with other machines, which need names for the files. The others vanish with the process
    owns_files: bool = True  # and deletes each named one when it no longer uses it

    @property
    def is_needed(self) -> bool:
        """Once anything is in a file, the job is a large one, and its memory is better spent on the work."""
        return self.is_shared or bool(_mappings) or _resident() > HELD * self.budget

    def new_file(self) -> "ScratchFile":
        return ScratchFile(self)

    @contextmanager
    def shared(self) -> Iterator["Scratch"]:
        """A private folder for one job. What is mapped stays readable after it is gone."""
        from filelock import FileLock

        for lock in Path(self.folder or tempfile.gettempdir()).glob(f"{_JOB}*/{_LOCK}"):
            with suppress(OSError), FileLock(lock, blocking=False):  # a job that was killed no longer holds it
                shutil.rmtree(lock.parent)
        with _reporting(self.folder):
            place = tempfile.TemporaryDirectory(prefix=_JOB, dir=self.folder, ignore_cleanup_errors=True)
        with place as folder, FileLock(Path(folder, _LOCK)):
            yield replace(self, folder=Path(folder).absolute(), is_shared=True)

    def opened(self, name: str) -> Mapping:
        """A file of the shared folder."""
        path = Path(self.folder or "", name)
        with _turn:
            for known in _mappings.values():
                if (known.path, known.is_owned) == (path, self.owns_files):
                    return known
            with path.open("r+b") as stream:
                return self.mapped(stream, path)

    def mapped(self, stream: IO[bytes], path: Path | None) -> Mapping:
        global _watched_budget
        mapping = Mapping(stream.fileno(), 0)
        mapping.path, mapping.address, mapping.is_owned = path, _address(mapping), self.owns_files
        if path and self.owns_files:
            weakref.finalize(mapping, _remove, path)
        with _turn:
            _mappings[mapping.address] = mapping
            if not _watched_budget:
                _allow_many_files()
                threading.Thread(target=_watch, name="kglink-memory", daemon=True).start()
            _watched_budget = self.budget
        return mapping


class ScratchFile:
    """It is written and then mapped. To fill a mapping would be slower, and a full disk would crash the process."""

    def __init__(self, scratch: Scratch) -> None:
        self._scratch, self._path = scratch, None
        with _reporting(self._scratch.folder):
            if scratch.is_shared:
                handle, name = tempfile.mkstemp(dir=scratch.folder)
                self._stream, self._path = os.fdopen(handle, "w+b"), Path(name)
            else:
                self._stream = tempfile.TemporaryFile(dir=scratch.folder)  # noqa: SIM115
        self._close = weakref.finalize(self, _close, self._stream)

    def write(self, data: Any, *, aligned: bool = False) -> int:
        """Gives where the data start."""
        with _reporting(self._scratch.folder):
            self._stream.write(bytes(-self._stream.tell() % _ALIGNMENT * aligned))
            start = self._stream.tell()
            self._stream.write(data)
        return start

    def mapped(self) -> Mapping:
        with _reporting(self._scratch.folder):
            self._stream.flush()
            mapping = self._scratch.mapped(self._stream, self._path)
        self._close()
        return mapping


@contextmanager
def _reporting(folder: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"Cannot keep working data in {folder or tempfile.gettempdir()}: {error.strerror}."
        raise OutputError(f"{problem} Give --scratch another folder, or give more --memory.") from None


def place_of(data: memoryview) -> tuple[Mapping, int] | None:
    """The mapping that holds these bytes, and where they start in it."""
    address = _address(data)
    with _turn:
        holders = (one for one in _mappings.values() if one.address <= address < one.address + len(one))
        return next(((one, address - one.address) for one in holders), None)


def usual_folder() -> Path | None:
    """Many systems keep /tmp in memory, and mean /var/tmp for large files."""
    return _FOR_LARGE_FILES if "TMPDIR" not in os.environ and os.access(_FOR_LARGE_FILES, os.W_OK) else None


def machine_memory() -> int:
    """In a container, the container's."""
    limits = [psutil.virtual_memory().total]
    for file in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", file).read_text()))
    return int(min(limits))


def _address(data: Any) -> int:
    return int(np.frombuffer(data, np.uint8).ctypes.data)


def _resident() -> int:
    return int(_process(os.getpid()).memory_info().rss)


_process = cache(psutil.Process)


def _remove(path: Path) -> None:
    with suppress(OSError):  # it goes with its folder
        path.unlink()


def _close(stream: IO[bytes]) -> None:
    with suppress(OSError):  # after a full disk, which has been reported
        stream.close()


def _watch() -> None:
    """The system would drop pages only when the whole machine is full. They stay in its cache while there is room."""
    global _watched_budget
    undroppable = 0
    while True:
        time.sleep(_GLANCE)
        with _turn:
            if not _mappings:
                _watched_budget = 0
                return
        resident = _resident()
        undroppable = min(undroppable, resident) - _watched_budget // 1000  # it may count pages that came right back
        if resident > max(RESIDENT * _watched_budget, undroppable + _watched_budget / 10):
            _drop_pages()
            undroppable = _resident()


def _drop_pages() -> None:
    if sys.platform != "win32":  # which trims a process by itself
        with _turn:
            for mapping in list(_mappings.values()):
                mapping.madvise(mmap.MADV_DONTNEED)
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):  # glibc holds on to what was freed
            trim(0)


def _allow_many_files() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        if 0 <= soft < _OPEN_FILES:
            resource.setrlimit(resource.RLIMIT_NOFILE, (_OPEN_FILES if hard < 0 else min(hard, _OPEN_FILES), hard))
