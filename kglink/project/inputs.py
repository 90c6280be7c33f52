"""The inputs of runs, each kept once under the digest of its content."""

import os
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from kglink.core.bases import tag_for
from kglink.core.errors import OutputError
from kglink.core.graph import Graph
from kglink.core.settings import EngineSettings, ReadOptions, ServerSettings
from kglink.io import digests
from kglink.io.cache import CACHE, FolderCache, open_graph
from kglink.io.shelf import UNREADABLE
from kglink.io.write.atomic import replace_files
from kglink.progress import Progress
from kglink.project import shelf
from kglink.project.errors import ProjectError

FOLDER = "graphs"
WORTH_CACHING = 200_000  # triples
_INDEX = "index.txt"
_READERS = 2  # counted up when the same bytes give another graph than before


@dataclass(frozen=True)
class Input:
    name: str  # never holds a secret
    digest: str  # of the graph
    files: str | None  # a digest of the files that it was read from and of the way they were read
    is_table: bool
    tag: str = ""  # as in `Graph`

    def graph(self, project: Path) -> Graph:
        """Through the cache of the index that it came from, while that is there, or else through any of its own."""
        folder = project / FOLDER / self.digest
        with suppress(*UNREADABLE):
            return open_graph(Path(os.fsdecode((folder / _INDEX).read_bytes()))).shown_as(name=self.name, tag=self.tag)
        with shelf.explained(folder):
            graph = open_graph(folder) if (folder / CACHE).is_dir() else shelf.load(folder, "graph")
        return graph.shown_as(name=self.name, tag=self.tag)


def read_input(
    project: Path,
    data: object,
    read: Callable[[], Graph],
    options: ReadOptions,
    kept: list[Input],
    in_place: list[Input],
    progress: Progress,
) -> tuple[Input, Graph]:
    """Files with the same bytes as one of the `kept` inputs are not parsed again.

    A table has the tag of the first one that was `in_place` of it, so that its rows keep their IRIs.
    """
    found, graph = _read(project, data, read, options, kept, progress)
    if found.is_table:
        found = replace(found, tag=next((old.tag for old in in_place if old.is_table), tag_for(found.digest)))
    folder = project / FOLDER / found.digest
    own = FolderCache.within(folder)
    with suppress(OSError, OutputError):  # which would only cost time
        if isinstance(graph.cache, FolderCache) and graph.cache != own:
            index = os.fsencode(graph.cache.root)
            replace_files({folder / _INDEX: lambda stream: stream.writelines([index])})
        if len(graph) >= WORTH_CACHING:
            own.folder.mkdir(parents=True, exist_ok=True)
            own.tidy()
            graph = graph if graph.cache else found.graph(project)
    return found, graph.shown_as(tag=found.tag)


def _read(
    project: Path, data: object, read: Callable[[], Graph], options: ReadOptions, kept: list[Input], progress: Progress
) -> tuple[Input, Graph]:
    files = _files_digest(data, options)
    for old in kept:
        if files is not None and old.files == files:
            with suppress(ProjectError):
                found = replace(old, name=str(data))
                return found, found.graph(project)
    graph = read()
    if files != _files_digest(data, options):  # they changed meanwhile
        files = None
    found = Input(graph.name, digests.of_graph(graph), files, graph.is_table)
    with suppress(ProjectError):  # new, or damaged
        if found.graph(project).prefixes == graph.prefixes:  # which are no part of the digest
            return found, graph
    progress.step(f"Keeping the {options.side}")
    folder = project / FOLDER / found.digest
    shutil.rmtree(folder / CACHE, ignore_errors=True)  # it may hold other prefixes
    (folder / _INDEX).unlink(missing_ok=True)
    shelf.save(folder, {"graph": replace(graph, name="", tag="")})
    return found, graph


def _files_digest(data: object, options: ReadOptions) -> str | None:
    files = [digests.of_files(place) for place in (data, options.context) if place is not None]
    way = options.model_dump(exclude={*ServerSettings.model_fields, *EngineSettings.model_fields, "context"})
    return None if None in files else digests.of_values(files, way, version("kglink"), _READERS)
