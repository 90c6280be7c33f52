"""What is settled before matching begins: by the inputs themselves, or by people."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Floats, Ids
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.records import Records
from kglink.core.rules import Rule, breaking

ORIGINS = ("key", "statement", "seed", "label", "decision")  # of a pair's constraint. A later overrules an earlier
# Among the values of `settled`: a pair that a rule forbids, but whose scores still show what chance can reach.
LOOKALIKE = np.float32(-0.99)
CONSTRAINT_COLUMNS = pl.Schema(
    {"source": pl.Int64(), "target": pl.Int64(), "same": pl.Boolean(), "origin": pl.Enum(ORIGINS)}
)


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
class Constraints:
    # Must-link and cannot-link pairs, each once and in order: source, target, same, and one of the `ORIGINS`.
    table: pl.DataFrame = field(default_factory=CONSTRAINT_COLUMNS.to_frame)
    barriers: Barriers = Barriers()
    shared_iris: Pairs = NO_PAIRS
    asked: Pairs = NO_PAIRS  # to be scored, whether or not blocking proposes them
    rules: tuple[Rule, ...] = ()  # only a link that a person gave may break one

    @cached_property
    def links(self) -> Pairs:
        return self.pairs(same=True)

    @cached_property
    def rejected(self) -> Pairs:
        return self.pairs(same=False)

    def pairs(self, **wanted: object) -> Pairs:
        return Pairs.of(*self.table.filter(**wanted).select("source", "target"))

    def settled(self, pairs: Pairs) -> Floats:
        """1 for a known link, -1 for a pair that cannot be one, and otherwise 0."""
        is_rejected = pairs.within(self.rejected) | self.barriers.between(pairs) | breaking(self.rules, pairs)
        return np.select([pairs.within(self.links), is_rejected], [1, -1], 0).astype(np.float32)

    def open_entities(self, source: Records, target: Records) -> tuple[Flags, Flags]:
        """Who can get a link. An IRI in both inputs cannot, unless one describes it and the other only cites it."""
        ours, theirs = self.shared_iris.source, self.shared_iris.target
        here, there = source.is_described[ours], target.is_described[theirs]
        sides = source.linkable.copy(), target.linkable.copy()
        sides[0][ours] &= here & ~there
        sides[1][theirs] &= there & ~here
        return sides
