"""The inputs of runs, each kept once under the digest of its content."""

from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from kglink.core.bases import tag_for
from kglink.core.graph import Graph
from kglink.core.settings import EngineSettings, ReadOptions, ServerSettings
from kglink.io.read import read_graph
from kglink.progress import Progress
from kglink.project import digests, shelf
from kglink.project.errors import ProjectError

FOLDER = "graphs"
_READERS = 2  # counted up when the same bytes give another graph than before


@dataclass(frozen=True)
class Input:
    name: str  # never holds a secret
    digest: str  # of the graph
    files: str | None  # a digest of the files that it was read from and of the way they were read
    is_table: bool
    tag: str = ""  # as in `Graph`

    def graph(self, project: Path) -> Graph:
        graph: Graph = shelf.load(project / FOLDER / self.digest, "graph")
        return replace(graph, name=self.name, tag=self.tag)


def read_input(
    project: Path, data: object, options: ReadOptions, kept: list[Input], in_place: list[Input], progress: Progress
) -> tuple[Input, Graph]:
    """Files with the same bytes as one of the `kept` inputs are not parsed again.

    A table has the tag of the first one that was `in_place` of it, so that its rows keep their IRIs.
    """
    found, graph = _read(project, data, options, kept, progress)
    if found.is_table:
        found = replace(found, tag=next((old.tag for old in in_place if old.is_table), tag_for(found.digest)))
    return found, replace(graph, tag=found.tag)


def _read(
    project: Path, data: object, options: ReadOptions, kept: list[Input], progress: Progress
) -> tuple[Input, Graph]:
    files = _files_digest(data, options)
    for old in kept:
        if files is not None and old.files == files:
            with suppress(ProjectError):
                found = replace(old, name=str(data))
                return found, found.graph(project)
    graph = read_graph(data, options, progress)
    if files != _files_digest(data, options):  # they changed meanwhile
        files = None
    found = Input(graph.name, digests.of_graph(graph), files, graph.is_table)
    with suppress(ProjectError):  # new, or damaged
        if found.graph(project).prefixes == graph.prefixes:  # which are no part of the digest
            return found, graph
    progress.step(f"Keeping the {options.side}")
    shelf.save(project / FOLDER / found.digest, {"graph": replace(graph, name="", tag="")})
    return found, graph


def _files_digest(data: object, options: ReadOptions) -> str | None:
    files = [digests.of_files(place) for place in (data, options.context) if place is not None]
    way = options.model_dump(exclude={*ServerSettings.model_fields, *EngineSettings.model_fields, "context"})
    return None if None in files else digests.of_values(files, way, version("kglink"), _READERS)
