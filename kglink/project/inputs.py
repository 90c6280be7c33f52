"""The inputs of runs, each kept once under the digest of its content."""

from contextlib import suppress
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

from kglink.core.graph import Graph
from kglink.core.settings import EngineSettings, ReadOptions, ServerSettings
from kglink.io.read import read_graph
from kglink.progress import Progress
from kglink.project import digests, shelf
from kglink.project.errors import ProjectError

FOLDER = "graphs"


@dataclass(frozen=True)
class Input:
    name: str  # never holds a secret
    digest: str  # of the graph
    files: str | None  # a digest of the files that it was read from and of the way they were read
    is_table: bool

    def graph(self, project: Path) -> Graph:
        graph: Graph = shelf.load(project / FOLDER / self.digest, "graph")
        return replace(graph, name=self.name)


def read_input(
    project: Path, data: object, options: ReadOptions, earlier: list[Input], progress: Progress
) -> tuple[Input, Graph]:
    """Files with the same bytes as one of the `earlier` inputs are not parsed again."""
    files = _files_digest(data, options)
    for old in earlier:
        if files is not None and old.files == files:
            with suppress(ProjectError):
                found = replace(old, name=str(data))
                return found, found.graph(project)
    graph = read_graph(data, options, progress)
    if files != _files_digest(data, options):  # they changed meanwhile
        files = None
    found = Input(graph.name, digests.of_graph(graph), files, graph.is_table)
    try:
        found.graph(project)
    except ProjectError:  # new, or damaged
        progress.step(f"Keeping the {options.side}")
        shelf.save(project / FOLDER / found.digest, {"graph": replace(graph, name="")})
    return found, graph


def _files_digest(data: object, options: ReadOptions) -> str | None:
    files = [digests.of_files(place) for place in (data, options.context) if place is not None]
    way = options.model_dump(exclude={*ServerSettings.model_fields, *EngineSettings.model_fields, "context"})
    return None if None in files else digests.of_values(files, way, version("kglink"))
