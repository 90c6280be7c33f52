"""The record, kept in the store itself, of which links kglink published to a graph.

Publishing removes only what the ledger lists, and reading leaves it out. An entry is the link under another
predicate, so that no reasoner takes it for a second assertion.
"""

from dataclasses import dataclass

import polars as pl

from kglink.core.vocabulary import KGLINK
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.selection import Selection
from kglink.io.sparql.terms import iri

LEDGER_SUFFIX = "/kglink-ledger"
PROVENANCE_SUFFIX = "/kglink-provenance"
_HAS_LEDGER = f"<{KGLINK}ledger>"
_PUBLISHED = f"{KGLINK}published:"


@dataclass(frozen=True)
class LinksGraph:
    name: str

    @property
    def ledger(self) -> str:
        return self.name + LEDGER_SUFFIX

    @property
    def provenance(self) -> str:
        return self.name + PROVENANCE_SUFFIX

    @property
    def marker(self) -> str:
        """The ledger's first line. By it, readers find every such graph without listing all graphs."""
        return f"{iri(self.name)} {_HAS_LEDGER} {iri(self.ledger)} ."


def links_graphs(pager: Pager) -> list[LinksGraph]:
    marked = Selection(f"GRAPH ?g {{ ?s {_HAS_LEDGER} ?o }}").listing("?s")
    return [LinksGraph(name) for name in pager.names(marked)]


def whole_graph(name: str) -> Selection:
    return Selection(f"GRAPH {iri(name)} {{ ?s ?p ?o }}")


def without_published(statements: pl.DataFrame) -> pl.DataFrame:
    """`STATEMENTS` of a store's dump, less kglink's links and records. A link that another graph repeats is data."""
    subject, predicate, triple = pl.col("subject"), pl.col("predicate"), ["subject", "predicate", "object"]
    is_entry = predicate.str.starts_with(_PUBLISHED)
    is_record = is_entry | (predicate == _HAS_LEDGER[1:-1]) | subject.str.contains(f"{PROVENANCE_SUFFIX}/[0-9]+/")
    if not statements["predicate"].str.starts_with(KGLINK).any():
        return statements
    entries = statements.filter(is_entry).with_columns(predicate.str.strip_prefix(_PUBLISHED)).group_by(triple).len()
    data = statements.filter(~is_record)
    repeated = data.join(entries, on=triple).filter(pl.len().over(triple) > pl.col("len")).drop("len")
    return pl.concat([data.join(entries, on=triple, how="anti"), repeated])


def entries_for(links: pl.Series) -> pl.Series:
    return links.str.replace("> <", f"> <{_PUBLISHED}", literal=True)


def links_in(entries: pl.Series) -> pl.Series:
    entries = entries.filter(entries.str.contains(rf"^<\S+> <{_PUBLISHED}\S+> <\S+> \.$"))
    return entries.str.replace(f"> <{_PUBLISHED}", "> <", literal=True)
