"""Split CSV and TSV into cells. chardet names the encoding and CleverCSV the separator."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Any, NamedTuple

import polars as pl

from kglink.core.errors import InputError
from kglink.io.read.limits import LITERAL_BYTES, check_shape, too_long
from kglink.progress import Progress

# What spreadsheets save in. With all encodings allowed, short files are taken for DOS or mainframe text.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp874", "cp932", "cp949", "gb18030", "big5"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1259)]
_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_LINES = 50
_LEAST_LINES, _SAMPLE_LENGTH = 8, 5000  # the sniffer takes a second for 50 long lines
_BATCH = 5_000
_WORTH_CHECKING, _WIDEST_CHECKED = 100_000, 200  # characters, and columns

_COMMENTS = re.compile(
    r'(?:(?:"?#.*|[\t,; ]*)\n)*(?=.*\bpredicate_id\b)'  # SSSOM's, which a spreadsheet pads and may put in quotes
    # "#,name" is a header, and "#12<tab>x" may be a pair. Other comments may be padded and quoted too.
    r'|(?:(?:#(?: [^\t\n]*+|[A-Za-z_]\w*:[^\t\n]*+|[#=*-]*+)|"# (?:[^"\n]|"")*+")?+[\t,;]*+\n)*'
)
# Many programs write TSV with no quoting. A cell such as `"Weird Al" Yankovic` can come only from those.
_STARTS_WITH_A_QUOTATION = re.compile(r'"(?<![^\t\n]")[^"\t\n]+"(?:[^"\s]| +\S)[^\t\n]*')


class Grid(NamedTuple):
    rows: pl.DataFrame  # those that are not empty, padded with nulls to the widest
    numbers: pl.Series  # of each row, as a spreadsheet shows them


@dataclass(frozen=True, eq=False)
class Delimited:
    grid: Grid
    comments: str
    guessed_encoding: bool


def read_delimited(name: str, data: bytes, format: str, progress: Progress) -> Delimited:
    text, encoding = _decoded(name, data)
    is_guess = not encoding.lower().startswith("utf")
    if is_guess and (word := re.search(r"\w{0,20}[^\x00-\x7F]\w{0,20}", text)):
        progress.note(f"{name} was read as {encoding}, which gives '{word[0]}'. If that is wrong, save it as UTF-8.")
    comments = found[0] if (found := _COMMENTS.match(text)) else ""
    text = "\n" * comments.count("\n") + text[len(comments) :]
    separator = _separator(text, format)
    if separator == "\t":
        text = _STARTS_WITH_A_QUOTATION.sub(lambda cell: '"' + cell[0].replace('"', '""') + '"', text)
    rows, numbers = grid = _regular_rows(text, separator) or _rows(name, text, separator)
    if separator == "\t" and len(rows) < text.count("\n"):
        for row in rows.select(pl.any_horizontal(pl.all().str.contains(r"\n[^\t\n]+\t")).arg_true()).to_series()[:1]:
            advice = "Check its quotes."
            progress.note(f"{name}, row {numbers[row]}: a quoted cell takes in lines that look like rows. {advice}")
    return Delimited(grid, comments, is_guess)


def _decoded(name: str, data: bytes) -> tuple[str, str]:
    import chardet

    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, prefer_superset=True)
    encoding = guess["encoding"] or "utf-8"
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read(), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: this is not {encoding} text. Save the table as 'CSV UTF-8'.") from None


def _separator(text: str, format: str) -> str:
    lines = text[:100_000].lstrip("\n").splitlines()[:_SAMPLE_LINES]
    if format == "tsv" and (not lines or any("\t" in line for line in lines)):
        return "\t"
    if len(used := [sign for sign in _SEPARATORS if lines and sign in lines[0]]) == 1 and len(lines) > 2:
        with suppress(csv.Error):  # the sniffer takes a second to start
            if len({len(row) for row in csv.reader(lines, delimiter=used[0])} | {lines[0].count(used[0]) + 1}) == 1:
                return used[0]
    import clevercsv

    lines = lines[: max(_LEAST_LINES, text[:_SAMPLE_LENGTH].count("\n"))]
    dialect = clevercsv.Sniffer().detect("\n".join(lines).replace("\0", "") + "\n", _SEPARATORS)
    return (dialect and dialect.delimiter) or ("\t" if format == "tsv" else ",")


def _regular_rows(text: str, separator: str) -> Grid | None:
    """By polars' reader, which is ten times as fast, if all rows have one length and only whole cells have quotes."""
    width = text[: text.find("\n")].count(separator) + 1
    if len(text) < _WORTH_CHECKING or not 1 < width <= _WIDEST_CHECKED or text.startswith("\ufeff"):
        return None
    cell = rf'(?:"(?:[^"]|"")*"|[^"\n{separator}]*)'
    row = f"{cell}(?:[{separator}]{cell}){{{width - 1}}}"
    if not pl.Series([text]).str.contains(rf"^(?:{row}\n)*{row}\n*$").item():
        return None
    rows = pl.read_csv(text.encode(), has_header=False, separator=separator, infer_schema=False)
    if max(rows.select(pl.all().str.len_bytes().max().fill_null(0)).row(0)) > LITERAL_BYTES:
        return None
    return Grid(rows, pl.int_range(1, len(rows) + 1, dtype=pl.UInt32, eager=True))


def _rows(name: str, text: str, separator: str) -> Grid:
    """Python's reader, since polars' takes neither rows of differing length nor a quote inside a bare cell."""
    csv.field_size_limit(max(csv.field_size_limit(), LITERAL_BYTES))
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        grid = as_grid(name, enumerate(reader, 1), len(text))
    except csv.Error as error:
        where = f"{name}, line {reader.line_num}"
        if "limit" in str(error):
            raise too_long(where) from None
        advice = "Check that the file is whole, that each quote up to here is closed, and that inner ones are doubled."
        raise InputError(f"{where}: a quoted cell does not end properly. {advice}") from None
    if len(grid.rows) > 2 and text.rpartition("\n")[2].strip():
        *above, last = (len(row) - row.count(None) for row in grid.rows.tail(_SAMPLE_LINES).rows())
        if last < min(above):
            advice = "If the file is whole, end the line with a line break."
            raise InputError(f"{name} looks cut short: line {reader.line_num} has too few cells. {advice}")
    return grid


def as_grid(name: str, numbered_rows: Iterable[Sequence[Any]], size: int) -> Grid:
    """From pairs of a row's number and its cells. `size` is that of the file."""
    filled = ((number, row) for number, row in numbered_rows if any(row))
    batches: list[pl.DataFrame] = []
    numbers: list[int] = []
    width = 0
    while batch := list(islice(filled, _BATCH)):
        own_numbers, rows = zip(*batch, strict=True)
        numbers += own_numbers
        width = max(width, *map(len, rows))
        check_shape(name, len(numbers), width, size)
        columns = enumerate(zip_longest(*rows))
        batches.append(pl.DataFrame([pl.Series(str(n), cells, pl.String) for n, cells in columns]))
    frame = pl.concat(batches, how="diagonal") if batches else pl.DataFrame()
    return Grid(frame, pl.Series(numbers, dtype=pl.UInt32))
