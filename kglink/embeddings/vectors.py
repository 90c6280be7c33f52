"""Vectors that users bring, which must already share one space."""

import numpy as np
import polars as pl

from kglink.core.arrays import Floats, unit_rows
from kglink.core.errors import InputError
from kglink.core.graph import positions
from kglink.core.records import Records
from kglink.core.views import Embeddings

_SHAPE = "Give a column 'id', and either columns of numbers or one column of lists of numbers."


def given_vectors(
    source: Records, target: Records, source_vectors: pl.DataFrame, target_vectors: pl.DataFrame
) -> Embeddings:
    """Each table has a column `id`, and number columns or a list column. An entity without a row gets zeros."""
    ours, theirs = _placed(source, source_vectors, "source"), _placed(target, target_vectors, "target")
    if ours.shape[1] != theirs.shape[1]:
        raise InputError(
            f"The source's vectors have {ours.shape[1]} numbers each and the target's {theirs.shape[1]}. "
            "Make both with one model."
        )
    return Embeddings(ours, theirs)


def _placed(records: Records, table: pl.DataFrame, side: str) -> Floats:
    name = f"The {side}'s vectors"
    if "id" not in table.columns or table.width < 2 or table.is_empty():
        raise InputError(f"{name} lack an id, numbers or rows. {_SHAPE}")
    ids, nodes = table["id"].cast(pl.String), records.entities["node"]
    if len(twice := ids.filter(ids.is_duplicated())):
        raise InputError(f"{name} have two rows for '{twice[0]}'. Keep one.")
    numbers = np.hstack([_numbers(column, ids, name) for column in table.drop("id")])
    entity = ids.to_frame().select(positions("id", nodes)).to_series()
    if entity.null_count() == len(entity):
        raise InputError(
            f"{name} name no entity of the {side}. The first is for '{ids[0]}', but the {side} names entities like "
            f"'{nodes[0]}'. Write the ids that way, and check that the two tables are not swapped."
        )
    vectors = np.zeros((len(records), numbers.shape[1]), np.float32)
    vectors[entity.drop_nulls().to_numpy()] = unit_rows(numbers[entity.is_not_null().to_numpy()])
    return vectors


def _numbers(column: pl.Series, ids: pl.Series, name: str) -> Floats:
    """The column as a matrix with a row for each id."""
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if isinstance(column.dtype, pl.List):
        lengths = column.list.len().fill_null(0)
        if len(odd := ids.filter((lengths == 0) | (lengths != lengths.max()))):
            raise InputError(f"{name} differ in length: that of '{odd[0]}' is too short. Correct it or remove its row.")
        column = column.explode()
    if not (column.dtype.is_numeric() or column.dtype == pl.String):
        raise InputError(f"{name} have {column.dtype} in column '{column.name}'. {_SHAPE}")
    numbers: Floats = column.cast(pl.Float64, strict=False).to_numpy().reshape(len(ids), -1)
    if len(bad := ids.gather(np.nonzero(~np.isfinite(numbers))[0])):
        raise InputError(f"{name} have no number for '{bad[0]}' in column '{column.name}'. {_SHAPE}")
    return numbers
