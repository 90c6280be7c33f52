"""A graph pattern applied to a graph that came from a file."""

from dataclasses import replace

import polars as pl
import pyoxigraph as ox

from kglink.core.graph import BLANK_PREFIX, Graph, positions
from kglink.core.settings import ReadOptions
from kglink.io.read.remote.focus import find_focus
from kglink.io.read.remote.scopes import Scope
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.store import EmbeddedStore


def focus_on_pattern(graph: Graph, options: ReadOptions) -> Graph:
    """Match `options.where` in a copy of the graph in an Oxigraph store in memory."""
    store = ox.Store()
    store.load(_as_ntriples(graph), ox.RdfFormat.N_TRIPLES, lenient=True)
    pager = Pager(EmbeddedStore(store, graph.name))
    focus, _ = find_focus(pager, [Scope()], options.model_copy(update={"entity_class": None}), graph.prefixes)
    return replace(graph, focus=focus)


def _as_ntriples(graph: Graph) -> str:
    def node(column: str) -> pl.Expr:
        is_blank = pl.col(column).str.starts_with(BLANK_PREFIX)
        label = pl.format("_:b{}", positions(column, graph.nodes))
        return pl.when(is_blank).then(label).otherwise(pl.format("<{}>", column))

    text = pl.col("object").str.replace_many(["\\", '"', "\n", "\r"], ["\\\\", '\\"', "\\n", "\\r"])
    target = (
        pl.when(pl.col("datatype").is_null())
        .then(node("object"))
        .when(pl.col("language") != "")
        .then(pl.format('"{}"@{}', text, "language"))
        .otherwise(pl.format('"{}"^^<{}>', text, "datatype"))
    )
    lines = pl.format("{} <{}> {} .\n", node("subject"), "predicate", target)
    return str(graph.statements().select(lines.str.join()).item())
