"""Which classes of two graphs correspond, judged by their linked members."""

import polars as pl

from kglink.core.graph import Graph
from kglink.core.vocabulary import terms_with_role
from kglink.prepare.schema.columns import node_pairs
from kglink.prepare.schema.ontology import EQUIVALENT, declared_classes

_LISTED = 0.05
_DOUBT = 1  # an imagined member that disagrees, so that a single link proves little


def align_classes(source: Graph, target: Graph, links: pl.DataFrame) -> pl.DataFrame:
    """`source`, `target` and `probability` for pairs of classes, the most probable first.

    The probability is that of a link with an end in either class having its ends in both. So a subclass scores
    lower than the class that fits. Links with an untyped end say nothing, and are not counted.
    """
    left, right = _members(source, "source"), _members(target, "target")
    typed = node_pairs(source, target, links).with_row_index("link").join(left, on="source").join(right, on="target")
    sizes = pl.col("link").n_unique().over("source_class") + pl.col("link").n_unique().over("target_class")
    counts = typed.with_columns(sizes=sizes).group_by("source_class", "target_class", "sizes").len("both")
    found = counts.select(
        source=pl.lit(source.nodes).gather("source_class"),
        target=pl.lit(target.nodes).gather("target_class"),
        probability=(pl.col("both") / (pl.col("sizes") - pl.col("both") + _DOUBT)).round(4),
    )
    names = source.nodes.gather(left["source_class"].unique()), target.nodes.gather(right["target_class"].unique())
    return (
        pl.concat([found, declared_classes(source, target, *names).with_columns(probability=EQUIVALENT)])
        .filter(pl.col("probability") >= _LISTED)
        .sort(-pl.col("probability"), "source", "target")
        .unique(["source", "target"], keep="first", maintain_order=True)
    )


def _members(graph: Graph, side: str) -> pl.DataFrame:
    typing = graph.edges(*terms_with_role("Type")).filter(~pl.lit(graph.is_blank).gather("object")).unique()
    return typing.rename({"subject": side, "object": f"{side}_class"})
