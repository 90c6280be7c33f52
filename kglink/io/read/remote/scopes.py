"""Which graphs of a store are data. Stores disagree on whether the default graph includes the named ones."""

from dataclasses import dataclass, field, replace

import polars as pl

from kglink.core.errors import InputError
from kglink.io.sparql.faults import Incomplete, NotUnderstood
from kglink.io.sparql.ledger import LEDGER_SUFFIX, PROVENANCE_SUFFIX, LinksGraph, links_graphs, links_in, whole_graph
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.selection import Selection
from kglink.io.sparql.terms import iri, iris_among, split, term_at, without

MAX_LISTED_GRAPHS = 50  # beyond this, they are read together, which is slower than one by one

_VIRTUOSO = "http://www.openlinksw.com/schemas/virtrdf#"
_SYSTEM_GRAPHS = (
    _VIRTUOSO,
    "http://www.w3.org/ns/ldp#",
    "http://www.w3.org/2002/07/owl#",
    "http://localuriqaserver/sparql",
    "http://localhost:8890/sparql",
    "http://localhost:8890/DAV/",
    "urn:core:services:sparql",
    "urn:activitystreams-owl:map",
)
_IN_ANY_GRAPH = "GRAPH ?any { ?s ?p ?o }"


@dataclass(frozen=True, eq=False)
class Scope:
    """A part of a store that one query can address."""

    graphs: tuple[str, ...] = ()  # each of these; without any, the default graph
    all_but: bool = False  # or else each named graph except these
    condition: str = ""  # filters on ?s ?p ?o
    published: pl.Series = field(default_factory=lambda: split(b""))  # kglink's own links in here

    def matching(self, pattern: str) -> Selection:
        """By GRAPH and not by FROM, which Oxigraph ignores when told to make its default graph the union."""
        names = ", ".join(map(iri, self.graphs))
        if len(self.graphs) > 1:
            among = f"FILTER(?kglinkGraph {'NOT IN' if self.all_but else 'IN'} ({names}))"
            return Selection(f"GRAPH ?kglinkGraph {{ {pattern} }} {among}", repeats=True)
        return Selection(f"GRAPH {names} {{ {pattern} }}" if names else pattern)

    def matching_across(self, pattern: str) -> Selection:
        """Like `matching`, but the triples of one match may lie in different graphs."""
        if self.all_but or len(self.graphs) < 2:
            return self.matching(pattern)
        return Selection(pattern, " ".join(f"FROM {iri(graph)}" for graph in self.graphs), repeats=True)

    def triples(self, pattern: str = "?s ?p ?o", *, repeats: bool = False) -> Selection:
        """The triples that `pattern` binds to ?s ?p ?o."""
        selection = self.matching(f"{pattern} {self.condition}")
        return replace(selection, repeats=selection.repeats or repeats)

    def data_among(self, lines: pl.Series) -> pl.Series:
        return without(lines, self.published)


def merged(scopes: list[Scope], *, for_matching: bool = False) -> list[Scope]:
    """As few scopes as possible, to save requests. For reading, one that holds published links stays apart."""
    listed = [scope for scope in scopes if scope.graphs and not scope.all_but]
    joined = [scope for scope in listed if for_matching or scope.published.is_empty()]
    union = [Scope(tuple(graph for scope in joined for graph in scope.graphs))] if joined else []
    return union + [scope for scope in scopes if scope not in joined]


def data_scopes(pager: Pager, chosen: list[str], flag: str, *, may_scan: bool = True) -> list[Scope]:
    """The `chosen` graphs, or else everything but system graphs. Never what kglink published.

    Scopes are quicker to read once the graphs are listed and empty ones left out, but that can scan the store.
    """
    try:
        has_named_graphs = _exists(pager, _IN_ANY_GRAPH) if may_scan else bool(chosen) or _names_a_graph(pager)
    except NotUnderstood:
        has_named_graphs = False
    for graph in chosen:
        if not (has_named_graphs and _exists(pager, f"GRAPH {iri(graph, flag)} {{ ?s ?p ?o }}")):
            present = "".join(f"\n  {name}" for name in (has_named_graphs and may_scan and _listed(pager)) or [])
            advice = f"Its graphs are:{present}" if present else f"Check the name, or leave out {flag}."
            raise InputError(f"{pager.store.name} has no triples in the graph {graph} ({flag}). {advice}")
    if not has_named_graphs:
        return [Scope()]

    own = links_graphs(pager)
    beside_links = [
        scope for graph in own if not chosen or graph.name in chosen for scope in _beside_links(pager, graph)
    ]
    special = [name for graph in own for name in (graph.name, graph.ledger, graph.provenance)]
    names = chosen or (_listed(pager) if may_scan else None)
    if names is None:
        named = [Scope((*_SYSTEM_GRAPHS, *special), all_but=True)]
    else:
        named = [Scope((name,)) for name in dict.fromkeys(names) if name not in special]
    return named + beside_links + ([] if chosen else _default_graph(pager, may_scan))


def _names_a_graph(pager: Pager) -> bool:
    """Oxigraph goes through its default graph to find a triple of another. Not every store answers the short form."""
    return _exists(pager, "GRAPH ?any {}") or _is_virtuoso(pager) or bool(links_graphs(pager))


def _is_virtuoso(pager: Pager) -> bool:
    return _exists(pager, f"GRAPH {iri(_VIRTUOSO)} {{ ?s ?p ?o }}")


def _listed(pager: Pager) -> list[str] | None:
    """The named graphs, or None where they are too many or take too long to list."""
    graphs = Selection(_IN_ANY_GRAPH).listing("?any")
    try:
        some = iris_among(term_at(pager.store.construct(graphs.page(0, MAX_LISTED_GRAPHS + 1)).lines, 0))
        if len(some) > MAX_LISTED_GRAPHS or len(some) != pager.count(graphs):
            return None
    except Incomplete:
        return None
    return [
        name for name in some if name not in _SYSTEM_GRAPHS and not name.endswith((LEDGER_SUFFIX, PROVENANCE_SUFFIX))
    ]


def _beside_links(pager: Pager, graph: LinksGraph) -> list[Scope]:
    """What others put into a graph that kglink publishes to is data."""
    published = links_in(pager.read(whole_graph(graph.ledger)))
    scope = Scope((graph.name,), published=published)
    has_others = pager.count(scope.triples()) != len(published) or len(scope.data_among(pager.read(scope.triples())))
    return [scope] if has_others else []


def _default_graph(pager: Pager, may_scan: bool) -> list[Scope]:
    sample = f"{{ SELECT ?s ?p ?o WHERE {{ {_IN_ANY_GRAPH} }} LIMIT 100 }}"
    if may_scan and pager.count(Selection(f"{sample} FILTER NOT EXISTS {{ ?s ?p ?o }}")):
        return [Scope()] if _exists(pager, "?s ?p ?o") else []
    if _is_virtuoso(pager):
        return []  # Virtuoso has named graphs only, and proving that would scan them all
    scope = Scope(condition=f"FILTER NOT EXISTS {{ {_IN_ANY_GRAPH} }}")  # the union repeats the named graphs
    try:
        return [scope] if not may_scan or _exists(pager, scope.triples().pattern) else []
    except Incomplete:
        return [scope]


def _exists(pager: Pager, pattern: str) -> bool:
    return pager.count(Selection(f"SELECT ?s WHERE {{ {pattern} }} LIMIT 1")) > 0
