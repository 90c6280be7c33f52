"""Paths from entities to the nodes that describe them, so that those nodes' facts count for their owners."""

from dataclasses import replace

import polars as pl

from kglink.core.arrays import Flags
from kglink.core.frames import coded
from kglink.core.graph import Graph, positions
from kglink.core.records import INVERSE_STEP, PATH_STEP
from kglink.core.vocabulary import RDF

MAX_DEPTH = 64  # room for an RDF list of authors
MAX_OWNERS = 50  # a node that more entities share describes none of them
MAX_HELPERS = 200  # per owner and step, which bounds the cost of a hub
MOSTLY = 0.9

_LIST_STEP = rf"^{RDF}(?:first|rest|_\d+)$"  # a place in a list is no part of what a value means


def is_among(column: str, marked: Flags) -> pl.Expr:
    return pl.lit(pl.Series(marked)).gather(column)


def with_values(graph: Graph, typed: pl.DataFrame) -> Graph:
    """`graph` with more values: `subject`, `predicate`, `text` and `datatype`."""
    literals = typed.select("text", "datatype").with_columns(language=pl.lit(""))
    values = typed.with_row_index("literal", len(graph.literals)).select(graph.attributes.columns)
    return replace(
        graph, literals=pl.concat([graph.literals, literals]), attributes=pl.concat([graph.attributes, values])
    )


def owned_facts(graph: Graph, is_helper: Flags) -> tuple[pl.DataFrame, pl.DataFrame, pl.Series]:
    """Values (entity, property, literal), relations (subject, property, object), and the path of each property.

    What a helper node says belongs to the entities that reach it.
    """
    reached = _helper_paths(graph.relations, graph.predicates, is_helper)
    facts = {"literal": graph.attributes, "object": graph.relations.filter(~is_among("object", is_helper))}
    lent = {
        end: reached.join(part, left_on="node", right_on="subject").with_columns(_extended(_step(graph.predicates)))
        for end, part in facts.items()
    }
    paths, ids = coded(pl.concat([graph.predicates, *(part["path"].unique() for part in lent.values())]))
    values, relations = (
        pl.concat(
            [
                part.filter(~is_among("subject", is_helper)).select(
                    "subject", pl.lit(ids).gather("predicate").alias("property"), end
                ),
                lent[end].select(pl.col("owner").alias("subject"), positions("path", paths).alias("property"), end),
            ]
        )
        for end, part in facts.items()
    )
    return values.rename({"subject": "entity"}), relations.filter(pl.col("subject") != pl.col("object")), paths


def attached_values(
    values: pl.DataFrame, relations: pl.DataFrame, paths: pl.Series, is_named: Flags
) -> tuple[pl.DataFrame, pl.Series]:
    """The values that nameless entities lend to their owners, and `paths` with those of these values after them."""
    if is_named.all():
        return values.clear(), paths
    path = pl.lit(paths).gather("property")
    # Only a property that nearly always has a nameless end can attach, which rules out most at little cost.
    is_nameless = ~is_among("subject", is_named) | ~is_among("object", is_named)
    usage = relations.select("property", nameless=is_nameless).group_by("property").agg(pl.col("nameless").mean())
    relations = relations.join(usage.filter(pl.col("nameless") >= MOSTLY), on="property", how="semi")
    outward = relations.select(path=path, owner="subject", node="object")
    inward = relations.select(path=INVERSE_STEP + path, owner="object", node="subject")
    lent = values.join(_attachments(pl.concat([outward, inward]), is_named), left_on="entity", right_on="node")
    added, ids = coded(lent.select(pl.col("path") + PATH_STEP + path).to_series())
    return lent.with_columns(entity="owner", property=ids + len(paths)).select(values.columns), pl.concat(
        [paths, added]
    )


def _step(predicates: pl.Series) -> pl.Expr:
    """The column `predicate` as a step of a path."""
    return pl.lit(predicates.zip_with(~predicates.str.contains(_LIST_STEP), pl.Series([None], dtype=pl.String))).gather(
        "predicate"
    )


def _extended(next_step: pl.Expr) -> pl.Expr:
    return pl.concat_str("path", next_step, separator=PATH_STEP, ignore_nulls=True)


def _helper_paths(relations: pl.DataFrame, predicates: pl.Series, is_helper: Flags) -> pl.DataFrame:
    """`owner`, `node` and `path` for each helper node that an entity reaches through helper nodes alone."""
    from_helper, to_helper = is_among("subject", is_helper), is_among("object", is_helper)
    inward = relations.filter(to_helper).filter(pl.len().over("object") <= MAX_OWNERS)
    name = pl.lit(predicates).gather("predicate")
    owned = inward.filter(~from_helper).select(owner="subject", node="object", path=name)
    # A helper that nothing points to, such as an n-ary statement, belongs to the entities that it points to.
    unowned = relations.filter(from_helper & ~to_helper).join(
        relations, left_on="subject", right_on="object", how="anti"
    )
    adopted = unowned.filter(pl.len().over("object") <= MAX_HELPERS).filter(pl.len().over("subject") <= MAX_OWNERS)
    frontier = pl.concat([owned, adopted.select(owner="object", node="subject", path=INVERSE_STEP + name)])
    onward = inward.filter(from_helper).select(node="subject", next="object", step=_step(predicates))
    reached = frontier
    for _ in range(MAX_DEPTH):
        frontier = (
            frontier.join(onward, on="node")
            .select("owner", node="next", path=_extended(pl.col("step")))
            .join(reached, on=["owner", "node"], how="anti")
            .group_by("owner", "node")
            .agg(pl.col("path").min())
            .filter(pl.len().over("owner") <= MAX_HELPERS)
        )
        if frontier.is_empty():
            break
        reached = pl.concat([reached, frontier])
    return reached


def _attachments(neighbours: pl.DataFrame, is_named: Flags) -> pl.DataFrame:
    """`owner`, `node` and `path` for nameless entities that each belong to one named entity, like its address.

    `neighbours` has `owner`, `node` and `path`. The test is made for a whole property, not for single nodes.
    """
    exclusive = pl.len().over("node", "path") == 1
    nameless = ~is_among("node", is_named)
    return (
        neighbours.with_columns(fits=exclusive & nameless & (pl.len().over("owner", "path") <= 3))
        .filter("fits", pl.col("fits").mean().over("path") >= MOSTLY)
        .filter(is_among("owner", is_named).mean().over("path") >= MOSTLY)
        .group_by("owner", "node")
        .agg(pl.col("path").min())
    )
