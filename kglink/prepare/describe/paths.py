"""Paths from entities to the nodes that describe them, so that those nodes' facts count for their owners."""

import polars as pl

from kglink.core.arrays import Flags
from kglink.core.records import INVERSE_STEP, PATH_STEP
from kglink.core.vocabulary import RDF

MAX_DEPTH = 64  # room for an RDF list of authors
MAX_OWNERS = 50  # a node that more entities share describes none of them
MAX_HELPERS = 200  # per owner and step, which bounds the cost of a hub
MOSTLY = 0.9

_LIST_STEP = rf"^{RDF}(?:first|rest|_\d+)$"  # a place in a list is no part of what a value means


def is_among(column: str, marked: Flags) -> pl.Expr:
    return pl.lit(pl.Series(marked)).gather(column)


def step(predicates: pl.Series) -> pl.Expr:
    """The column `predicate` as a step of a path."""
    return pl.lit(predicates.zip_with(~predicates.str.contains(_LIST_STEP), pl.Series([None], dtype=pl.String))).gather(
        "predicate"
    )


def extended(next_step: pl.Expr) -> pl.Expr:
    return pl.concat_str("path", next_step, separator=PATH_STEP, ignore_nulls=True)


def helper_paths(relations: pl.DataFrame, predicates: pl.Series, is_helper: Flags) -> pl.DataFrame:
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
    onward = inward.filter(from_helper).select(node="subject", next="object", step=step(predicates))
    reached = frontier
    for _ in range(MAX_DEPTH):
        frontier = (
            frontier.join(onward, on="node")
            .select("owner", node="next", path=extended(pl.col("step")))
            .join(reached, on=["owner", "node"], how="anti")
            .group_by("owner", "node")
            .agg(pl.col("path").min())
            .filter(pl.len().over("owner") <= MAX_HELPERS)
        )
        if frontier.is_empty():
            break
        reached = pl.concat([reached, frontier])
    return reached


def attachments(neighbours: pl.DataFrame, is_named: Flags) -> pl.DataFrame:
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
