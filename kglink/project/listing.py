"""Lists the `Entities` of a run."""

from collections.abc import Sequence

import polars as pl

from kglink.core.graph import Graph
from kglink.core.links import KINDS
from kglink.core.records import Records
from kglink.linker.pool import Pool
from kglink.project.drift import retired
from kglink.project.entities import Entities
from kglink.resolve.axioms import stated_same

_COLUMNS = ("node", "label", "linkable", *KINDS)


def list_sides(graphs: Sequence[Graph], records: Sequence[Records]) -> Entities:
    listed = (side.entities.with_columns(linkable=side.can_link).select(_COLUMNS) for side in records)
    sides = tuple(map(_with_retired, listed, graphs))
    return Entities(sides, tuple(graph.is_table for graph in graphs), _stated(graphs))


def list_pool(pool: Pool) -> Entities:
    if len(pool.inputs) == 1:
        concepts = pool.members.filter("is_concept")["member"].implode()
        listed = pool.records[0].entities.with_columns(is_concept=pl.col("node").is_in(concepts)).select(_COLUMNS)
    else:
        members = pool.members.sort("is_cited", "input").unique("entity", keep="first")
        listed = members.with_columns(node=pool.graph.nodes[members["entity"]], linkable=True).select(
            *_COLUMNS, "input"
        )
    return Entities.of_pool(_with_retired(listed, pool.graph), _stated(pool.inputs))


def _stated(graphs: Sequence[Graph]) -> pl.DataFrame:
    return stated_same(graphs).select(source="subject", target="object")


def _with_retired(entities: pl.DataFrame, graph: Graph) -> pl.DataFrame:
    gone = retired(graph, entities.filter("linkable")["node"]).with_columns(deprecated=True)
    return entities.join(gone, on="node", how="full", coalesce=True).fill_null(False).sort("node")
