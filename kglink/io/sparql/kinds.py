"""Telling stores from other inputs."""

import os
import re
import sys
from pathlib import Path
from typing import TypeGuard

import pyoxigraph as ox

INDEX_MANIFEST = "kglink-index.json"
_FIRST_FILES = r"CURRENT|IDENTITY|LOCK|LOG(\.old\.\d+)?|(MANIFEST|OPTIONS)-\d+(\.dbtmp)?|\d+\.(log|dbtmp)|lost\+found"


def is_store(data: object) -> bool:
    """Whether `data` is a URL, a `SPARQLWrapper`, a `pyoxigraph.Store` or the folder of one."""
    return is_url(data) or is_wrapper(data) or isinstance(data, ox.Store) or is_store_folder(data)


def is_url(data: object) -> bool:
    return isinstance(data, str) and "://" in data


def is_wrapper(data: object) -> bool:
    """SPARQLWrapper is no dependency: whoever has such an object has imported it."""
    module = sys.modules.get("SPARQLWrapper")
    return module is not None and isinstance(data, module.SPARQLWrapper)


def is_store_folder(data: object) -> bool:
    if not isinstance(data, str | os.PathLike):
        return False
    folder = as_path(data)
    return os.path.isfile(folder / "CURRENT") and any(folder.glob("MANIFEST-*"))  # noqa: PTH113  # never raises


def is_index(data: object) -> TypeGuard[str | os.PathLike[str]]:
    """Whether `data` is a folder that `kglink index` made."""
    return isinstance(data, str | os.PathLike) and os.path.isfile(as_path(data) / INDEX_MANIFEST)  # noqa: PTH113


def is_unfinished_store(folder: Path) -> bool:
    """Whether a folder holds nothing but what Oxigraph writes before any data. Opening it to write finishes it."""
    return folder.is_dir() and all(re.fullmatch(_FIRST_FILES, path.name) for path in folder.iterdir())


def as_path(name: str | os.PathLike[str]) -> Path:
    return Path(os.path.expanduser(name))  # noqa: PTH111  # Path's own raises on an unknown user
