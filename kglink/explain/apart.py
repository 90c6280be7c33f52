"""Names the statement of the inputs that keeps two entities apart."""

import polars as pl

from kglink.matcher import Matcher
from kglink.pipeline.axioms import Graphs, _listed, _stated, _subclasses
from kglink.vocabulary import OWL


def disjoint_classes(matcher: Matcher, source: str, target: str) -> tuple[str, str] | None:
    """A class of each entity, or one above it, such that the two are stated to share no member."""
    rules = _disjoint(matcher.state.graphs)
    ours, theirs = (
        rules.filter(pl.col("class").is_in(types))
        for types in (matcher.source.types(source), matcher.target.types(target))
    )
    met = ours.join(theirs, on="rule").filter(pl.col("name") != pl.col("name_right")).sort("name", "name_right")
    return (met["name"][0], met["name_right"][0]) if len(met) else None


def _disjoint(graphs: Graphs) -> pl.DataFrame:
    """`rule`, the `name` of a class in it, and each `class` at or below that one."""
    pairs = _stated(graphs, OWL + "disjointWith").with_columns(rule=-1 - pl.int_range(pl.len()))
    listed = _listed(graphs, OWL + "members").select(rule="list", name="object")
    rules = pl.concat([pairs.select("rule", name="subject"), pairs.select("rule", name="object"), listed])
    return _subclasses(graphs, rules.with_columns(pl.col("name").alias("class")))
