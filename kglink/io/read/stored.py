"""Opens the folder that `kglink index` makes."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel

from kglink.core.errors import InputError
from kglink.core.graph import Graph
from kglink.core.settings import ReadOptions
from kglink.io import shelf
from kglink.io.cache import FolderCache, open_graph
from kglink.io.sparql.kinds import INDEX_MANIFEST, as_path
from kglink.progress import SILENT, Progress

FORMAT = 1
# The options that chose what was read, with the ends of their flags.
FIXED = {"id_column": "id", "input_format": "format", "sheet": "sheet", "graphs": "graph", "where": "where"}


class DamagedIndex(InputError):
    """Making it again mends it."""


class Manifest(BaseModel):
    """The one file of an index that is ever replaced. Until it names a `version`, there is no index yet."""

    format: int = FORMAT
    version: str = ""  # the folder that holds the graph and its cache
    digest: str = ""  # of the graph
    read_from: str = ""
    made: str = ""
    options: dict[str, Any] = {}  # those of `ReadOptions` that were given
    has_stand_in_base: bool = False

    @classmethod
    def of(cls, folder: Path) -> Self:
        try:
            stored = json.loads((folder / INDEX_MANIFEST).read_bytes())
            if stored["format"] > FORMAT:
                problem = f"is an index of format {stored['format']}, and this release reads up to {FORMAT}"
                raise InputError(f"{folder} {problem}. Upgrade kglink.")
            return cls(**stored)
        except shelf.UNREADABLE as error:
            raise _damaged(folder, error) from None


def read_index(data: str | os.PathLike[str], options: ReadOptions, progress: Progress = SILENT) -> Graph:
    folder = Path(os.path.abspath(as_path(data)))  # noqa: PTH100
    with suppress(DamagedIndex):  # an update may take the version away between the manifest and the graph
        return _opened(folder, os.fspath(data), options, progress)
    return _opened(folder, os.fspath(data), options, SILENT)


def _opened(folder: Path, name: str, options: ReadOptions, progress: Progress) -> Graph:
    manifest = Manifest.of(folder)
    if not manifest.version.isalnum():
        raise InputError(f"{name} is an index that was never finished. Run `kglink index` again.")
    _check(manifest, name, options)
    if not FolderCache.within(folder / manifest.version).folder.is_dir():
        advice = f"so this run is slower. To make all of it at once: kglink index {name}"
        progress.note(f"{name} has no cache for this release of kglink, {advice}")
    try:
        return open_graph(folder / manifest.version).shown_as(name=name)
    except shelf.UNREADABLE as error:
        raise _damaged(folder, error) from None


def _check(manifest: Manifest, name: str, options: ReadOptions) -> None:
    for option, value in options.model_dump(mode="json", include=set(FIXED), exclude_defaults=True).items():
        if value != manifest.options.get(option):
            flag = f"--{options.side}-{FIXED[option]}"
            advice = f"Leave it out, or give --target-{FIXED[option]} to `kglink index`."
            raise InputError(f"{name} is an index, so {flag} cannot change what it holds. {advice}")
    if manifest.has_stand_in_base and (options.side == "source" or options.base):
        advice = "Make it again with --target-base."
        raise InputError(f"{name} was made from relative IRIs with no base, so it can only be a plain target. {advice}")


def _damaged(folder: Path, error: Exception) -> DamagedIndex:
    return DamagedIndex(f"Cannot read the index {folder}: {error}. Make it again with `kglink index`.")
