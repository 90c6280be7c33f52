"""The entities of a run by name, so that decisions can be checked and applied without loading the inputs."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from kglink.project.decisions import INVERSES, PAIR


@dataclass(frozen=True, eq=False)
class Entities:
    sides: tuple[pl.DataFrame, ...]  # node, label, linkable, the KINDS, deprecated, replacement; sorted by node
    are_rows: tuple[bool, ...]
    stated: pl.DataFrame  # source, target: IRIs that an input itself says are the same
    is_pool: bool = False  # for clusters: both sides are the same entities, and a pair has no direction

    @classmethod
    def of_pool(cls, pool: pl.DataFrame, stated: pl.DataFrame) -> Self:
        """If the `pool` is of several inputs, it also has the number of each entity's `input`."""
        return cls((pool, pool), (False, False), stated, is_pool=True)

    def look_up(self, side: str, names: pl.Series) -> pl.DataFrame:
        """A row for each name, all null where there is no such entity."""
        table = self.sides[PAIR.index(side)]
        found = table[table["node"].search_sorted(names, side="left").clip(0, len(table) - 1)]
        return found.select(pl.when(pl.col("node") == names).then(pl.all()))

    def can_link(self, pairs: pl.DataFrame) -> pl.Series:
        source, target = (self.look_up(side, pairs[side])["linkable"].fill_null(False) for side in PAIR)
        return source & target

    def labelled(self, pairs: pl.DataFrame) -> pl.DataFrame:
        return pairs.with_columns(self.look_up(side, pairs[side])["label"].alias(f"{side}_label") for side in PAIR)

    def keyed(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Under names that mean one thing everywhere: an IRI does, but a row's id only in its table."""
        prefixes = (f"{side} " * is_row for side, is_row in zip(PAIR, self.are_rows, strict=True))
        return pairs.select(
            (pl.lit(prefix) + pl.col(side)).alias(side) for side, prefix in zip(PAIR, prefixes, strict=True)
        )

    def oriented(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """IRIs can be given in either order, and the inputs may have changed places since."""
        if any(self.are_rows):
            return pairs
        if self.is_pool:
            return turned(pairs, pairs["source"] > pairs["target"])
        return turned(pairs, ~self.has(pairs) & self.has(turned(pairs)))

    def facing(self, links: pl.DataFrame) -> Self:
        """With the sides as an earlier run's `links` have them."""
        moved = (self.oriented(links)["source"] != links["source"]).sum()
        return replace(self, sides=self.sides[::-1]) if 2 * moved > len(links) else self

    def has(self, pairs: pl.DataFrame) -> pl.Series:
        source, target = (self.look_up(side, pairs[side])["node"].is_not_null() for side in PAIR)
        return source & target


def turned(pairs: pl.DataFrame, where: pl.Series | bool = True) -> pl.DataFrame:
    """The same pairs, with their labels and verdicts, from the other end."""
    other = {a + end: pl.col(b + end) for a, b in (PAIR, PAIR[::-1]) for end in ("", "_label")}
    other["verdict"] = pl.col("verdict").replace(INVERSES)
    return pairs.with_columns(
        pl.when(pl.lit(where)).then(new).otherwise(name).alias(name)
        for name, new in other.items()
        if name in pairs.columns
    )
