"""Values that mean the same under any property: identifiers, dates and places."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from kglink.core.arrays import Features, Flags, Floats, Sparse
from kglink.core.groups import Groups, best_of, combinations
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.text.values import LIKE_A_YEAR
from kglink.features import similarities
from kglink.features.comparison import AGAINST, FOR, NEUTRAL, Comparison
from kglink.features.intersect import shared_sums
from kglink.index.index import Index
from kglink.index.terms import TermTable

MAX_DATES = 6
YEAR = pl.coalesce("year", pl.when(LIKE_A_YEAR & (pl.col("number") % 1 == 0)).then("number")).alias("year")


def _schemes(records: Records) -> TermTable:
    return TermTable(records.identifiers.select("entity", term=pl.col("scheme").hash()), len(records))


@dataclass(frozen=True, eq=False)
class _Schemes:
    held: Sparse  # in the target's columns
    has_unnamed: tuple[Flags, Flags]  # on each side


class Schemes(Comparison[_Schemes]):
    """Whether both entities have an identifier of one scheme. If the two are not equal, that speaks against a link."""

    features: ClassVar = {"known": AGAINST}

    def place(self, batch: Index) -> _Schemes | None:
        if not len(batch.records.identifiers):
            return None
        sides = batch.part(_schemes), self.inputs.target.part(_schemes)
        unnamed = (side.matrix @ (side.vocabulary == pl.Series([""]).hash()[0]) != 0 for side in sides)
        return _Schemes(sides[0].in_columns_of(sides[1]), (next(unnamed), next(unnamed)))

    def transform(self, placed: _Schemes, pairs: Pairs) -> Features:
        target = self.inputs.target.part(_schemes)
        (shared,) = shared_sums(placed.held, target.matrix, pairs, np.ones((len(target.vocabulary), 1)))
        is_named = ~placed.has_unnamed[0][pairs.source] & ~placed.has_unnamed[1][pairs.target]
        return {"known": np.minimum(shared, 1), "/unrelated": (is_named & (shared == 0)).astype(np.float32)}


def _dates(records: Records) -> pl.DataFrame:
    return records.values.select("entity", YEAR, "month", "day").drop_nulls("year").unique(maintain_order=True)


class _Dates:
    def __init__(self, records: Records) -> None:
        rows = pl.concat(records.in_batches(_dates))
        self.groups, self.parts = (
            Groups(rows["entity"], len(records), MAX_DATES),
            rows.drop("entity").cast(pl.Float32).to_numpy(),
        )


class Dates(Comparison[_Dates]):
    """Each date of the entity that has fewer, beside the nearest of the other's."""

    features: ClassVar = {"known": NEUTRAL, "best": FOR, "worst": FOR, "apart": AGAINST}

    def place(self, batch: Index) -> _Dates | None:
        dates = batch.part(_Dates)
        return dates if len(dates.parts) and len(self.inputs.target.part(_Dates).parts) else None

    def transform(self, placed: _Dates, pairs: Pairs) -> Features:
        target, size = self.inputs.target.part(_Dates), len(pairs)
        pair, ours, theirs = combinations(placed.groups, target.groups, pairs)
        left, right = placed.parts[ours].astype(float), target.parts[theirs].astype(float)
        alike, worst = similarities.dates(left, right), np.zeros(size, np.float32)
        for groups, rows, entities in ((placed.groups, ours, pairs.source), (target.groups, theirs, pairs.target)):
            slot = pair * MAX_DATES + rows - groups.starts[entities][pair]
            each = best_of(slot, alike, size * MAX_DATES, -1).reshape(size, MAX_DATES)
            worst = np.maximum(worst, np.where(each < 0, 2, each).min(axis=1) % 2)
        is_known = np.bincount(pair, minlength=size) > 0
        years = -best_of(pair, -np.abs(left[:, 0] - right[:, 0]), size, -1e4) * is_known
        return {
            "known": is_known.astype(np.float32),
            "best": best_of(pair, alike, size),
            "worst": worst,
            "apart": np.minimum(np.log1p(years) / 4, 1.2),
        }


def _points(records: Records) -> Floats:
    return records.entities.select("latitude", "longitude").to_numpy()


class Places(Comparison[Floats]):
    """Nearness is 1 within ten metres, and falls to 0 at a thousand kilometres."""

    features: ClassVar = {"known": NEUTRAL, "nearness": FOR, "apart": AGAINST}

    def place(self, batch: Index) -> Floats | None:
        return None if np.isnan(points := batch.part(_points)).all() else points

    def transform(self, placed: Floats, pairs: Pairs) -> Features:
        distance = similarities.kilometres(placed[pairs.source], self.inputs.target.part(_points)[pairs.target])
        tens = np.log10(distance + 1e-9).astype(np.float32)
        return {
            "known": (~np.isnan(distance)).astype(np.float32),
            "nearness": np.nan_to_num(np.clip((3 - tens) / 5, 0, 1)),
            "apart": np.nan_to_num(np.clip((tens - 1) / 2, 0, 1.5)),
        }
