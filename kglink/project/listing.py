"""Lists the `Entities` of a run."""

from collections.abc import Sequence

import polars as pl

from kglink.describe import describe
from kglink.model.graph import Graph
from kglink.pipeline.axioms import stated_same
from kglink.project.drift import retired
from kglink.project.entities import Entities
from kglink.settings import ReadOptions, Settings

_COLUMNS = ("node", "label", "linkable", "is_class")


def list_entities(graphs: Sequence[Graph], settings: Settings, known: dict[int, pl.DataFrame]) -> Entities:
    """`known` holds, by position, the sides of a two-input run that need not be listed again."""
    stated = pl.concat(stated_same((graph, graph)) for graph in graphs).unique(maintain_order=True)
    stated = stated.select(source="subject", target="object")
    if len(graphs) == 2:
        sides = (known[n] if n in known else _of_one(graph, settings.reading_at(n)) for n, graph in enumerate(graphs))
        return Entities(tuple(sides), tuple(graph.is_table for graph in graphs), stated)
    if len(graphs) == 1:  # a name that recurs is no placeholder here, but what duplicates share
        return Entities.of_pool(_of_one(graphs[0], settings.reading_at(0), keep_recurring=True), stated)
    return Entities.of_pool(_of_many(graphs, settings), stated)


def _of_one(graph: Graph, options: ReadOptions, *, keep_recurring: bool = False) -> pl.DataFrame:
    return _with_retired(describe(graph, options, keep_recurring=keep_recurring).entities.select(_COLUMNS), graph)


def _of_many(graphs: Sequence[Graph], settings: Settings) -> pl.DataFrame:
    from kglink.pipeline.pool import Pool

    pool = Pool.of_many(graphs, [describe(graph, settings.reading_at(n)) for n, graph in enumerate(graphs)], settings)
    members = pool.members.sort("is_cited", "input").unique("entity", keep="first")
    members = members.with_columns(node=pool.graph.nodes[members["entity"]], linkable=True)
    return _with_retired(members.select(*_COLUMNS, "input"), pool.graph)


def _with_retired(entities: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    gone = retired(graph, entities.filter("linkable")["node"]).with_columns(deprecated=True)
    return entities.join(gone, on="node", how="full", coalesce=True).fill_null(False).sort("node")
