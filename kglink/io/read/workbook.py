"""Read workbooks: .xlsx, .xlsb, .xls and .ods."""

import io
import json
import re
import subprocess
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO

import psutil

from kglink.core.errors import InputError
from kglink.io.read.delimited import Grid, as_grid
from kglink.io.read.limits import WORKBOOK_ALLOWANCE, WORKBOOK_RATIO, check_expansion, too_sparse

_ZEROS_FORMAT = re.compile(rb'<numFmt(?=[^>]* numFmtId="(\d+)")[^>]* formatCode="(0{2,30})"')
_CELL_STYLES = re.compile(rb"<cellXfs.*?</cellXfs>", re.DOTALL)
_STYLE = re.compile(rb'<xf\b(?:[^>]* numFmtId="(\d+)")?')
_WHOLE_NUMBER = re.compile(rb'<c( r="\w+")? s="(\d+)"(?: t="n")?><v>(\d{1,15})(?:\.0)?</v>')


def read_sheets(name: str, data: bytes, wanted: str | None) -> Iterator[tuple[str, Grid]]:
    """The title and the cells, as text, of the `wanted` sheet, or else of each visible one that has any."""
    size = len(data)
    if zipfile.is_zipfile(io.BytesIO(data)):
        try:
            with zipfile.ZipFile(io.BytesIO(data)) as book:
                size = sum(member.file_size for member in book.infolist())
                check_expansion(name, len(data), size)
                data = _with_leading_zeros(book) or data
        except (zipfile.BadZipFile, RuntimeError) as error:
            raise _unreadable(name, str(error)) from None
    with TemporaryFile() as lines:
        _run_calamine(name, data, wanted, lines, WORKBOOK_ALLOWANCE + WORKBOOK_RATIO * size)
        lines.seek(0)
        titles = json.loads(next(lines))
        if wanted and wanted.casefold() not in map(str.casefold, titles):
            raise InputError(f"{name} has no sheet '{wanted}'. Try one of: {', '.join(titles)}.")
        for title, rows in groupby(map(json.loads, lines), key=lambda row: row[0]):
            yield title, as_grid(f"{name}, sheet '{title}'", (row[1:] for row in rows), size)


def _run_calamine(name: str, data: bytes, wanted: str | None, lines: IO[bytes], memory: int) -> None:
    command = [sys.executable, "-P", str(Path(__file__).with_name("calamine.py")), wanted or ""]
    with TemporaryFile() as book, TemporaryFile() as errors:
        book.write(data)
        book.seek(0)
        with subprocess.Popen(command, stdin=book, stdout=lines, stderr=errors) as reader:
            try:
                while reader.poll() is None:
                    with suppress(psutil.NoSuchProcess, subprocess.TimeoutExpired):
                        watched = psutil.Process(reader.pid)
                        # On Windows, a virtual environment's Python only launches the real one.
                        family = [watched, *(watched.children() if sys.platform == "win32" else ())]
                        if sum(process.memory_info().rss for process in family) > memory:
                            raise too_sparse(name)
                        reader.wait(0.005)
            finally:
                reader.kill()
        if reader.returncode:
            errors.seek(0)
            reason = errors.read().decode(errors="replace").strip()
            is_too_large = re.search("memory allocation|limit exceeded", reason)
            raise too_sparse(name) if is_too_large else _unreadable(name, reason.rpartition("\n")[2])


def _unreadable(name: str, reason: str) -> InputError:
    return InputError(f"{name} is not a readable workbook ({reason}). Save it as .xlsx with no password.")


def _with_leading_zeros(book: zipfile.ZipFile) -> bytes | None:
    """The workbook again, with text where a format such as `00000` shows 42 as 00042. calamine ignores formats."""
    styles = book.read("xl/styles.xml") if "xl/styles.xml" in book.namelist() else b""
    zeros = dict(_ZEROS_FORMAT.findall(styles))
    formats = _STYLE.findall(b"".join(_CELL_STYLES.findall(styles)))
    widths = {b"%d" % style: len(zeros[format]) for style, format in enumerate(formats) if format in zeros}
    if not widths:
        return None
    with zipfile.ZipFile(padded := io.BytesIO(), "w") as copy:
        for member in book.namelist():
            copy.writestr(member, _WHOLE_NUMBER.sub(partial(_padded, widths), book.read(member)))
    return padded.getvalue()


def _padded(widths: dict[bytes, int], cell: re.Match[bytes]) -> bytes:
    place, style, digits = cell.groups(b"")
    return b'<c%s t="str"><v>%s</v>' % (place, digits.zfill(widths[style])) if style in widths else cell[0]
