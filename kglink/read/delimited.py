"""Split CSV and TSV into cells. chardet names the encoding and CleverCSV the separator."""

import csv
import io
import re
from dataclasses import dataclass
from itertools import islice, zip_longest
from typing import Literal

import polars as pl

from kglink.errors import InputError
from kglink.progress import Progress
from kglink.read.limits import COLUMNS, LITERAL_BYTES, too_long

# What spreadsheets save in. With all encodings allowed, short files are taken for DOS or mainframe text.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp874", "cp932", "cp949", "gb18030", "big5"]
_ENCODINGS += [f"cp{page}" for page in range(1250, 1259)]
_SEPARATORS = [",", ";", "\t", "|"]
_SAMPLE_LINES = 50
_LEAST_LINES, _SAMPLE_LENGTH = 8, 5000  # the sniffer takes a second for 50 long lines
_BATCH = 5_000

# Only lines that cannot be rows: "#,name" is a header, and "#12<tab>x" may be a pair.
_COMMENTS = re.compile(r"(?:#(?: [^\t\r\n]*|[A-Za-z_]\w*:[^\t\r\n]*)?(?:\r\n?|\n))*")


@dataclass(frozen=True, eq=False)
class Delimited:
    rows: pl.DataFrame  # every row of the file, padded with nulls to the widest
    comments: str
    guessed_encoding: bool


def read_delimited(name: str, data: bytes, format: str, progress: Progress) -> Delimited:
    text, encoding = _decoded(name, data)
    is_guess = not encoding.lower().startswith("utf")
    if is_guess and (word := re.search(r"\w{0,20}[^\x00-\x7F]\w{0,20}", text)):
        progress.note(f"{name} was read as {encoding}, which gives '{word[0]}'. If that is wrong, save it as UTF-8.")
    comments = found[0] if (found := _COMMENTS.match(text)) else ""
    text = "\n" * len(comments.splitlines()) + text[len(comments) :]
    separator = _separator(text, format)
    try:
        rows = _rows(name, text, separator, quoted=True)
    except InputError:
        # TSV is often written with no quoting at all, which shows in lines that all have the same number of tabs.
        if separator != "\t" or len({line.count("\t") for line in text.splitlines() if line}) > 1 or text[0] == '"':
            raise
        rows = _rows(name, text, separator, quoted=False)
    return Delimited(rows, comments, is_guess)


def _decoded(name: str, data: bytes) -> tuple[str, str]:
    import chardet

    guess = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, prefer_superset=True)
    encoding = guess["encoding"] or "utf-8"
    try:
        return data.decode(encoding), encoding
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(f"{name}, line {line}: this is not {encoding} text. Save the table as 'CSV UTF-8'.") from None


def _separator(text: str, format: str) -> str:
    lines = text[:100_000].lstrip("\r\n").splitlines()[:_SAMPLE_LINES]
    if format == "tsv" and (not lines or any("\t" in line for line in lines)):
        return "\t"
    import clevercsv

    lines = lines[: max(_LEAST_LINES, text[:_SAMPLE_LENGTH].count("\n"))]
    dialect = clevercsv.Sniffer().detect("\n".join(lines).replace("\0", "") + "\n", _SEPARATORS)
    return (dialect and dialect.delimiter) or ("\t" if format == "tsv" else ",")


def _rows(name: str, text: str, separator: str, *, quoted: bool) -> pl.DataFrame:
    """Python's reader, since polars' takes neither rows of differing length nor a quote inside a bare cell."""
    csv.field_size_limit(max(csv.field_size_limit(), LITERAL_BYTES))
    quoting: Literal[0, 3] = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=True, strict=True)
    batches: list[pl.DataFrame] = []
    try:
        while batch := list(islice(reader, _BATCH)):
            if max(map(len, batch)) > COLUMNS:
                raise InputError(f"{name} has more than the limit of {COLUMNS:,} columns. Check that it is a table.")
            columns = list(zip_longest(*batch)) or [(None,) * len(batch)]
            batches.append(pl.DataFrame([pl.Series(str(n), cells, pl.String) for n, cells in enumerate(columns)]))
    except csv.Error as error:
        where = f"{name}, line {reader.line_num}"
        if "limit" in str(error):
            raise too_long(where) from None
        advice = "Check that the file is whole, that each quote up to here is closed, and that inner ones are doubled."
        raise InputError(f"{where}: a quoted cell does not end properly. {advice}") from None
    rows = pl.concat(batches, how="diagonal") if batches else pl.DataFrame()
    if len(rows) > 2 and text[-1] not in "\r\n" and text.rpartition("\n")[2].strip():
        *above, last = (rows.width - row.count(None) for row in rows.tail(_SAMPLE_LINES).rows())
        if last < min(filter(None, above), default=0):
            advice = "If the file is whole, end the line with a line break."
            raise InputError(f"{name} looks cut short: line {reader.line_num} has too few cells. {advice}")
    return rows
