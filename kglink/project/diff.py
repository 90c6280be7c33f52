"""The links that were added, removed and changed between two runs."""

import polars as pl

from kglink.project.decisions import PAIR

COLUMNS = (
    *("change", "source", "target", "old_target", "cause", "replacement"),
    *("probability", "old_probability", "source_label", "target_label", "old_target_label", "predicate"),
)
_OLD = {name: f"old_{name}" for name in ("target", "probability", "target_label")}


def differences(
    before: pl.DataFrame, after: pl.DataFrame, causes: pl.DataFrame, drift: pl.DataFrame, old_drift: pl.DataFrame
) -> pl.DataFrame:
    """`COLUMNS`, where `change` is added, removed, changed (another target or predicate) or flagged.

    Of several `causes` for a pair, the last counts. `drift` lists the links whose target is deprecated, and
    `old_drift` those that were flagged before, which are no news.
    """
    causes = causes.unique(PAIR, keep="last", maintain_order=True)
    added, removed = (
        ours.join(theirs, on=[*PAIR, "predicate"], how="anti")
        .join(causes, on=PAIR, how="left")
        .with_columns(pl.col("cause").fill_null("unknown"))
        for ours, theirs in ((after, before), (before, after))
    )
    replacements = drift.rename({"target": "old_target"})
    removed = removed.rename(_OLD).join(replacements, on=["source", "old_target"], how="left")
    moved = _only_ones(added).join(_only_ones(removed), on="source")
    # A link mostly goes only because its rival came, or the reverse. The other one's cause says more.
    is_knock_on = pl.col("cause_right").is_in(["rival", "neighbours", "changes elsewhere"])
    moved = moved.with_columns(cause=pl.when(is_knock_on).then("cause").otherwise("cause_right"))
    news = drift.join(old_drift.join(before, on=PAIR, how="semi"), on=drift.columns, how="anti", nulls_equal=True)
    flagged = after.join(news, on=PAIR).with_columns(cause=pl.lit("target deprecated"))
    parts = {
        "added": added.join(moved, on="source", how="anti"),
        "removed": removed.join(moved, on="source", how="anti").rename(
            {"old_target": "target", "old_target_label": "target_label"}
        ),
        "changed": moved,
        "flagged": flagged,
    }
    rows = (part.with_columns(change=pl.lit(name)).sort(PAIR) for name, part in parts.items())
    return pl.concat(rows, how="diagonal").select(COLUMNS)


def _only_ones(links: pl.DataFrame) -> pl.DataFrame:
    return links.filter(pl.col("source").is_unique())
