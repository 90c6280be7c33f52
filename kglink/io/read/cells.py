"""The cells of a table as text, from any format, before anything is known about their meaning."""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import polars as pl
import polars.selectors as cs

from kglink.core.errors import InputError
from kglink.io.read.delimited import read_delimited
from kglink.io.read.files import File
from kglink.io.read.formats import reader
from kglink.io.read.limits import check_expansion
from kglink.io.read.values import ROUNDED
from kglink.io.read.workbook import read_sheets
from kglink.progress import Progress

_TITLE_ROWS = 30  # how far down a header may stand

_PADDING = " \t\r\n"  # not all of Unicode's spaces, since an IRI may end in one
_TEXT_FORMULA = r'^="([^"]+)"$'  # how exports keep a spreadsheet from dropping leading zeros


@dataclass(frozen=True, eq=False)
class Cells:
    name: str
    header: list[str] | None  # None until it has been found among the rows
    columns: list[pl.Series]  # String, or List(String) where a frame holds lists; empty cells are null
    row_numbers: pl.Series  # as a spreadsheet shows them
    guessed_encoding: bool = False
    comments: str = ""  # lines above the table that start with #
    entity_column: str | None = None  # in a query's results, where an entity may have several rows

    @classmethod
    def of(cls, name: str, header: list[str] | None, frame: pl.DataFrame, numbers: pl.Series | None = None) -> Self:
        """Trim the cells, and drop the empty rows."""
        frame = _changed(
            frame, f"^[{_PADDING}]|[{_PADDING}]$|^$", lambda cell: cell.str.strip_chars(_PADDING).replace("", None)
        )
        is_filled = frame.select(pl.any_horizontal(False, pl.all().is_not_null())).to_series()
        filled = is_filled.arg_true()
        frame = frame if len(filled) == len(frame) else frame[filled]
        return cls(name, header, frame.rechunk().get_columns(), filled + 1 if numbers is None else numbers[filled])

    def __len__(self) -> int:
        return len(self.row_numbers)

    def row(self, index: int) -> list[str]:
        return [cell if isinstance(cell := column[index], str) else "" for column in self.columns]

    def top(self) -> list[list[str]]:
        """The rows among which a header may stand."""
        return [self.row(index) for index in range(min(len(self), _TITLE_ROWS))]

    def take(self, rows: slice | pl.Series) -> Self:
        return replace(self, columns=[column[rows] for column in self.columns], row_numbers=self.row_numbers[rows])

    def below(self, header_index: int) -> Self:
        return replace(self.take(slice(header_index + 1, None)), header=self.row(header_index))

    def check_width(self) -> None:
        """Cells past the header's end mean that the others may stand under the wrong names."""
        named = [position for position, name in enumerate(self.header or []) if name]
        for column in self.columns[named[-1] + 1 :] if named else ():
            if column.count():
                row = self.row_numbers.filter(column.is_not_null())[0]
                advice = "Quote a cell that holds the separator, or name every column, even one of R's row names."
                raise InputError(f"{self.name}, row {row} has more cells than the header. {advice}")

    def check_ids(self, ids: pl.Series) -> None:
        """Damaged ids would give links between entities that do not exist."""
        if len(rounded := ids.filter(ids.str.contains(ROUNDED))):
            advice = "Export the table again with that column as text."
            raise InputError(f"{self.name} has the id '{rounded[0]}', a number that a spreadsheet rounded. {advice}")
        if self.guessed_encoding and len(doubtful := ids.filter(ids.str.contains(r"[^\x00-\x7F]"))):
            problem = f"is not in UTF-8, so an id such as '{doubtful[0]}' may be misread"
            raise InputError(f"{self.name} {problem}. Save it as 'CSV UTF-8', or as .xlsx.")


def _changed(frame: pl.DataFrame, pattern: str, change: Callable[[pl.Expr], pl.Expr]) -> pl.DataFrame:
    """Only the columns in which some cell fits the `pattern` are copied."""
    fitting = frame.select(cs.string().str.contains(pattern).any())
    return frame.with_columns(change(cs.by_name([column.name for column in fitting if column.item()])))


