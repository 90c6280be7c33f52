"""The main job: read two inputs and link them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, TypeVar

from kglink.core.prefixes import check_iris, with_full_iris
from kglink.core.settings import Settings
from kglink.io.publish.origin import Origin
from kglink.io.read import read_graph, read_pairs
from kglink.io.read.pairs import read_labels, read_seeds
from kglink.linker.graphs import link_graphs
from kglink.linker.known import Guidance
from kglink.linker.matchers import check_choices
from kglink.linker.result import LinkResult
from kglink.progress import LOGGED, Progress

Result = TypeVar("Result", bound=LinkResult)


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
    progress: Progress = LOGGED,
    **options: Any,
) -> LinkResult:
    """`kglink.link` without a project."""
    classifier = None if isinstance(options.get("eager"), str) else options.pop("eager", None)
    settings = Settings.load(config, **options)
    guidance = replace(read_guidance(seeds, labels, pairs, properties, transforms, progress), eager=classifier)
    return and_publish(lambda: find_links(source, target, guidance, settings, progress), publish, settings, progress)


def and_publish(job: Callable[[], Result], store: object, settings: Settings, progress: Progress) -> Result:
    """Run the `job`, and publish its links to any `store`, or else to that of the settings, which is tried first."""
    if (store := settings.publish if store is None else store) is None:
        return job()
    from kglink.jobs.publish import check_store, publish  # only now, since it loads the HTTP client

    check_store(store, settings)
    result = job()
    return replace(result, published=publish(result, store, settings, progress))


def read_guidance(
    seeds: object = None,
    labels: object = None,
    pairs: object = None,
    properties: object = None,
    transforms: object = None,
    progress: Progress = LOGGED,
) -> Guidance:
    return Guidance(
        seeds=None if seeds is None else read_seeds(seeds, progress),
        labels=None if labels is None else read_labels(labels, progress),
        pairs=None if pairs is None else read_pairs(pairs, "all"),
        properties=properties,
        transforms=transforms,
    )


def check_job(settings: Settings, guidance: Guidance) -> None:
    """Refuse what cannot work, before any input is read."""
    check_choices(settings, guidance)
    check_iris(settings)


def find_links(
    source: object, target: object, guidance: Guidance, settings: Settings, progress: Progress
) -> LinkResult:
    started = datetime.now(UTC)
    check_job(settings, guidance)
    source_graph = read_graph(source, settings.reading("source"), progress)
    target_graph = read_graph(target, settings.reading("target"), progress)
    settings = with_full_iris(settings, [source_graph, target_graph])
    result = link_graphs(source_graph, target_graph, settings, guidance, progress)
    return replace(result, origin=Origin(source_graph, target_graph, settings, started))
