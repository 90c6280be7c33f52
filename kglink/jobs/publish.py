"""The job of publishing links to a triple store."""

from pathlib import Path
from typing import Any

import polars as pl

from kglink.core.errors import PublishError, ServerError, SettingsError
from kglink.core.links import Links
from kglink.core.settings import Settings
from kglink.io.publish.origin import Origin
from kglink.io.publish.sync import Outcome, synchronize
from kglink.io.read import read_pairs
from kglink.io.sparql.connect import connect
from kglink.io.sparql.faults import NotUnderstood
from kglink.io.sparql.ledger import LEDGER_SUFFIX, PROVENANCE_SUFFIX, LinksGraph, whole_graph
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.terms import iri
from kglink.io.write import link_triples
from kglink.linker.result import LinkResult
from kglink.progress import LOGGED, Progress


def publish_links(
    links: object, store: object, *, config: str | Path | None = None, progress: Progress = LOGGED, **options: Any
) -> Outcome:
    """Make `links` the ones that kglink has in the named graph `graph=` of `store`.

    `links` are a `LinkResult`, a file or a frame. `store` is a SPARQL Update URL, a `SPARQLWrapper`, a
    `pyoxigraph.Store` or its folder. `options` are fields of `Settings`, and override those in the file `config`.
    """
    settings = Settings.load(config, **options)
    check_store(store, settings)
    return publish(links, store, settings, progress)


def check_store(store: object, settings: Settings) -> None:
    """Fail before a long run if the store does not answer. Nothing is written, and no folder is made."""
    target = _target(settings)
    with connect(store, "store", settings.model_copy(update={"dry_run": True})) as opened:
        try:
            Pager(opened).count(whole_graph(target.provenance))
        except NotUnderstood as error:
            raise PublishError(f"{error} If the store answers queries at another URL, give --query-url.") from None


def publish(
    links: object, store: object, settings: Settings, progress: Progress, origin: Origin | None = None
) -> Outcome:
    target = _target(settings)
    if isinstance(links, LinkResult):
        origin, links = links.origin, links.links
    triples = link_triples(links if isinstance(links, Links) else _read_links(links, settings))
    if settings.predicate:
        iri(settings.predicate, "--predicate")
        triples = triples.with_columns(predicate=pl.lit(settings.predicate))
    with connect(store, "store", settings) as opened:
        try:
            return synchronize(triples, opened, target, settings, origin, progress)
        except ServerError as error:
            raise PublishError(
                f"Publishing stopped. {error} No link is lost, and another run finishes the job."
            ) from None


def _target(settings: Settings) -> LinksGraph:
    if not settings.graph:
        raise SettingsError("Publishing needs a named graph for the links. Give --graph IRI.")
    iri(settings.graph, "--graph")
    if settings.graph.endswith((LEDGER_SUFFIX, PROVENANCE_SUFFIX)):
        raise SettingsError(f"kglink keeps its own records in graphs named like {settings.graph}. Choose another.")
    return LinksGraph(settings.graph)


def _read_links(data: object, settings: Settings) -> Links:
    pairs = read_pairs(data)
    if "predicate" not in pairs.columns:
        pairs = pairs.with_columns(predicate=pl.lit(None, pl.String))

    def base(side: str, given: str | None) -> str | None:
        """Links that were written as RDF have their base already."""
        return None if not given or pairs[side].str.starts_with(given).any() else given

    return Links(pairs, base("source", settings.source_base), base("target", settings.target_base))
