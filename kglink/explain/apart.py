"""Names the statement of the inputs that keeps two entities apart."""

import polars as pl

from kglink.linker.matcher import Matcher
from kglink.resolve.axioms import disjointness


def disjoint_classes(matcher: Matcher, source: str, target: str) -> tuple[str, str] | None:
    """A class of each entity, or one above it, such that the two are stated to share no member."""
    rules = disjointness(matcher.state.graphs)
    ours, theirs = (
        rules.filter(pl.col("class").is_in(types))
        for types in (matcher.source.types(source), matcher.target.types(target))
    )
    met = ours.join(theirs, on="rule").filter(pl.col("side") != pl.col("side_right")).sort("side", "side_right")
    return (met["side"][0], met["side_right"][0]) if len(met) else None
