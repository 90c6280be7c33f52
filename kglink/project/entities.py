"""The entities of a run by name, so that decisions can be checked and applied without loading the inputs."""

from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl

from kglink.core.errors import InputError
from kglink.core.vocabulary import EQUIVALENT_CLASS, SAME_AS
from kglink.project.decisions import PAIR


@dataclass(frozen=True, eq=False)
class Entities:
    sides: tuple[pl.DataFrame, ...]  # node, label, linkable, is_class, deprecated, replacement; sorted by node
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
        swaps = {a + end: b + end for a, b in (PAIR, PAIR[::-1]) for end in ("", "_label") if a + end in pairs.columns}
        is_turned = (
            pairs["source"] > pairs["target"] if self.is_pool else ~self._has(pairs) & self._has(pairs.rename(swaps))
        )
        return pairs.with_columns(pl.when(is_turned).then(b).otherwise(a).alias(a) for a, b in swaps.items())

    def facing(self, links: pl.DataFrame) -> Self:
        """With the sides as an earlier run's `links` have them."""
        turned = (self.oriented(links)["source"] != links["source"]).sum()
        return replace(self, sides=self.sides[::-1]) if 2 * turned > len(links) else self

    def described(self, source: str, target: str, *, to_link: bool) -> dict[str, Any]:
        """The fields of a decision that name a pair of these entities."""
        source, target = self.oriented(pl.DataFrame({"source": [source], "target": [target]})).row(0)
        ours, theirs = self._entity("source", source, to_link), self._entity("target", target, to_link)
        if source == target and not any(self.are_rows):
            raise InputError(f"Both ends are {source}, which is always one thing. Give two different ones.")
        predicate = EQUIVALENT_CLASS if ours["is_class"] and theirs["is_class"] else SAME_AS
        labels = {"source_label": ours["label"], "target_label": theirs["label"]}
        return {"source": source, "target": target, "predicate": predicate} | labels

    def _has(self, pairs: pl.DataFrame) -> pl.Series:
        source, target = (self.look_up(side, pairs[side])["node"].is_not_null() for side in PAIR)
        return source & target

    def _entity(self, side: str, name: str, to_link: bool) -> dict[str, Any]:
        entity = self.look_up(side, pl.Series([name])).row(0, named=True)
        if entity["node"] is None:  # a run has ended since its name was looked up
            raise InputError(f"{name} is not in the latest run.")
        if to_link and not entity["linkable"]:
            reason = "is deprecated" if entity["deprecated"] else "is not among the entities that this project links"
            advice = f"Use its replacement, {entity['replacement']}." if entity["replacement"] else "Check the id."
            raise InputError(f"{name} {reason}, so it cannot get a link. {advice}")
        return entity
