"""Why a pair between two clusters is withheld, and the chain that it would have closed."""

import numpy as np
import polars as pl

from kglink.core.arrays import Ids
from kglink.core.pairs import Pairs, Scored
from kglink.resolve.chains import paths
from kglink.resolve.guard import clashes


def reasons(
    withheld: Pairs, cluster: Ids, links: Pairs, apart: pl.DataFrame, unlike: Scored, names: pl.Series
) -> pl.DataFrame:
    """`reason` and `chain` for each pair. A chain runs between the two members that keep the clusters apart."""
    found = clashes(withheld, cluster, apart)
    found = found.select(pl.col(column.name).fill_null(column) for column in _contrasts(withheld, cluster, unlike))
    chained = found["reason"].is_not_null().arg_true().to_numpy()
    chains = pl.repeat(None, len(withheld), dtype=pl.String, eager=True)
    if len(chained):
        (first, last), pairs = found[chained].select("first", "last").to_numpy().T, withheld[chained]
        starts, ends = np.column_stack([first, pairs.target]), np.column_stack([pairs.source, last])
        steps = paths(links, cluster, starts.ravel(), ends.ravel())
        halves = steps.select(pair=pl.col("path") // 2, name=names.gather(steps["entity"]))
        joined = halves.group_by("pair", maintain_order=True).agg(pl.col("name").str.join(" = "))
        chains = chains.scatter(chained, joined["name"])
    return found.select(pl.col("reason").fill_null("doubtful"), chain=chains)


def _contrasts(withheld: Pairs, cluster: Ids, unlike: Scored) -> pl.DataFrame:
    """As `clashes`: for a pair that is alike itself, the least alike members of its two clusters."""
    pairs = unlike.pairs
    both_ways = pl.concat(
        pl.DataFrame(
            {"ours": cluster[first], "theirs": cluster[last], "first": first, "last": last, "alike": unlike.probability}
        )
        for first, last in ((pairs.source, pairs.target), (pairs.target, pairs.source))
    )
    asked = pl.DataFrame({"ours": cluster[withheld.source], "theirs": cluster[withheld.target]}).with_row_index()
    least = (
        asked.filter(~withheld.within(pairs))
        .join(both_ways, on=["ours", "theirs"])
        .sort("alike", "first", "last")
        .unique("index", keep="first")
        .select("index", "first", "last", reason=pl.lit("unlike"))
    )
    return asked.select("index").join(least, on="index", how="left", maintain_order="left").drop("index")
