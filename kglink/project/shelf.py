"""The values that a project keeps on disk."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from kglink.io import shelf
from kglink.io.shelf import keep_only, save
from kglink.project.errors import ProjectError

__all__ = ["explained", "keep_only", "load", "save"]


def load(folder: Path, name: str) -> Any:
    with explained(folder):
        return shelf.load(folder, name)


@contextmanager
def explained(folder: Path) -> Iterator[None]:
    try:
        yield
    except shelf.UNREADABLE as error:
        raise ProjectError(f"Cannot read {folder}: {error}. Link again, or restore it from a backup.") from None
