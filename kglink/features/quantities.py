"""Numbers and dates that go together among the links without being equal: seconds and minutes, two shops' prices."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import polars as pl

from kglink.core.arrays import Features, Floats
from kglink.core.groups import Groups, best_of, combinations
from kglink.core.pairs import Pairs
from kglink.core.records import Drafts, Records
from kglink.core.text.values import IS_DATED
from kglink.features.comparison import Comparison, PseudoLabels
from kglink.index.index import Index

MIN_LINKS = 15
MAX_RELATIONS = 10
MAX_VALUES = 4  # of a property
MAX_AMOUNTS = 100  # of an entity
_MOST_LINKS = 4000  # more add nothing
_MOST_ROWS = 400_000  # of values side by side, which bounds the cost of a wide table
_NARROWER = 0.5  # a relation leaves at most this share of the spread that the two values have apart
_FINEST = 0.05  # a spread counts as at least this, so that a constant is related to nothing


def _measured(records: Records) -> pl.DataFrame:
    values = records.values.select("entity", "property", "number", "year", "month", "day")
    return values.filter(pl.col("year").is_not_null() | (pl.col("number") != 0))


def _scales(records: Records) -> pl.DataFrame:
    dated = records.in_batches(lambda batch: _measured(batch).select("entity", "property", is_time=IS_DATED))
    return pl.concat(dated).group_by("property").agg(pl.col("is_time").mean() > 0.8)


def _amounts(records: Records, scales: pl.DataFrame) -> pl.DataFrame:
    """`entity`, `property`, `is_time` and `amount`, on which a step of 1 is a year or a tenth of the value."""
    number, is_time = pl.col("number"), pl.col("is_time")
    values = _measured(records).join(scales, on="property", maintain_order="left")
    within_year = ((pl.col("month") - 1) / 12 + (pl.col("day").fill_null(15) - 1) / 372).fill_null(0.5)
    amount = pl.when(is_time).then(pl.coalesce("year", number) + within_year).otherwise(10 * number.abs().log())
    amounts = values.select("entity", "property", is_time, amount=amount).filter(pl.col("amount").is_finite())
    return amounts.filter(pl.int_range(pl.len()).over("entity") < MAX_AMOUNTS)


@dataclass(frozen=True)
class Relation:
    source: int  # a property
    target: int
    offset: float  # the source's amount less the target's


class _Side:
    def __init__(self, records: Records, graph: "_Side | None" = None) -> None:
        """Which properties hold times is taken from `graph` if that is given."""
        self.scales: pl.DataFrame = graph.scales if graph else _scales(records)
        self.amounts = pl.concat(records.in_batches(lambda batch: _amounts(batch, self.scales)))
        self._entities = len(records)
        self._columns: dict[int, tuple[Groups, Floats]] = {}

    def column(self, property_id: int) -> tuple[Groups, Floats]:
        if property_id not in self._columns:
            rows = self.amounts.filter(property=property_id)
            self._columns[property_id] = Groups(rows["entity"], self._entities, MAX_VALUES), rows["amount"].to_numpy()
        return self._columns[property_id]


class Quantities(Comparison[_Side]):
    """A score for each relation, from 0 to 1, and -1 where either entity lacks the property."""

    features: ClassVar = {}
    is_fitted = True

    def fit(self, labels: PseudoLabels) -> None:
        self._relations = self._related(labels.typical) if len(labels.typical) >= MIN_LINKS else []

    def _related(self, links: Pairs) -> list[Relation]:
        """The pairs of properties that tell most about each other among `links`."""
        rows, key = self._side_by_side(links[:: len(links) // _MOST_LINKS + 1]), ["property", "property_target"]
        if self.inputs.alignment.is_complete:
            rows = rows.join(self.inputs.alignment.pairs, on=key, how="semi")
        gap, worth = pl.col("amount") - pl.col("amount_target"), pl.col("worth")
        left = (_spread(gap) + _FINEST) / (_spread(pl.col("amount")) + _spread(pl.col("amount_target")) + _FINEST)
        found = (
            rows.group_by(key)
            .agg(offset=gap.median(), links=pl.col("link").n_unique(), left=left)
            .filter(pl.col("links") >= MIN_LINKS, pl.col("left") < _NARROWER)
            .with_columns(worth=-pl.col("left").log() * pl.col("links"))
            .filter(pl.any_horizontal(worth == worth.max().over(side) for side in key))
            .sort(-worth, *key)
        )
        return [Relation(*row) for row in found.select(*key, "offset").head(MAX_RELATIONS).rows()]

    def place(self, batch: Index) -> _Side | None:
        if not self._relations:
            return None
        source = self.inputs.source.part(_Side)
        return _Side(batch.records, source) if isinstance(batch.records, Drafts) else source

    def transform(self, placed: _Side, pairs: Pairs) -> Features:
        found, target = {}, self.inputs.target.part(_Side)
        for number, relation in enumerate(self._relations):
            (ours, amounts), (theirs, others) = placed.column(relation.source), target.column(relation.target)
            pair, left, right = combinations(ours, theirs, pairs)
            gap = np.abs(amounts[left] - others[right] - relation.offset)
            found[f"/{number}"] = best_of(pair, np.exp(-np.sqrt(gap) / 1.5), len(pairs), missing=-1)
        return found

    def _side_by_side(self, links: Pairs) -> pl.DataFrame:
        ours, theirs = (
            pl.Series("entity", end, pl.UInt32)
            .to_frame()
            .with_row_index("link")
            .join(side.part(_Side).amounts, on="entity")
            for side, end in ((self.inputs.source, links.source), (self.inputs.target, links.target))
        )
        rows = np.prod([np.bincount(side["link"], minlength=len(links)) for side in (ours, theirs)], axis=0)
        ours = ours.filter(pl.col("link") % (int(rows.sum()) // _MOST_ROWS + 1) == 0)
        return ours.join(theirs, on=["link", "is_time"], suffix="_target")


def _spread(amount: pl.Expr) -> pl.Expr:
    return (amount - amount.median()).abs().median()
