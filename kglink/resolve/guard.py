"""Joins links into clusters, the strongest first, and refuses each that would join things which are kept apart."""

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Floats, Ids
from kglink.core.pairs import Pairs
from kglink.resolve.partition import components, pair_keys, ranks

# Two entities under one rule, with different sides, never share a cluster. `reason` tells the user why.
APART = pl.Schema({"entity": pl.Int64, "rule": pl.Int64, "side": pl.Int64, "reason": pl.String})


def rules_of(*parts: pl.DataFrame) -> pl.DataFrame:
    """Frames of `APART` as one, with their rules kept distinct and in order."""
    rules = pl.concat(part.select(*APART).cast(APART).with_columns(part=number) for number, part in enumerate(parts))
    entity, side = pl.col("entity"), pl.col("side")
    rules = rules.with_columns(rule=pl.struct("part", "rule").rank("dense").cast(pl.Int64))
    # An entity on both sides is stated to be the same as something that it differs from. It joins neither.
    own = pl.when(side.n_unique().over("entity", "rule") > 1).then(-1 - entity).otherwise(side)
    return rules.with_columns(side=own).select(*APART).unique()


def pair_rules(pairs: Pairs, reason: str) -> pl.DataFrame:
    """A frame of `APART` that keeps the two ends of each pair apart. The `rule` is the pair's position."""
    ends = (pl.DataFrame({"entity": end}).with_row_index("rule") for end in (pairs.source, pairs.target))
    sides = (end.with_columns(side=side, reason=pl.lit(reason)) for side, end in enumerate(ends))
    return pl.concat(sides).select(*APART).cast(APART)


def accepted(links: Pairs, strength: Floats, apart: pl.DataFrame, size: int) -> Flags:
    """The links that Kruskal's algorithm would keep, if it also refused those that break a rule.

    Chains that do not touch are independent. All of them try their next links at once: twice as many after a
    success, and half as many after a failure, until a single link fails.
    """
    chain = components(links, size)
    is_kept: Flags = ~np.isin(chain[links.source], chain[_breaking(apart, chain)])
    if is_kept.all():
        return is_kept
    waiting = np.argsort(-strength, kind="stable")
    waiting = waiting[~is_kept[waiting]]
    waiting = waiting[clashes(links[waiting], np.arange(size), apart)["reason"].is_null().to_numpy()]
    cluster: Ids = np.arange(size)
    step = np.full(size, max(len(links), 1))
    while len(waiting):
        owner = chain[links.source[waiting]]
        counts = np.bincount(owner, minlength=size)
        step, apart = np.minimum(step, counts), apart.filter((counts > 0)[chain[apart["entity"].to_numpy()]])
        ends = Pairs(cluster[links.source[waiting]], cluster[links.target[waiting]])
        is_tried = ranks(owner) < step[owner]
        failed = np.bincount(chain[_breaking(apart, components(ends[is_tried], size)[cluster])], minlength=size) > 0
        is_good, keys = is_tried & ~failed[owner], pair_keys(ends.source, ends.target)
        is_refused = np.isin(keys, keys[is_tried & failed[owner] & (step[owner] == 1)])
        is_kept[waiting[is_good]] = True
        cluster, waiting = components(ends[is_good], size)[cluster], waiting[~is_good & ~is_refused]
        step = np.where(failed, np.maximum(step // 2, 1), step * 2)
    return is_kept


def _breaking(apart: pl.DataFrame, cluster: Ids) -> Ids:
    """The entities that share a cluster with one that they must stay apart from."""
    placed = apart.with_columns(cluster=cluster[apart["entity"].to_numpy()])
    return placed.filter(pl.col("side").n_unique().over("cluster", "rule") > 1)["entity"].to_numpy()


def clashes(pairs: Pairs, cluster: Ids, apart: pl.DataFrame) -> pl.DataFrame:
    """For each pair, a `rule` that joining its two clusters would break, its `reason`, and the `first` entity and
    the `last` that it keeps apart. These are null where there is none.
    """
    held = (
        apart.with_columns(cluster=cluster[apart["entity"].to_numpy()])
        .sort("entity")
        .unique(["cluster", "rule"], keep="first")
    )
    asked = pl.DataFrame({"cluster": cluster[pairs.source], "other": cluster[pairs.target]}).with_row_index()
    found = (
        asked.join(held, on="cluster")
        .join(held, left_on=["other", "rule"], right_on=["cluster", "rule"])
        .filter(pl.col("side") != pl.col("side_right"))
        .sort("rule")
        .unique("index", keep="first")
        .select("index", "rule", "reason", first="entity", last="entity_right")
    )
    return asked.select("index").join(found, on="index", how="left", maintain_order="left").drop("index")
