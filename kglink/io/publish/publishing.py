"""The job of publishing links to a triple store."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from kglink.core.errors import InputError, PublishError, ServerError, SettingsError
from kglink.core.links import Links, is_relation, is_transitive
from kglink.core.prefixes import WHOLE_IRI, check_iris, expand, with_full_iris
from kglink.core.settings import Settings
from kglink.core.vocabulary import KGLINK
from kglink.io.publish.origin import Publication
from kglink.io.publish.sync import Outcome, synchronize
from kglink.io.read import read_pairs
from kglink.io.read.formats import RDF_FORMATS, format_of
from kglink.io.read.pairs import are_relations
from kglink.io.read.rdf import is_rdflib
from kglink.io.sparql.connect import connect
from kglink.io.sparql.faults import NotUnderstood
from kglink.io.sparql.ledger import LEDGER_SUFFIX, PROVENANCE_SUFFIX, LinksGraph, whole_graph
from kglink.io.sparql.paging import Pager
from kglink.io.write import link_triples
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
    _target(settings.graph)
    check_iris(settings)
    with connect(store, "store", settings.model_copy(update={"dry_run": True})) as opened:
        try:
            Pager(opened).count(whole_graph(KGLINK + "probe"))
        except NotUnderstood as error:
            raise PublishError(f"{error} If the store answers queries at another URL, give --query-url.") from None


def publish(links: object, store: object, settings: Settings, progress: Progress) -> Outcome:
    if hasattr(links, "origin") and hasattr(links, "links") and hasattr(links, "state"):  # a `LinkResult`
        settings = with_full_iris(settings, links.state.graphs)
        found, origin, rejected = links.links, links.origin, links.state.pairs.filter(given=False)
        if hasattr(links, "implied") and not is_transitive(settings.predicate):
            found = replace(found, table=found.table.filter(~links.implied))
    else:
        settings, origin, rejected = with_full_iris(settings, ()), None, None
        found = links if isinstance(links, Links) else _read_links(links, settings)
    if settings.predicate:
        keeps_own = is_relation(origin.settings.predicate) if origin else are_relations(found.table)
        predicate = pl.when(keeps_own).then("predicate").otherwise(pl.lit(settings.predicate))
        found = replace(found, table=found.table.with_columns(predicate=predicate))
    return send(Publication(found, origin, rejected), store, settings, progress)


def send(publication: Publication, store: object, settings: Settings, progress: Progress) -> Outcome:
    """The `settings` have full IRIs."""
    target, triples = _target(settings.graph), link_triples(publication.links)
    with connect(store, "store", settings) as opened:
        try:
            return synchronize(triples, publication, opened, target, settings, progress)
        except ServerError as error:
            raise PublishError(
                f"Publishing stopped. {error} No link is lost, and another run finishes the job."
            ) from None


def _target(graph: str | None) -> LinksGraph:
    if not graph:
        raise SettingsError("Publishing needs a named graph for the links. Give --graph IRI.")
    if graph.endswith((LEDGER_SUFFIX, PROVENANCE_SUFFIX)):
        raise SettingsError(f"kglink keeps its own records in graphs named like {graph}. Choose another.")
    return LinksGraph(graph)


def _read_links(data: object, settings: Settings) -> Links:
    pairs = read_pairs(data)
    if "predicate" not in pairs.columns:
        pairs = pairs.with_columns(predicate=pl.lit(None, pl.String))

    def base(side: str, given: str | None) -> str | None:
        """Links that were written as RDF have their base already."""
        return None if not given or pairs[side].str.starts_with(given).any() else given

    bases = {"source": base("source", settings.source_base), "target": base("target", settings.target_base)}
    is_rdf = is_rdflib(data) or format_of(str(data) if isinstance(data, str | Path) else "") in RDF_FORMATS
    if not is_rdf:
        pairs = pairs.with_columns(_expanded(pairs[name]) for name in (*bases, "predicate") if not bases.get(name))
    return Links(pairs, bases["source"], bases["target"])


def _expanded(names: pl.Series) -> pl.Series:
    """A table declares no prefixes, and an id such as GO:0008150 would pass for an IRI."""
    names = names.replace({name: expand(name) for name in names.filter(~names.str.contains(WHOLE_IRI)).unique()})
    if len(unknown := names.filter(names.str.contains(r"^\w[\w.-]*:") & ~names.str.contains(WHOLE_IRI))):
        raise InputError(
            f"The {names.name} '{unknown[0]}' has a prefix that is not well known. Give full IRIs or an RDF file, "
            "or for the ids of rows give --source-base or --target-base."
        )
    return names
