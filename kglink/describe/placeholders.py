"""Values that stand in for a missing one."""

import polars as pl

COMMON_FILLERS = [
    "unknown",
    "n a",
    "null",
    "none",
    "not available",
    "not applicable",
    "unspecified",
    "tbd",
    "untitled",
]
MIN_VALUES = 20  # fewer cannot show that a property's values are meant to differ


def is_placeholder() -> pl.Expr:
    """A common filler, or a value that recurs in a property whose other values nearly all occur once."""
    uses, total = pl.len().over("property", "text"), pl.len().over("property")
    recurs = uses >= pl.max_horizontal(3, total // 50)
    others = (~recurs).sum().over("property")
    distinct = (uses == 1).sum().over("property")
    # With many recurring values, the property is a category with a long tail.
    few_recur = (recurs / uses).sum().over("property") < 2.5
    by_frequency = (
        recurs
        & (pl.col("year").is_null() | (uses >= 10))
        & few_recur
        & (others >= MIN_VALUES)
        & (distinct >= 0.95 * others)
    )
    return by_frequency | pl.col("text").is_in(COMMON_FILLERS)
