"""The main job: read two inputs and link them."""

from pathlib import Path
from typing import Any

from kglink.errors import SettingsError
from kglink.pipeline.graphs import link_graphs
from kglink.pipeline.result import LinkResult
from kglink.progress import SILENT, Progress
from kglink.read import read_graph, read_pairs
from kglink.settings import Settings


def link(
    source: object,
    target: object,
    *,
    seeds: object = None,
    config: str | Path | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> LinkResult:
    """Link the entities of `source` to those of `target` that are the same.

    An input is a path, an `rdflib.Graph` or a data frame. `seeds` are known links: a file, a frame or pairs.
    `options` are the fields of `Settings`, and override those in the TOML file `config`.
    """
    settings = Settings.load(config, **options)
    return find_links(source, target, seeds, settings, progress)


def check_publishing(store: object, settings: Settings) -> None:
    if store is not None:
        raise SettingsError("Publishing is not available yet. Write the links to a file with -o.")


def find_links(source: object, target: object, seeds: object, settings: Settings, progress: Progress) -> LinkResult:
    known = None if seeds is None else read_pairs(seeds)
    source_graph = read_graph(source, settings.reading("source"), progress)
    target_graph = read_graph(target, settings.reading("target"), progress)
    return link_graphs(source_graph, target_graph, settings, known, progress)
