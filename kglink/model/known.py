"""What is settled before matching begins."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from kglink.model.arrays import Flags
from kglink.model.pairs import NO_PAIRS, Pairs

ALIGNED = pl.Schema({"property": pl.UInt32, "property_target": pl.UInt32, "probability": pl.Float64})


@dataclass(frozen=True, eq=False)
class Barriers:
    """Rules that keep entities apart. Entities on different sides of one rule are never the same thing."""

    # entity, rule, side; the target's entities are numbered after the source's.
    members: pl.DataFrame = field(
        default_factory=pl.Schema(dict.fromkeys(("entity", "rule", "side"), pl.Int64)).to_frame
    )
    sources: int = 0

    def between(self, pairs: Pairs) -> Flags:
        ends = pl.DataFrame({"entity": pairs.source, "other": pairs.target + self.sources}).with_row_index()
        met = ends.join(self.members, on="entity").join(
            self.members, left_on=["other", "rule"], right_on=["entity", "rule"]
        )
        return np.isin(np.arange(len(pairs)), met.filter(pl.col("side") != pl.col("side_right"))["index"].to_numpy())


@dataclass(frozen=True, eq=False)
class Alignment:
    """Properties that are known, or thought, to correspond."""

    pairs: pl.DataFrame = field(default_factory=ALIGNED.to_frame)
    is_complete: bool = False  # the user's own table: no other properties are compared with each other


@dataclass(frozen=True, eq=False)
class Known:
    links: Pairs = NO_PAIRS
    shared_iris: Pairs = NO_PAIRS
    rejected: Pairs = NO_PAIRS  # labelled as no match
    asked: Pairs = NO_PAIRS  # to be scored, whether or not a view proposes them
    barriers: Barriers = Barriers()
    alignment: Alignment = Alignment()
