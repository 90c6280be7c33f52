"""Joins links into clusters, the strongest first, and refuses each that would join things which are kept apart."""

import numpy as np
import polars as pl

from kglink.cluster.partition import components, pair_keys, ranks
from kglink.model.arrays import Flags, Floats, Ids
from kglink.model.pairs import Pairs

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


def accepted(links: Pairs, strength: Floats, apart: pl.DataFrame, size: int) -> Flags:
    """The links that Kruskal's algorithm would keep, if it also refused those that break a rule.

    Chains that do not touch are independent. All of them try their next links at once: twice as many after a
    success, and half as many after a failure, until a single link fails.
    """
    is_kept = np.zeros(len(links), bool)
    chain = components(links, size)
    waiting = np.argsort(-strength, kind="stable")
    waiting = waiting[clashes(links[waiting], np.arange(size), apart)["reason"].is_null().to_numpy()]
    cluster: Ids = np.arange(size)
    step = np.full(size, max(len(links), 1))
    while len(waiting):
        owner = chain[links.source[waiting]]
        counts = np.bincount(owner, minlength=size)
        step, apart = np.minimum(step, counts), apart.filter((counts > 0)[chain[apart["entity"].to_numpy()]])
        ends = Pairs(cluster[links.source[waiting]], cluster[links.target[waiting]])
        is_tried = ranks(owner) < step[owner]
        broken = apart.with_columns(cluster=components(ends[is_tried], size)[cluster[apart["entity"].to_numpy()]])
        broken = broken.filter(pl.col("side").n_unique().over("cluster", "rule") > 1)
        failed = np.bincount(chain[broken["entity"].to_numpy()], minlength=size) > 0
        is_good, keys = is_tried & ~failed[owner], pair_keys(ends.source, ends.target)
        is_refused = np.isin(keys, keys[is_tried & failed[owner] & (step[owner] == 1)])
        is_kept[waiting[is_good]] = True
        cluster, waiting = components(ends[is_good], size)[cluster], waiting[~is_good & ~is_refused]
        step = np.where(failed, np.maximum(step // 2, 1), step * 2)
    return is_kept


def clashes(pairs: Pairs, cluster: Ids, apart: pl.DataFrame) -> pl.DataFrame:
    """For each pair, a rule that joining its two clusters would break: its `reason`, and the `first` entity and the
    `last` that it keeps apart. These are null where there is none.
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
        .select("index", "reason", first="entity", last="entity_right")
    )
    return asked.select("index").join(found, on="index", how="left", maintain_order="left").drop("index")
