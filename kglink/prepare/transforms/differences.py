"""Where two values differ, as pairs of phrases that might be a transformation."""

import polars as pl

MAX_WORDS = 24  # longer values are prose, whose differences do not recur
_MAX_PHRASE_WORDS = 12
_MAX_RUNS = 3


def differences(values: pl.DataFrame) -> pl.DataFrame:
    """For the `left` and `right` text of each `case`: the phrases `from` and `to`, and where each starts and ends.

    Each run of words that one value lacks is paired with each such run of the other. Since a phrase may hold a word
    that both have, so are the stretches from the first such word to the last, and the whole values.
    """
    values = values.filter(pl.col("left") != pl.col("right")).select("case", pl.col("left", "right").str.split(" "))
    left, right = _runs(values, "left", "right"), _runs(values, "right", "left")
    stretches = [side.group_by("case").agg(pl.col("start").min(), pl.col("end").max()) for side in (left, right)]
    wholes = values.select(
        "case",
        start=pl.lit(0, pl.Int64),
        end=pl.col("left").list.len().cast(pl.Int64),
        start_right=pl.lit(0, pl.Int64),
        end_right=pl.col("right").list.len().cast(pl.Int64),
    )
    few = pl.len().over("case") <= _MAX_RUNS
    spans = [
        left.filter(few).join(right.filter(few), on="case"),
        stretches[0].join(stretches[1], on="case"),
        wholes.join(pl.concat([left, right]), on="case", how="semi"),
    ]
    size, size_right = pl.col("end") - pl.col("start"), pl.col("end_right") - pl.col("start_right")
    phrases = {
        "from": pl.col("left").list.slice("start", size).list.join(" "),
        "to": pl.col("right").list.slice("start_right", size_right).list.join(" "),
        "is_whole": (size == pl.col("left").list.len()) & (size_right == pl.col("right").list.len()),
    }
    found = pl.concat(spans).unique().filter(pl.max_horizontal(size, size_right) <= _MAX_PHRASE_WORDS)
    return found.join(values, on="case").with_columns(**phrases).drop("left", "right")


def _runs(values: pl.DataFrame, own: str, other: str) -> pl.DataFrame:
    """`case`, `start` and `end` of each run of words that the other value lacks."""
    words = values.select("case", word=own, position=pl.int_ranges(pl.col(own).list.len())).explode("word", "position")
    others = values.select("case", word=other).explode("word")
    lacking = words.join(others, on=["case", "word"], how="anti", maintain_order="left")
    position = pl.col("position")
    runs = lacking.group_by("case", run=position - pl.int_range(pl.len()))
    return runs.agg(start=position.min(), end=position.max() + 1).drop("run")
