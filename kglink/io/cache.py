"""A stored graph: Parquet that every release can read, and beside it a cache that only one release trusts.

Any file of the cache may be missing or cut short, and the folder may be read-only. That costs time and nothing else.
"""

import hashlib
import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, fields
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

import kglink
from kglink.core.cache import Cacheable, Part
from kglink.core.errors import OutputError
from kglink.core.execution import current
from kglink.core.graph import Graph
from kglink.core.vocabulary import ONTOLOGIES
from kglink.io import digests, mapped, shelf
from kglink.io.write.atomic import replace_files

VARIANTS = 3  # of the records that one step makes. Each has a cache of its own, so they are large
CACHE, _SUFFIX = "cache", ".part"
_LIBRARIES = ("polars", "numpy", "scipy", "anyascii", "ftfy")


@dataclass(frozen=True)
class FolderCache:
    root: Path  # nothing is written once this is gone
    folder: Path

    @classmethod
    def within(cls, root: Path) -> "FolderCache":
        return cls(root, root / CACHE / release())

    def recall(self, build: Callable[..., Part], owner: Any, *arguments: object) -> Part:
        step = build.__qualname__.strip("_")
        own = self.folder / f"{step}-{digests.of_values(build.__module__, *map(_key, arguments))[:16]}"
        file = own.with_name(own.name + _SUFFIX)
        try:
            part: Any = mapped.load(file, partial(_held, owner))
        except (*shelf.UNREADABLE, AttributeError, ImportError):
            part = current().run(build, owner, *arguments)
            with suppress(OSError, OutputError, TypeError):
                for folder in reversed([f for f in file.parents if self.root in f.parents]):
                    folder.mkdir(exist_ok=True)
                file.unlink(missing_ok=True)  # a symbolic link would be written through
                replace_files({file: partial(mapped.dump, part, _shared(owner))})
        if isinstance(part, Cacheable) and part is not owner:
            self._keep_latest(step, own)
            part = part.with_cache(FolderCache(self.root, own))
        return part  # type: ignore[no-any-return]

    def _keep_latest(self, step: str, used: Path) -> None:
        with suppress(OSError):
            used.mkdir(exist_ok=True)
            os.utime(used)
            variants = [folder for folder in self.folder.glob(f"{step}-*") if folder.is_dir()]
            for old in sorted(variants, key=lambda folder: folder.stat().st_mtime)[:-VARIANTS]:
                old.with_name(old.name + _SUFFIX).unlink(missing_ok=True)
                shutil.rmtree(old)

    def tidy(self) -> None:
        """Remove the caches of other releases, and what killed jobs were writing."""
        for draft in self.folder.rglob(".kglink-*"):
            with suppress(OSError):
                draft.unlink()
        shelf.keep_only(self.folder.parent, {self.folder.name})


def open_graph(folder: Path) -> Graph:
    """The graph that `shelf` keeps there, with its cache. Raises one of `shelf.UNREADABLE`."""
    graph: Graph = FolderCache.within(folder).recall(_graph, folder)
    return graph


def _graph(folder: Path) -> Any:
    return shelf.load(folder, "graph")


def _shared(owner: object) -> dict[str, object]:
    """A part need not store again what its owner holds."""
    if not isinstance(owner, Cacheable):
        return {}
    held = {field.name: vars(owner).get(field.name) for field in fields(owner)}  # type: ignore[arg-type]
    return {"": owner} | {name: value for name, value in held.items() if isinstance(value, pl.DataFrame | pl.Series)}


def _held(owner: object, name: str) -> object:
    """What `_shared` gave under that name."""
    if name and not isinstance(getattr(owner, name), pl.DataFrame | pl.Series):
        raise TypeError(f"{name} is not data.")
    return getattr(owner, name) if name else owner


def _key(argument: object) -> str:
    if isinstance(argument, np.ndarray):
        return hashlib.sha256(argument.tobytes()).hexdigest()
    return (
        digests.of_frames(pl.DataFrame(argument)) if isinstance(argument, pl.DataFrame | pl.Series) else repr(argument)
    )


@cache
def release() -> str:
    """A digest of all that a cached part could depend on, so that no change needs anyone to count up a version."""
    homes = Path(kglink.__file__).parent, ONTOLOGIES
    files = sorted(file for home in homes for end in ("py", "npz", "ttl", "txt") for file in home.rglob(f"*.{end}"))
    code = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()
    hashing = pl.DataFrame({"text": ["a", "a longer text"], "number": [1, 2]}).hash_rows().to_list()  # may vary by CPU
    return digests.of_values(code, hashing, sys.byteorder, *map(version, _LIBRARIES))[:16]
