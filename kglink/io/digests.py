"""SHA-256 digests of content, by which a project or an index knows what has not changed."""

import glob
import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

import polars as pl

from kglink.core.cache import cached
from kglink.core.graph import Graph
from kglink.io.sparql.kinds import INDEX_MANIFEST, as_path, is_index, is_store


def of_values(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()


def of_frames(*frames: pl.DataFrame) -> str:
    digest = hashlib.sha256()
    for frame in frames:
        digest.update(repr((frame.columns, len(frame))).encode())
        for part in frame.iter_slices(200_000):
            digest.update(part.write_csv(include_header=False).encode())
    return digest.hexdigest()


@cached
def of_graph(graph: Graph) -> str:
    names = [part.to_frame("name") for part in (graph.nodes, graph.predicates, graph.focus) if part is not None]
    excerpt = [] if graph.excerpt is None else [graph.excerpt]
    content = of_frames(*names, graph.literals, graph.relations, graph.attributes, *excerpt)
    return of_values(graph.is_table, content, *sorted(graph.choices.items()))


def of_files(location: object) -> str | None:
    """Of the file, folder or glob `location`. None for anything else."""
    with suppress(OSError):  # the reader explains it
        if files := files_at(location):
            return of_values({name: _of_file(file) for name, file in files.items()})
    return None


def files_at(location: object) -> dict[str, Path]:
    """The files of a path or glob. None for anything else, such as a pipe, which can be read only once."""
    if not isinstance(location, str | os.PathLike) or location in ("", "-") or is_store(location):
        return {}
    path = as_path(location)
    try:
        if is_index(path):
            files = {INDEX_MANIFEST: path / INDEX_MANIFEST}  # it holds the digest of the rest
        elif path.is_dir():
            files = {str(file.relative_to(path)): file for file in path.rglob("*")}
        elif path.exists():
            files = {"".join(path.suffixes): path}  # of a single file's name, only its format counts
        else:
            files = {name: Path(name) for name in glob.glob(str(path), recursive=True)}  # noqa: PTH207
        files = {name: file for name, file in files.items() if not file.is_dir()}
        return files if all(file.is_file() for file in files.values()) else {}
    except OSError:  # the reader explains it
        return {}


def _of_file(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
