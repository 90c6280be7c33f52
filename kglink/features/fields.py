"""Corresponding properties compared one by one, each with the measure that suits its kind."""

import numpy as np
import polars as pl

from kglink.core.arrays import Floats
from kglink.core.groups import Groups, best_of, combinations
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.text.values import LIKE_A_YEAR
from kglink.features import similarities

MAX_VALUES = 4
MAX_LENGTH = 120
MOSTLY = 0.8
_YEAR = pl.coalesce("year", pl.when(LIKE_A_YEAR).then(pl.col("number") // 1))


class _Column:
    def __init__(self, records: Records, property_id: int) -> None:
        self.rows = records.values[np.flatnonzero(records.values["property"].to_numpy() == property_id)]
        self.size = len(records)

    def mostly(self, kind: str) -> bool:
        return self.rows.with_columns(_YEAR)[kind].count() >= MOSTLY * len(self.rows)

    def values(self, kind: str) -> tuple[Groups, Floats]:
        if kind == "text":  # several texts are one sorted set, whichever order they came in
            joined = pl.col("text").str.join(" ").str.slice(0, MAX_LENGTH)
            rows = self.rows.group_by("entity", maintain_order=True).agg(joined)
            return Groups(rows["entity"], self.size, 1), rows["text"].to_numpy()
        rows = self.rows.with_columns(_YEAR).drop_nulls(kind)
        values = rows.select("year", "month", "day").cast(pl.Float64) if kind == "year" else rows["number"]
        return Groups(rows["entity"], self.size, MAX_VALUES), values.to_numpy()


def _texts(left: similarities.Texts, right: similarities.Texts) -> Floats:
    return (similarities.word_set(left, right) + similarities.dice(left, right)) / 2


_MEASURES = {"year": similarities.dates, "number": similarities.numbers, "text": _texts}


class Field:
    """A source property and the target property that corresponds to it."""

    def __init__(self, source: Records, target: Records, properties: tuple[int, int]) -> None:
        left, right = _Column(source, properties[0]), _Column(target, properties[1])
        self.kind = next(kind for kind in _MEASURES if left.mostly(kind) and right.mostly(kind))
        self._property, self._source, self._target = properties[0], left.values(self.kind), right.values(self.kind)

    def similarity(self, pairs: Pairs, drafts: Records | None = None) -> Floats:
        """From 0 to 1, and -1 where either entity lacks the property. `drafts` stand in for the source."""
        source = self._source if drafts is None else _Column(drafts, self._property).values(self.kind)
        pair, ours, theirs = combinations(source[0], self._target[0], pairs)
        scores = _MEASURES[self.kind](source[1][ours], self._target[1][theirs])  # type: ignore[operator]
        return best_of(pair, scores, len(pairs), missing=-1)
