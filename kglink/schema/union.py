"""Table union search: the tables whose rows could be stacked under those of a query table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

from kglink.model.arrays import Floats
from kglink.schema.encoder import ColumnEmbeddings, ColumnEncoder
from kglink.schema.kinds import Ints

UNION_COLUMNS = pl.Schema({"table": pl.String, "score": pl.Float64, "matched_columns": pl.Int64})

_VALUES_PER_COLUMN = 100
_NEIGHBOURS = 500
_HALF_SIMILAR = 10.0  # the distance D at which two columns count as half a match

Table = Sequence[pl.Series]  # its columns, as text


@dataclass(frozen=True, eq=False)
class Lake:
    """Tables whose columns are encoded once, for any number of queries. Column names play no part."""

    names: list[str]
    owners: Ints  # the table of each column
    embeddings: ColumnEmbeddings
    encoder: ColumnEncoder

    @classmethod
    def of(cls, tables: Iterable[tuple[str, Table]], encoder: ColumnEncoder) -> Self:
        """There must be at least one table. Only one is held at a time."""
        names, parts = zip(*((name, embed_table(table, encoder)) for name, table in tables), strict=True)
        owners = np.repeat(np.arange(len(parts)), [len(part.g) for part in parts])
        return cls(list(names), owners, ColumnEmbeddings.joined(parts), encoder)

    def rank(self, query: Table) -> pl.DataFrame:
        """`UNION_COLUMNS`, best first, for the tables that hold a near neighbour of one of the query's columns."""
        own = embed_table(query, self.encoder)
        if not len(own.g) or not len(self.owners):
            return UNION_COLUMNS.to_frame()
        rows = []
        for table in np.unique(self.owners[own.search(self.embeddings, _NEIGHBOURS)[1]]):
            similarities = _similarities(own, self.embeddings[slice(*np.searchsorted(self.owners, [table, table + 1]))])
            matched = similarities[linear_sum_assignment(similarities, maximize=True)]
            score = matched.sum() / np.sqrt(similarities.size)  # a wide table should not win by its choice alone
            rows.append((self.names[table], round(float(score), 4), int((matched >= 0.5).sum())))
        return pl.DataFrame(rows, UNION_COLUMNS, orient="row").sort(-pl.col("score"), "table")


def embed_table(table: Table, encoder: ColumnEncoder) -> ColumnEmbeddings:
    """The embeddings of the columns that hold anything, from values spread evenly over the rows."""
    filled = [values for column in table if len(values := column.drop_nulls())]
    samples = [values.gather_every(-(-len(values) // _VALUES_PER_COLUMN)) for values in filled]
    columns = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    texts = pl.concat([pl.Series(dtype=pl.String), *samples])
    return encoder.encode(pl.DataFrame({"column": columns, "text": texts}), len(samples))


def _similarities(one: ColumnEmbeddings, other: ColumnEmbeddings) -> Floats:
    distances = np.square(one.h[:, None] - other.h).sum(axis=2) + one.g[:, None] + other.g
    return np.asarray(1 / (1 + distances / _HALF_SIMILAR))
