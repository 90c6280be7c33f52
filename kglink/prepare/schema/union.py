"""Table union search: the tables whose rows could be stacked under those of a query table."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl
from scipy.optimize import linear_sum_assignment

from kglink.core.arrays import Floats
from kglink.prepare.schema.encoder import ColumnEmbeddings, ColumnEncoder
from kglink.prepare.schema.keys import Keys, View
from kglink.prepare.schema.kinds import Ints
from kglink.prepare.schema.shares import containments
from kglink.prepare.schema.values import Values

UNION_COLUMNS = pl.Schema({"table": pl.String, "score": pl.Float64, "matched_columns": pl.Int64})

_VALUES_PER_COLUMN = 100
_NEIGHBOURS = 500
_HALF_SIMILAR = 10.0  # the distance D at which two embeddings count as half alike
_MATCHED = 0.4

Table = Sequence[pl.Series]  # its columns, as text


@dataclass(frozen=True, eq=False)
class Lake:
    """Tables whose columns are encoded once, for any number of queries. Column names play no part."""

    names: list[str]
    owners: Ints  # the table of each column
    embeddings: ColumnEmbeddings
    words: View  # of the columns
    encoder: ColumnEncoder

    @classmethod
    def of(cls, tables: Iterable[tuple[str, Table]], encoder: ColumnEncoder) -> Self:
        """There must be at least one table. Only one is held whole at a time."""
        names, embeddings, samples, count = [], [], [], 0
        for name, table in tables:
            sample, width = _sample(table)
            names.append(name)
            embeddings.append(encoder.encode(sample, width))
            samples.append(sample.with_columns(pl.col("column") + count))
            count += width
        owners = np.repeat(np.arange(len(names)), [len(part.g) for part in embeddings])
        values = pl.concat(samples)
        found = Values.of(values["text"]).words
        words = values["column"].to_numpy()[found["value"]], found["word"]
        return cls(names, owners, ColumnEmbeddings.joined(embeddings), words, encoder)

    def rank(self, query: Table) -> pl.DataFrame:
        """`UNION_COLUMNS`, best first, for the tables that hold a near neighbour of one of the query's columns.

        Two columns are alike by the mean of their embeddings' nearness and the words they share. A table's score is
        that of its best one-to-one assignment of columns.
        """
        own = Lake.of([("", query)], self.encoder)
        if not len(own.owners) or not len(self.owners):
            return UNION_COLUMNS.to_frame()
        width = len(own.owners)
        words = np.concatenate([own.words[0], self.words[0] + width]), np.concatenate([own.words[1], self.words[1]])
        one, other = containments(Keys.of({"words": words}, width + len(self.owners)), width).view("words")
        shared = one.multiply(other).sqrt().toarray()
        rows = []
        for table in np.unique(self.owners[own.embeddings.search(self.embeddings, _NEIGHBOURS)[1]]):
            columns = slice(*np.searchsorted(self.owners, [table, table + 1]))
            similarities = (_nearness(own.embeddings, self.embeddings[columns]) + shared[:, columns]) / 2
            matched = similarities[linear_sum_assignment(similarities, maximize=True)]
            score = matched.sum() / np.sqrt(similarities.size)  # a wide table should not win by its choice alone
            rows.append((self.names[table], round(float(score), 4), int((matched >= _MATCHED).sum())))
        return pl.DataFrame(rows, UNION_COLUMNS, orient="row").sort(-pl.col("score"), "table")


def _sample(table: Table) -> tuple[pl.DataFrame, int]:
    """`column` and `text`, spread evenly over the rows, and the number of columns that hold anything."""
    filled = [values for column in table if len(values := column.drop_nulls())]
    samples = [values.gather_every(-(-len(values) // _VALUES_PER_COLUMN)) for values in filled]
    columns = np.repeat(np.arange(len(samples)), [len(sample) for sample in samples])
    texts = pl.concat([pl.Series(dtype=pl.String), *samples]).str.slice(0, 200)
    return pl.DataFrame({"column": columns, "text": texts}), len(samples)


def _nearness(one: ColumnEmbeddings, other: ColumnEmbeddings) -> Floats:
    distances = np.square(one.h[:, None] - other.h).sum(axis=2) + one.g[:, None] + other.g
    return np.asarray(1 / (1 + distances / _HALF_SIMILAR))
