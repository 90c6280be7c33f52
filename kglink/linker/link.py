"""The main job: read two inputs and link them."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from kglink.core.errors import SettingsError
from kglink.core.execution import running
from kglink.core.guidance import Guidance
from kglink.core.prefixes import check_iris, expand, with_full_iris
from kglink.core.settings import Settings
from kglink.core.vocabulary import RELATIONS
from kglink.embeddings.choices import slot
from kglink.io.publish.origin import Origin
from kglink.io.read import read_graph, read_pairs
from kglink.io.read.pairs import read_labels, read_seeds
from kglink.linker.graphs import link_graphs
from kglink.linker.lookup import named_in, read_target
from kglink.linker.result import LinkResult
from kglink.progress import LOGGED, Progress
from kglink.resolve.keys import properties_of
from kglink.resolve.rules import check_conditions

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
    job = partial(find_links, source, target, guidance, settings, progress, store=publish)
    return and_publish(job, publish, settings, progress)


def and_publish(job: Callable[[], Result], store: object, settings: Settings, progress: Progress) -> Result:
    """Run the `job`, and publish its links to any `store`, or else to that of the settings, which is tried first."""
    if (store := settings.publish if store is None else store) is None:
        return job()
    from kglink.io.publish.publishing import check_store, publish  # only now, since it loads the HTTP client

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
    check_iris(settings)
    check_conditions(settings)
    for key in settings.key:
        properties_of(key)
    is_eager = settings.eager is not None or guidance.eager is not None
    slots = [slot(name) for name in settings.embedder]
    if len(set(slots)) < len(slots) or (is_eager and len(slots) > 1):
        raise SettingsError("Give --embedder one graph network and one other model at most, and only one for --eager.")
    if settings.fast and (is_eager or settings.embedder or settings.text_model):
        raise SettingsError("--fast runs no neural model. Leave it out, or --embedder, --text-model and --eager.")
    if settings.relations and guidance.pairs is not None:
        raise SettingsError("--relations proposes pairs of its own, and --pairs allows no others. Leave one out.")
    if settings.relations and expand(settings.predicate or "") in (RELATIONS["broader"], RELATIONS["narrower"]):
        raise SettingsError("With --relations, that --predicate could not be told from the proposals. Leave one out.")
    if bool(settings.source_vectors) != bool(settings.target_vectors):
        raise SettingsError("Give both --source-vectors and --target-vectors, made by the same model.")
    unused = (settings.text_model, settings.source_vectors, guidance.pairs, guidance.properties, guidance.transforms)
    if is_eager and any(choice is not None for choice in unused):
        raise SettingsError("--eager takes no text model, vectors, pairs, properties or transforms. Leave one out.")


def find_links(
    source: object, target: object, guidance: Guidance, settings: Settings, progress: Progress, store: object = None
) -> LinkResult:
    started = datetime.now(UTC)
    check_job(settings, guidance)
    # Publishing would remove the earlier links that a look-up misses, and only a project knows those.
    is_whole = settings.lookup is None and not (store is None and settings.publish is None)
    reading = settings.model_copy(update={"lookup": False}) if is_whole else settings
    with running(settings, progress):
        source_graph = read_graph(source, settings.reading("source"), progress)
        target_graph = read_target(target, source_graph, reading, named_in(guidance), progress)
        settings = with_full_iris(settings, [source_graph, target_graph])
        result = link_graphs(source_graph, target_graph, settings, guidance, progress)
    return replace(result, origin=Origin(source_graph, target_graph, settings, started))
