"""Ids for clusters that stay the same from one run to the next."""

from collections.abc import Container
from hashlib import blake2b
from itertools import count

import polars as pl

_MEMBER = ["table", "member"]


def cluster_ids(members: pl.DataFrame, previous: pl.DataFrame) -> pl.DataFrame:
    """An `id` for each `cluster`: that of the earlier cluster that it overlaps most, or else a hash of its members.

    Both frames have `cluster`, `member`, `label` and `table`, which tells the tables apart and is 0 for an IRI.
    """
    key = pl.col("member").unique().sort().str.join("\n")
    # Tables may use the same row ids, so two clusters can have the same key. Their labels then decide the order.
    clusters = (
        members.group_by("cluster")
        .agg(key=key, labels=pl.format("{}\t{}", "member", pl.col("label").fill_null("")).sort().str.join("\n"))
        .sort("key", "labels", "cluster")
    )
    clusters = clusters.join(
        _inherited(members, previous, clusters["cluster"]), on="cluster", how="left", maintain_order="left"
    )
    taken, ids = set(previous["cluster"]), []
    for key_text, inherited in clusters.select("key", "id").rows():
        ids.append(inherited or _new_id(key_text, taken))
        taken.add(ids[-1])
    return clusters.select("cluster", id=pl.Series(ids, dtype=pl.String))


def _new_id(key: str, taken: Container[str]) -> str:
    hashes = (blake2b(f"{attempt}\n{key}".encode(), digest_size=8).hexdigest() for attempt in count())
    return next(f"c{digits}" for digits in hashes if f"c{digits}" not in taken)


def _inherited(members: pl.DataFrame, previous: pl.DataFrame, order: pl.Series) -> pl.DataFrame:
    """Each earlier `id` goes to one `cluster` at most, the largest overlaps first."""
    overlaps = (
        members.unique(_MEMBER)
        .join(previous.select(*_MEMBER, id="cluster").unique(), on=_MEMBER)
        .group_by("cluster", "id")
        .len()
        .join(order.to_frame().with_row_index(), on="cluster")
        .sort("len", "id", "index", descending=[True, False, False])
        .select("cluster", "id")
    )
    given = overlaps.clear()
    while len(overlaps):
        given = pl.concat([given, overlaps.filter(pl.all_horizontal(pl.all().is_first_distinct()))])
        overlaps = overlaps.join(given, on="cluster", how="anti", maintain_order="left").join(
            given, on="id", how="anti", maintain_order="left"
        )
    return given