def read_cells(file: File, progress: Progress, sheet: str | None = None) -> Iterator[Cells]:
    """The named `sheet` of a workbook or else each visible one, or the only table of another format."""
    yield from reader(file.format)(file, progress, sheet)


def workbook_cells(file: File, progress: Progress, sheet: str | None) -> Iterator[Cells]:
    for title, grid in read_sheets(file.name, file.stream.read(), sheet):
        yield Cells.of(f"{file.name}, sheet '{title}'", None, *grid)


def parquet_cells(file: File, *_: object) -> Iterator[Cells]:
    data = file.stream.read()
    try:
        table = pl.scan_parquet(data)
        check_expansion(file.name, len(data), table.select(pl.len()).collect().item() * len(table.collect_schema()))
        yield frame_cells(file.name, table.collect())
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(f"{file.name} is not a whole Parquet file ({error}). Export it again.") from None


def text_cells(file: File, progress: Progress, *_: object) -> Iterator[Cells]:
    text = read_delimited(file.name, file.stream.read(), file.format, progress)
    rows, numbers = text.grid
    cells = Cells.of(
        file.name, None, _changed(rows, _TEXT_FORMULA, lambda cell: cell.str.replace(_TEXT_FORMULA, "$1")), numbers
    )
    yield replace(cells, guessed_encoding=text.guessed_encoding, comments=text.comments)


def as_frame(data: object) -> pl.DataFrame | None:
    """`data` as a polars frame, if it is any kind of frame."""
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return data.lazy().collect()
    pandas = sys.modules.get("pandas")  # whoever holds one of its frames has imported it
    if pandas is None or not isinstance(data, pandas.DataFrame):
        return None
    if any(name is not None and name not in data.columns for name in data.index.names):
        data = data.reset_index()
    columns = [_from_pandas(str(name), column) for name, column in data.items()]
    if len({column.name for column in columns}) < len(columns):
        raise InputError("The data frame has two columns with the same name. Rename one of them.")
    return pl.DataFrame(columns)


def frame_cells(name: str, frame: pl.DataFrame) -> Cells:
    columns = [text for column in frame for text in _as_text(column.name, column)]
    numbered = pl.DataFrame([column.alias(str(position)) for position, column in enumerate(columns)])
    return Cells.of(name, [column.name.strip() for column in columns], numbered)


def _from_pandas(name: str, column: Any) -> pl.Series:
    """Through lists, since polars' own conversion needs pyarrow and fails on columns of mixed types."""
    values: Sequence[Any] = column.astype(object).where(column.notna(), None).tolist()
    try:
        return pl.Series(name, values)
    except (TypeError, ValueError, OverflowError, pl.exceptions.PolarsError):
        return pl.Series(name, [None if value is None else str(value) for value in values], pl.String)


def _as_text(name: str, column: pl.Series) -> Iterator[pl.Series]:
    if isinstance(column.dtype, pl.Struct):
        for field in column.struct.unnest():
            yield from _as_text(f"{name}.{field.name}", field)
    elif isinstance(column.dtype, pl.List | pl.Array):
        rows = column.to_frame("item").with_row_index()
        items = rows.explode("item")
        for text in _as_text(name, items["item"]):
            flat = items.with_columns(item=text)
            lists = (flat.explode("item") if text.dtype == pl.List else flat).group_by("index").agg("item")
            yield rows.drop("item").join(lists, on="index", how="left", maintain_order="left")["item"].alias(name)
    else:
        yield _plain_text(column).alias(name)


def _plain_text(column: pl.Series) -> pl.Series:
    if column.dtype.is_float():  # whole numbers become floats in pandas as soon as one is missing
        return column.fill_nan(None).cast(pl.String).str.strip_suffix(".0")
    if column.dtype == pl.Duration:
        return column.dt.to_string("iso")
    if column.dtype == pl.Object:
        return pl.Series([None if value is None else str(value) for value in column], dtype=pl.String)
    try:
        return column.cast(pl.String)
    except pl.exceptions.PolarsError:  # bytes that are not text, such as UUIDs
        return column.bin.encode("hex")
