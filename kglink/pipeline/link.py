"""The main job: read two inputs and link them."""

from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import polars as pl

from kglink.model.graph import Graph
from kglink.model.links import Links
from kglink.pipeline.graphs import link_graphs
from kglink.pipeline.known import Guidance
from kglink.pipeline.matchers import check_choices
from kglink.pipeline.result import LinkResult
from kglink.progress import SILENT, Progress
from kglink.publish.origin import Origin
from kglink.read import read_graph, read_pairs
from kglink.read.pairs import read_labels
from kglink.settings import Settings
from kglink.sparql.terms import iri


def link(
    source: object,
    target: object,
    *,
    seeds: object = None,
    labels: object = None,
    pairs: object = None,
    properties: object = None,
    transforms: object = None,
    publish: object = None,
    config: str | Path | None = None,
    progress: Progress = SILENT,
    **options: Any,
) -> LinkResult:
    """Link the entities of `source` to those of `target` that are the same.

    An input is a path, a URL, a `SPARQLWrapper`, a `pyoxigraph.Store`, an `rdflib.Graph` or a data frame.
    `seeds` are known links, `labels` are pairs marked 1 or 0, and `pairs` are the only pairs to report on: each a
    file, a frame or a list. `properties` and `transforms` are tables that replace the ones that kglink would find.
    `publish` is a store to publish to, in the graph `graph=`.
    `options` are the fields of `Settings`, and override those in the TOML file `config`. `eager=` also
    takes a scikit-learn classifier.
    """
    classifier = None if isinstance(options.get("eager"), str) else options.pop("eager", None)
    settings = Settings.load(config, **options)
    guidance = replace(read_guidance(seeds, labels, pairs, properties, transforms, progress), eager=classifier)
    store = settings.publish if publish is None else publish
    if store is None:
        return find_links(source, target, guidance, settings, progress)

    from kglink.pipeline import publish as publishing  # only now, since it loads the HTTP client

    publishing.check_store(store, settings)
    result = find_links(source, target, guidance, settings, progress)
    return replace(result, published=publishing.publish(result, store, settings, progress))


def read_guidance(
    seeds: object, labels: object, pairs: object, properties: object, transforms: object, progress: Progress = SILENT
) -> Guidance:
    return Guidance(
        seeds=None if seeds is None else read_pairs(seeds, progress=progress),
        labels=None if labels is None else read_labels(labels, progress),
        pairs=None if pairs is None else read_pairs(pairs, "all"),
        properties=properties,
        transforms=transforms,
    )


def with_row_ids(guidance: Guidance, graphs: tuple[Graph, Graph], settings: Settings) -> Guidance:
    """RDF, SSSOM and alignments name the rows of a table by the IRIs that kglink minted for them."""
    minted = Links.between(*graphs, pl.DataFrame(), settings)
    frames = {name: frame for name in ("seeds", "labels", "pairs") if (frame := getattr(guidance, name)) is not None}
    for side, graph, base in zip(("source", "target"), graphs, (minted.source_base, minted.target_base), strict=True):
        for name, frame in frames.items() if base else ():
            iris = frame[side].filter(frame[side].str.starts_with(base) & ~frame[side].is_in(graph.nodes.implode()))
            ids = {minted_iri: unquote(minted_iri.removeprefix(base)) for minted_iri in iris}
            frames[name] = frame.with_columns(pl.col(side).replace(ids))
    return replace(guidance, **frames)


def check_job(settings: Settings, guidance: Guidance) -> None:
    """Refuse what cannot work, before any input is read."""
    check_choices(settings, guidance)
    for name in ("predicate", "source_base", "target_base"):  # or the run would fail only when it writes
        if value := getattr(settings, name):
            iri(value, "--" + name.replace("_", "-"))


def find_links(
    source: object, target: object, guidance: Guidance, settings: Settings, progress: Progress
) -> LinkResult:
    started = datetime.now(UTC)
    check_job(settings, guidance)
    source_graph = read_graph(source, settings.reading("source"), progress)
    target_graph = read_graph(target, settings.reading("target"), progress)
    guidance = with_row_ids(guidance, (source_graph, target_graph), settings)
    result = link_graphs(source_graph, target_graph, settings, guidance, progress)
    return replace(result, origin=Origin(source_graph, target_graph, settings, started))
