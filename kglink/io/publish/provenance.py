"""The VoID description of the published links, and the PROV-O history of their revisions."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version

import polars as pl
import pyoxigraph as ox

from kglink.core import frames
from kglink.core.graph import Graph
from kglink.core.settings import MatchSettings, RdfSettings
from kglink.core.vocabulary import KGLINK, RDFS, SAME_AS, TYPE, XSD
from kglink.io.publish.graphs import StoredGraph
from kglink.io.publish.origin import Origin
from kglink.io.sparql.kinds import is_url
from kglink.io.sparql.ledger import LinksGraph
from kglink.io.sparql.terms import term_at, to_lines

VOID = "http://rdfs.org/ns/void#"
PROV = "http://www.w3.org/ns/prov#"
_CREATED = "http://purl.org/dc/terms/created"
_LINKS_DIGEST = KGLINK + "linksDigest"
# Named one by one, since other settings hold paths and URLs with secrets.
_RECORDED_SETTINGS = {
    *MatchSettings.model_fields.keys() - {"require"},  # a rule may quote private values
    *RdfSettings.model_fields,
    *(f"{side}_{name}" for side in ("source", "target") for name in ("class", "graph", "id")),
}

Statement = tuple[str, str, str | ox.Literal]  # a string is an IRI


@dataclass(frozen=True)
class _Revision:
    graph: LinksGraph
    number: int

    def __getitem__(self, part: str) -> str:
        return f"{self.graph.provenance}/{self.number}/{part}"

    def among(self, lines: pl.Series) -> pl.Series:
        return lines.str.starts_with(f"<{self['']}")


def record(stored: StoredGraph, graph: LinksGraph, triples: pl.DataFrame, origin: Origin | None) -> None:
    """Describe `triples` as a new revision, unless they are the latest one."""
    digests = stored.lines.filter(term_at(stored.lines, 1) == f"<{_LINKS_DIGEST}>")
    numbers = digests.str.extract(r"^\S+/(\d+)/run> ").drop_nulls().cast(pl.Int64).to_list()
    latest, digest = _Revision(graph, max(numbers, default=0)), ox.Literal(_digest(triples))
    unfinished = _Revision(graph, latest.number + 1)  # of a run that was killed
    stored.remove(stored.lines.filter(unfinished.among(stored.lines)))

    if not _lines((latest["run"], _LINKS_DIGEST, digest)).is_in(digests.implode()).all():
        previous, latest = latest, unfinished
        earlier = stored.lines.filter(previous.among(stored.lines)).str.extract(r"^<(\S+/links-\d+)> ").drop_nulls()
        stored.add(_lines(*_description(latest, triples, sorted(set(earlier)), origin)))
        stored.add(_lines((latest["run"], _LINKS_DIGEST, digest)))  # last, since it marks the revision as whole

    # Earlier revisions stay as history, but VoID describes only what is in the store now.
    lines = stored.lines.filter(stored.lines.str.starts_with(f"<{graph.provenance}/") & ~latest.among(stored.lines))
    stored.remove(lines.filter(lines.str.contains(rf"^\S+ (<{TYPE}> )?<{re.escape(VOID)}")))


def _description(
    revision: _Revision, triples: pl.DataFrame, earlier: list[str], origin: Origin | None
) -> Iterator[Statement]:
    now, run, software = datetime.now(UTC), revision["run"], revision["software"]
    yield run, TYPE, PROV + "Activity"
    yield run, PROV + "startedAtTime", _time(origin.started if origin else now)
    yield run, PROV + "endedAtTime", _time(now)
    yield run, PROV + "wasAssociatedWith", software
    yield run, KGLINK + "publishedTo", revision.graph.name
    if origin:
        yield run, KGLINK + "settings", ox.Literal(origin.settings.model_dump_json(include=_RECORDED_SETTINGS))
    yield software, TYPE, PROV + "Agent"
    yield software, TYPE, PROV + "SoftwareAgent"
    yield software, RDFS + "label", ox.Literal(f"kglink {version('kglink')}")
    for side, end in (("source", "subject"), ("target", "object")):
        yield run, PROV + "used", revision[side]
        yield from _dataset(revision[side], triples[end], getattr(origin, side, None))

    counts = triples["predicate"].value_counts().sort("predicate").rows() or [(SAME_AS, 0)]
    for number, (predicate, count) in enumerate(counts, 1):
        linkset = revision[f"links-{number}"]
        yield linkset, TYPE, VOID + "Linkset"
        yield linkset, TYPE, PROV + "Entity"
        yield linkset, VOID + "subjectsTarget", revision["source"]
        yield linkset, VOID + "objectsTarget", revision["target"]
        yield linkset, VOID + "linkPredicate", predicate
        yield linkset, VOID + "triples", ox.Literal(count)
        yield linkset, _CREATED, ox.Literal(now.date().isoformat(), datatype=ox.NamedNode(XSD + "date"))
        yield linkset, PROV + "wasGeneratedBy", run
        yield from ((linkset, PROV + "wasDerivedFrom", revision[side]) for side in ("source", "target"))
        yield from ((linkset, PROV + "wasRevisionOf", old) for old in earlier)


def _dataset(name: str, linked: pl.Series, graph: Graph | None) -> Iterator[Statement]:
    yield name, TYPE, VOID + "Dataset"
    yield name, TYPE, PROV + "Entity"
    shared = os.path.commonprefix([str(linked.min() or ""), str(linked.max() or "")])  # noqa: RUF071  # not paths
    if space := re.match(r"[^/]+//[^/]+/(.*[/#])?|[^/]+:[^/]+:", shared):
        yield name, VOID + "uriSpace", ox.Literal(space[0])
    if graph is not None:
        if is_url(graph.name):  # a file's name would give away the layout of the user's disk
            yield name, RDFS + "label", ox.Literal(graph.name)
        coded = graph.nodes.to_frame(), graph.predicates.to_frame(), graph.literals, graph.relations, graph.attributes
        yield name, KGLINK + "digest", ox.Literal(_digest(*coded))


def _digest(*parts: pl.DataFrame) -> str:
    return f"sha256:{frames.digest(*parts)}"


def _time(moment: datetime) -> ox.Literal:
    return ox.Literal(f"{moment:%Y-%m-%dT%H:%M:%SZ}", datatype=ox.NamedNode(XSD + "dateTime"))


def _lines(*statements: Statement) -> pl.Series:
    return to_lines(
        ox.Triple(ox.NamedNode(subject), ox.NamedNode(predicate), ox.NamedNode(end) if isinstance(end, str) else end)
        for subject, predicate, end in statements
    )
