"""Quick ways to number, deduplicate and digest large frames."""

from hashlib import sha256

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz.distance import Prefix

from kglink.core.arrays import are_first


def coded(names: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct names in order, and each name's position among them."""
    met = names.to_frame("name").lazy().cast(pl.Categorical(pl.Categories.random())).collect(engine="streaming")["name"]
    distinct = met.unique()
    texts = distinct.cast(pl.String)
    alike = Prefix.similarity(str(texts.min()), str(texts.max()))  # IRIs sort several times as fast without that
    order = texts.str.slice(alike).arg_sort()
    codes = distinct.to_physical().gather(order).to_numpy()
    position = np.empty(int(codes.max(initial=0)) + 1, np.uint32)
    position[codes] = np.arange(len(distinct))
    return texts.gather(order), pl.Series(position[met.to_physical().to_numpy()])


def digest(*frames: pl.DataFrame) -> str:
    """SHA-256 of the cells."""
    state = sha256()
    for part in (part for frame in frames for part in frame.iter_slices(200_000)):
        state.update(part.write_csv(include_header=False).encode())
    return state.hexdigest()


def changes(*columns: str) -> pl.Expr:
    """In sorted rows, those that differ from the one before. The first column must have no nulls."""
    return pl.any_horizontal(pl.col(columns).ne_missing(pl.col(columns).shift()))


def renumbered(frame: pl.DataFrame, keep: NDArray[np.bool_], *columns: str) -> pl.DataFrame:
    """The ids in `columns`, as they are once only those to `keep` are left."""
    ids = pl.lit(pl.Series(np.cumsum(keep) - keep, dtype=pl.UInt32))
    return frame.with_columns(ids.gather(column).alias(column) for column in columns)


def distinct_ids(ids: pl.DataFrame) -> pl.DataFrame:
    """The distinct rows of columns of ids, in order."""
    columns = [column.to_numpy() for column in ids]
    widths = [int(column.max(initial=0)).bit_length() for column in columns]
    if sum(widths) > 63:
        return ids.unique().sort(pl.all())
    keys = np.zeros(len(ids), np.int64)  # whole rows as numbers, which sort five times as fast
    for column, width in zip(columns, widths, strict=True):
        keys <<= width
        keys |= column
    keys.sort()
    keys, shifts = keys[are_first(keys)], sum(widths) - np.cumsum(widths)
    unpacked = [np.right_shift(keys, shift, np.empty(len(keys), np.uint32), casting="unsafe") for shift in shifts]
    for column, width in zip(unpacked, widths, strict=True):
        column &= (1 << width) - 1
    return pl.DataFrame(unpacked, ids.columns)
