"""Values that stand in for a missing one."""

import polars as pl

from kglink.core.text.values import IS_DATED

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


def are_fillers(values: pl.DataFrame) -> pl.Series:
    return values["text"].is_in(COMMON_FILLERS)


def recur_oddly(values: pl.DataFrame) -> pl.Series:
    """A `text` that recurs under a `path` whose other values nearly all occur once."""
    uses, recurs = pl.col("uses"), pl.col("recurs")
    counted = (
        values.select(is_dated=IS_DATED, path=pl.col("path").hash(), value=pl.struct("path", "text").hash())
        .with_columns(uses=pl.len().over("value"))
        .with_columns(recurs=uses >= pl.max_horizontal(3, pl.len().over("path") // 50))
    )
    others, distinct = (~recurs).sum(), (uses == 1).sum()
    # With many recurring values, the property is a category with a long tail.
    few_recur = (recurs / uses).sum() < 2.5
    is_distinctive = (few_recur & (others >= MIN_VALUES) & (distinct >= 0.95 * others)).over("path")
    return counted.select(recurs & (~pl.col("is_dated") | (uses >= 10)) & is_distinctive).to_series()
