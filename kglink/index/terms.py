"""The inverted index of an input's words, codes and values, and the space in which two inputs' terms are compared."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from kglink.core.arrays import (
    Floats,
    Ids,
    Sparse,
    column_counts,
    found_at,
    looked_up,
    moved,
    offsets,
    row_range,
    row_sums,
    unit_rows,
)
from kglink.core.execution import current, in_rows
from kglink.core.frames import distinct_ids
from kglink.core.graph import positions
from kglink.core.records import Records
from kglink.core.text import terms
from kglink.core.views import Embeddings, Terms, Weights
from kglink.index.index import Index, Inputs

SKETCH_WIDTH = 128


def _texts(records: Records) -> pl.DataFrame:
    return pl.concat([records.values.select("entity", "text"), records.names.select("entity", "text")])


def _prose(records: Records) -> pl.DataFrame:
    return _texts(records).filter(pl.col("text").str.contains("[a-z ]")).unique()


def _values(records: Records) -> pl.DataFrame:
    keys = terms.value_keys(records.values).filter(pl.col("grain") < terms.GRAINS - 1).select("entity", "term")
    cell = pl.concat_str(pl.col("latitude", "longitude").round(1), separator=" ")
    cells = records.entities.with_row_index("entity").drop_nulls("latitude").select("entity", term=cell.hash())
    return pl.concat([keys, cells])


TEXT_VIEWS: dict[str, Callable[[Records], pl.DataFrame]] = {
    "name": lambda records: terms.name_keys(records.names),
    "name_grams": lambda records: terms.grams(records.names, 3, spaces=True),
    "name_words": lambda records: terms.words(records.names),
    "words": lambda records: terms.words(_texts(records)),
    "grams": lambda records: terms.grams(_prose(records), 4, spaces=False),
    "codes": lambda records: terms.codes(_texts(records)),
    "identifiers": lambda records: records.identifiers.select("entity", "term"),
    "values": _values,
}


class TermTable:
    """Which entity has which term. The columns are the terms' codes, in order."""

    def __init__(
        self, rows: pl.DataFrame | Iterable[pl.DataFrame], entities: int, stands_for: pl.Series | None = None
    ) -> None:
        """`rows` has `entity` and `term`, and may come in parts from `in_batches`. `stands_for` is as in Records."""
        parts, sizes = [], np.zeros(entities, np.int64)
        for part in [rows] if isinstance(rows, pl.DataFrame) else rows:
            terms = part["term"].unique().sort()
            entity, place = distinct_ids(part.select("entity", positions("term", terms)))
            parts.append((terms.to_numpy(), place.to_numpy()))
            sizes += np.bincount(entity.to_numpy(), minlength=entities)
        self.vocabulary: Ids = pl.concat(pl.Series(terms) for terms, _ in parts).unique().sort().to_numpy()
        columns = np.concatenate(
            [np.searchsorted(self.vocabulary, terms).astype(np.int32)[own] for terms, own in parts]
        )
        shape = entities, len(self.vocabulary)
        self.matrix = csr_matrix((np.ones(len(columns), np.int8), columns, offsets(sizes)), shape)
        self.counts, self.holders = column_counts(self.matrix), int(np.count_nonzero(sizes))
        if stands_for is not None:
            self.counts = (stands_for.to_numpy() @ self.matrix).astype(np.float32)
            self.holders = round(stands_for.filter(sizes > 0).sum())

    @classmethod
    def of(cls, records: Records, view: str) -> Self:
        return cls(records.in_batches(TEXT_VIEWS[view]), len(records), records.stands_for)

    def count(self, vocabulary: Ids) -> Floats:
        """How many entities have each of these terms."""
        return self.counts if vocabulary is self.vocabulary else looked_up(self.vocabulary, self.counts, vocabulary, 0)

    def in_columns_of(self, other: "TermTable") -> Sparse:
        """The matrix, less the terms that `other` lacks."""
        if other is self:
            return self.matrix
        columns, is_known = found_at(other.vocabulary, self.vocabulary)
        columns = np.where(is_known, columns, -1).astype(np.int32)
        return in_rows(
            lambda rows: moved(row_range(self.matrix, rows), columns, len(other.vocabulary)), self.matrix.shape[0]
        )


class TermSpace:
    """The terms of two inputs under one set of weights. Any batch of source records can be placed in it."""

    def __init__(self, source: TermTable, target: TermTable) -> None:
        self._source, self._target = source, target
        self._alone = current().kept(
            Terms.of(target.matrix[:0], target.matrix, self.weights(target.vocabulary)), target.matrix
        )

    @classmethod
    def of(cls, inputs: Inputs, view: str) -> Self:
        return cls(inputs.source.part(TermTable.of, view), inputs.target.part(TermTable.of, view))

    def weights(self, vocabulary: Ids) -> Weights:
        source, target = self._source, self._target
        share = 0.5 if source is target else 1  # an input that is compared with itself counts once
        counts = source.count(vocabulary) * share, target.count(vocabulary) * share
        return Weights(counts, (source.holders * share, target.holders * share))

    def place(self, batch: TermTable) -> Terms:
        view, own = self._alone, self.weights(batch.vocabulary)
        placed = replace(
            view,
            source=batch.in_columns_of(self._target),
            mass=(row_sums(batch.matrix, own.weight), view.mass[1]),
            findable=(row_sums(batch.matrix, own.findable[0]), view.findable[1]),
        )
        return current().kept(placed, view.target)


def text_view(inputs: Inputs, view: str, batch: Index | None = None) -> Terms:
    """One of `TEXT_VIEWS`, for the whole source or for a `batch`."""
    return TermSpace.of(inputs, view).place((inputs.source if batch is None else batch).part(TermTable.of, view))


def sketch(*views: Terms) -> Embeddings:
    """Dense text embeddings: a signed hash of the weighted terms, which keeps cosines roughly as they are."""
    random = np.random.default_rng(0)
    source = np.zeros((views[0].source.shape[0], SKETCH_WIDTH), np.float32)
    target = np.zeros((views[0].target.shape[0], SKETCH_WIDTH), np.float32)
    for view in views:
        size = len(view.weights.weight)
        signs = (
            random.choice(np.array([-1, 1], np.float32), size) * np.sqrt(view.weights.weight) * view.weights.is_shared
        )
        buckets = csr_matrix(
            (signs, random.integers(SKETCH_WIDTH, size=size), np.arange(size + 1)), (size, SKETCH_WIDTH)
        )
        source += unit_rows((view.source @ buckets).toarray())
        target += unit_rows((view.target @ buckets).toarray())
    return Embeddings(unit_rows(source), unit_rows(target))
