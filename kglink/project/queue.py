"""The pairs that a person should look at first."""

import polars as pl

from kglink.project.binding import Binding
from kglink.project.decisions import PAIR

PLAUSIBLE = 0.01  # an unlinked pair below this is not worth asking about
COLUMNS = (*PAIR, "probability", "source_label", "target_label", "linked", "reason")


def candidates(pairs: pl.DataFrame, taught: pl.DataFrame) -> pl.DataFrame:
    """Those of a `RunState`'s pairs that are in question: neither hopeless, nor settled by seeds or labels."""
    is_plausible = (pl.col("probability") >= PLAUSIBLE) | pl.col("outcome").is_not_null()
    rows = pairs.filter(pl.col("given").is_null(), is_plausible).join(taught, on=PAIR, how="anti")
    return rows.select(*PAIR, pl.col("probability").cast(pl.Float64).round(4))


def ordered(
    pairs: pl.DataFrame, links: pl.DataFrame, drift: pl.DataFrame, taught: pl.DataFrame, binding: Binding
) -> pl.DataFrame:
    """`COLUMNS`. What the run could not weigh comes first; then the pairs that it most likely got wrong."""
    proposed = drift.drop_nulls("replacement").select("source", target="replacement").join(links, PAIR, "anti")
    unweighed = pl.concat(
        [
            proposed.with_columns(reason=pl.lit("replacement")),
            binding.withdrawn(taught).select(*PAIR, reason=pl.lit("undone")),
        ]
    ).join(pairs, on=PAIR, how="left")
    rows = pl.concat([unweighed, pairs], how="diagonal").unique(PAIR, keep="first", maintain_order=True)
    rows = binding.still_open(rows.filter(binding.entities.can_link(rows)))
    rows = rows.join(links.select(*PAIR, linked=True), on=PAIR, how="left").with_columns(
        pl.col("linked").fill_null(False)
    )
    probability = pl.col("probability")
    risk = pl.when("linked").then(1 - probability).otherwise(probability)
    rows = rows.sort(pl.col("reason").is_null(), -risk, *PAIR, nulls_last=True)
    usual = pl.when("linked").then(pl.lit("least sure link")).otherwise(pl.lit("possible link"))
    return binding.entities.labelled(rows).with_columns(pl.col("reason").fill_null(usual)).select(COLUMNS)
