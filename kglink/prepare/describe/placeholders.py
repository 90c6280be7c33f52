"""Values that stand in for a missing one."""

import numpy as np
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


def are_fillers(values: pl.DataFrame) -> pl.Series:
    return values["text"].is_in(COMMON_FILLERS)


def are_repeats(values: pl.DataFrame) -> pl.Series:
    """The values of each entity that says just what an earlier one does. `code` is a number for each `text`."""
    entity, terms = values["entity"].to_numpy(), values.select(pl.struct("property", "code").hash()).to_series()
    contents = np.zeros(int(entity.max(initial=0)) + 1, np.uint64)
    np.add.at(contents, entity, terms.to_numpy())
    return ~pl.Series(contents).is_first_distinct().gather(values["entity"])


def recurring(values: pl.DataFrame) -> pl.DataFrame:
    """The `property` and `code` of each text that recurs under a property whose other values nearly all occur once."""
    uses, recurs = pl.col("uses"), pl.col("recurs")
    counted = (
        values.group_by("property", "code")
        .agg(pl.col("is_dated").first(), uses=pl.len())
        .with_columns(recurs=uses >= pl.max_horizontal(3, uses.sum().over("property") // 50))
    )
    others, distinct = (uses * ~recurs).sum(), (uses == 1).sum()
    # With many recurring values, the property is a category with a long tail.
    is_distinctive = (recurs.sum() <= 2) & (others >= MIN_VALUES) & (distinct >= 0.95 * others)
    odd = counted.filter(recurs & (~pl.col("is_dated") | (uses >= 10)) & is_distinctive.over("property"))
    return odd.select("property", "code")


def are_among(values: pl.DataFrame, texts: pl.DataFrame) -> pl.Series:
    """Whether each value has the `property` and `code` of one of `texts`."""
    rows = values["code"].is_in(texts["code"].implode()).arg_true()
    found = values[rows, texts.columns].with_columns(row=rows).join(texts, on=texts.columns, how="semi")
    return pl.repeat(False, len(values), eager=True).scatter(found["row"], True)
