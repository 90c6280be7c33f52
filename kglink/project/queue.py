"""The pairs that a person should look at first."""

import polars as pl

from kglink.core.vocabulary import RELATIONS
from kglink.project.binding import Binding
from kglink.project.decisions import PAIR, by_pair
from kglink.project.entities import Entities

PLAUSIBLE = 0.01  # an unlinked pair below this is not worth asking about
COLUMNS = (*PAIR, "probability", "source_label", "target_label", "linked", "reason")


def candidates(pairs: pl.DataFrame, taught: pl.DataFrame, entities: Entities) -> pl.DataFrame:
    """Those of a `RunState`'s pairs that are in question: neither hopeless, nor settled by seeds or labels."""
    is_plausible = (pl.col("probability") >= PLAUSIBLE) | pl.col("outcome").is_not_null()
    rows = pairs.filter(pl.col("given").is_null(), is_plausible).join(taught, PAIR, "anti", maintain_order="left")
    return _linkable(rows.select(*PAIR, pl.col("probability").cast(pl.Float64).round(4)), entities)


def ordered(
    pairs: pl.DataFrame, links: pl.DataFrame, drift: pl.DataFrame, taught: pl.DataFrame, binding: Binding
) -> pl.DataFrame:
    """`COLUMNS`. What the run could not weigh comes first; then the `candidates` that it most likely got wrong."""
    proposed = drift.drop_nulls("replacement").select("source", target="replacement").join(links, PAIR, "anti")
    seen = binding.entities.oriented(by_pair(binding.history)).filter("is_main")  # not each long shot of a `none`
    undone = binding.withdrawn(taught).join(seen, PAIR, "semi").select(*PAIR, reason=pl.lit("undone"))
    urgent = pl.concat([proposed.with_columns(reason=pl.lit("replacement")), undone]).unique(PAIR, keep="first")
    urgent = _linkable(urgent.join(pairs.select(*PAIR, "probability"), PAIR, "left").sort(PAIR), binding.entities)
    rows = pl.concat([urgent, pairs.join(urgent, PAIR, "anti", maintain_order="left")], how="diagonal")
    rows = binding.still_open(rows).join(links.select(*PAIR, linked=True), PAIR, "left", maintain_order="left")
    rows = rows.with_columns(pl.col("linked").fill_null(False))
    risk = pl.when("linked").then(1 - pl.col("probability")).otherwise("probability")
    rows = rows.sort(pl.col("reason").is_null(), -risk, nulls_last=True, maintain_order=True)
    usual = pl.when("linked").then(pl.lit("least sure link")).otherwise(pl.lit("possible link"))
    return rows.with_columns(pl.col("reason").fill_null(usual)).select(COLUMNS)


def with_proposed(rows: pl.DataFrame, proposed: pl.DataFrame, binding: Binding) -> pl.DataFrame:
    """The proposed relations come last. A pair that may also be an equivalence keeps its place."""
    reason = pl.col("predicate").replace({iri: f"proposed as {word}" for word, iri in RELATIONS.items()})
    proposed = proposed.join(binding.decided, PAIR, "anti").sort("probability", *PAIR)
    proposed = proposed.with_columns(linked=False, reason=reason).select(COLUMNS)
    rows = rows.update(proposed.select(*PAIR, "reason"), PAIR)
    return pl.concat([rows, proposed.join(rows, PAIR, "anti", maintain_order="left")])


def _linkable(pairs: pl.DataFrame, entities: Entities) -> pl.DataFrame:
    return entities.labelled(pairs.filter(entities.can_link(pairs)))
