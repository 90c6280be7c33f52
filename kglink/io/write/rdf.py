"""Links as RDF triples."""

from collections.abc import Callable
from typing import TYPE_CHECKING, BinaryIO
from urllib.parse import quote

import polars as pl
import pyoxigraph as ox

from kglink.core.errors import OutputError
from kglink.core.links import Links
from kglink.core.prefixes import expand
from kglink.core.vocabulary import EQUIVALENT_CLASS, EQUIVALENT_PROPERTY, KGLINK, OWL, SAME_AS

if TYPE_CHECKING:
    import rdflib

_WEB_IRI = r'^https?://[^\s<>"{}|\\^`]+$'
_OF_OWL = {SAME_AS, EQUIVALENT_CLASS, EQUIVALENT_PROPERTY}
_ABBREVIATIONS = {f"<{iri}>": iri.replace(OWL, "owl:") for iri in _OF_OWL}


def link_triples(links: Links) -> pl.DataFrame:
    """Each link's `subject`, `predicate` and `object`, all valid IRIs and so safe between angle brackets."""
    table, predicates = links.table, links.table["predicate"].fill_null(SAME_AS)
    predicates = predicates.replace({name: expand(name) for name in predicates.unique()})  # as older runs kept them
    return pl.DataFrame(
        {
            "subject": _iris(table["source"], links.source_base, "source"),
            "predicate": _checked(predicates, "Give --predicate as a full IRI."),
            "object": _iris(table["target"], links.target_base, "target"),
        }
    )


def chosen_predicates(triples: pl.DataFrame) -> list[str]:
    """The user's own. Each format names them in its head, since nothing else tells a reader that they mark links."""
    return sorted(set(triples["predicate"].unique()) - _OF_OWL)


def dump_turtle(links: Links, stream: BinaryIO) -> None:
    stream.write(_document(links, f"@prefix owl: <{OWL}> .\n\n", _ABBREVIATIONS).encode())


def to_rdflib(links: Links) -> "rdflib.Graph":
    import rdflib

    graph = rdflib.Graph()
    for subject, predicate, target in link_triples(links).iter_rows():
        graph.add((rdflib.URIRef(subject), rdflib.URIRef(predicate), rdflib.URIRef(target)))
    return graph


def _dump_ntriples(links: Links, stream: BinaryIO) -> None:
    stream.write(_document(links, "", {}).encode())


def _document(links: Links, head: str, abbreviations: dict[str, str]) -> str:
    triples = link_triples(links)
    comments = "".join(f"# link predicate: <{predicate}>\n" for predicate in chosen_predicates(triples))
    predicate = pl.format("<{}>", "predicate").replace(abbreviations)
    body: str = triples.select(pl.format("<{}> {} <{}> .\n", "subject", predicate, "object").str.join()).item()
    return comments + head + body


def row_iris(names: pl.Series, base: str | None) -> pl.Series:
    """The IRIs of a table's rows. Without a `base`, the `names` are IRIs already."""
    if base is None:
        return names
    unsafe = names.filter(names.str.contains(r"[^A-Za-z0-9._~-]")).unique()
    encoded = names.replace({name: quote(name, safe="") for name in unsafe} | {".": "%2E", "..": "%2E%2E"})
    is_own = names.str.contains(_WEB_IRI) & base.startswith(KGLINK)  # unless the user chose a base
    return names.zip_with(is_own, base + encoded)


def _iris(names: pl.Series, base: str | None, side: str) -> pl.Series:
    if base is None:
        return _checked(names, f"For a table, give --{side}-base; or write .tsv, which takes any id.")
    advice = f"Give --{side}-base as the start of an IRI, such as https://example.org/id/."
    _checked(pl.Series([base]), advice)
    return _checked(row_iris(names, base), advice)


def _checked(iris: pl.Series, advice: str) -> pl.Series:
    for iri in iris.unique(maintain_order=True):
        try:
            ox.NamedNode(iri)
        except (ValueError, TypeError) as error:
            raise OutputError(f"Cannot write {iri!r} as RDF, since it is not an IRI ({error}). {advice}") from None
    return iris


RDF_WRITERS: dict[str, Callable[[Links, BinaryIO], None]] = {".ttl": dump_turtle, ".nt": _dump_ntriples}
