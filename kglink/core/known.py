"""What is settled before matching begins."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Floats, Ids, looked_up
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.records import Records

ALIGNED = pl.Schema({"property": pl.UInt32, "property_target": pl.UInt32, "probability": pl.Float64})


@dataclass(frozen=True, eq=False)
class Barriers:
    """Rules that keep entities apart. Entities on different sides of one rule are never the same thing."""

    # A group is a class, or the names of one thing. The target's entities are numbered after the source's.
    members: pl.DataFrame = field(default_factory=pl.Schema({"entity": pl.Int64, "group": pl.Int64}).to_frame)
    rules: pl.DataFrame = field(default_factory=pl.Schema(dict.fromkeys(("group", "rule", "side"), pl.Int64)).to_frame)
    sources: int = 0

    def between(self, pairs: Pairs) -> Flags:
        return self.separate(pairs.source, pairs.target + self.sources)

    def separate(self, entities: Ids, others: Ids) -> Flags:
        apart = np.zeros(len(entities), bool)
        if len(self.members):
            ends = pl.DataFrame({"entity": entities, "other": others}).cast(pl.Int64).with_row_index()
            met = ends.join(self.members, on="entity").join(self.members, left_on="other", right_on="entity")
            opposed = (
                met.select("group", "group_right")
                .unique()
                .join(self.rules, on="group")
                .join(self.rules, left_on=["group_right", "rule"], right_on=["group", "rule"])
                .filter(pl.col("side") != pl.col("side_right"))
            )
            apart[met.join(opposed, on=["group", "group_right"], how="semi")["index"].to_numpy()] = True
        return apart


@dataclass(frozen=True, eq=False)
class Alignment:
    """Properties that are known, or thought, to correspond."""

    pairs: pl.DataFrame = field(default_factory=ALIGNED.to_frame)
    is_complete: bool = False  # the user's own table: no other properties are compared with each other

    def probability(self, properties: Pairs) -> Floats:
        """That each pair of properties corresponds, or 0."""
        return looked_up(*self._by_key, properties.keys, 0.0)

    @cached_property
    def _by_key(self) -> tuple[Ids, Floats]:
        source, target, probability = (column.to_numpy() for column in self.pairs.sort("property", "property_target"))
        return Pairs(source.astype(np.int64), target.astype(np.int64)).keys, probability


@dataclass(frozen=True, eq=False)
class Known:
    links: Pairs = NO_PAIRS
    shared_iris: Pairs = NO_PAIRS
    rejected: Pairs = NO_PAIRS  # labelled as no match
    asked: Pairs = NO_PAIRS  # to be scored, whether or not a view proposes them
    barriers: Barriers = Barriers()
    alignment: Alignment = Alignment()

    def open_entities(self, source: Records, target: Records) -> tuple[Flags, Flags]:
        """Who can get a link. An IRI in both inputs cannot, unless one describes it and the other only cites it."""
        ours, theirs = self.shared_iris.source, self.shared_iris.target
        here, there = source.is_described[ours], target.is_described[theirs]
        sides = source.linkable.copy(), target.linkable.copy()
        sides[0][ours] &= here & ~there
        sides[1][theirs] &= there & ~here
        return sides
