"""Write tables that are safe to open in a spreadsheet."""

import io
from collections.abc import Callable
from functools import partial
from typing import BinaryIO

import polars as pl
import polars.selectors as cs

# A spreadsheet runs a cell that starts with = + - or @, quoted or not, and where it expects semicolons it also starts
# cells inside ours. An apostrophe in front stops that. Apostrophes already there get one more, so that
# `kglink.io.read.pairs` can undo this exactly.
_FORMULA = r"""(^|[;\t\r\n])('*[ "]*[=+\-@])"""
_SIGNED_NUMBER = r"^[+-][0-9]+(\.[0-9]+)?$"


def _defused(text: pl.Expr) -> pl.Expr:
    return pl.when(text.str.contains(_SIGNED_NUMBER)).then(text).otherwise(text.str.replace_all(_FORMULA, "$1'$2"))


def _write_text(separator: str, frame: pl.DataFrame, stream: BinaryIO) -> None:
    header = pl.select(_defused(pl.lit(pl.Series(frame.columns, dtype=pl.String)))).to_series()
    flat = frame.with_columns(cs.list().cast(pl.List(pl.String)).list.join("|"))
    safe = flat.cast({cs.categorical() | cs.enum(): pl.String}).with_columns(_defused(cs.string()))
    safe.columns = header.to_list()
    safe.write_csv(stream, separator=separator)


def _write_parquet(frame: pl.DataFrame, stream: BinaryIO) -> None:
    buffer = io.BytesIO()  # writing straight to a full disk, polars would raise an error of its own
    frame.write_parquet(buffer)
    stream.write(buffer.getbuffer())


TABLE_WRITERS: dict[str, Callable[[pl.DataFrame, BinaryIO], None]] = {
    ".tsv": partial(_write_text, "\t"),
    ".csv": partial(_write_text, ","),
    ".parquet": _write_parquet,
}
