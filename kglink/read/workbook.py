"""Read Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator

import polars as pl

from kglink.errors import InputError
from kglink.read.limits import SHEET_CELLS, check_expansion


def read_sheets(name: str, data: bytes) -> Iterator[tuple[str, pl.DataFrame]]:
    """The name and the cells, as text, of each visible sheet that has any."""
    import fastexcel

    try:
        _check_workbook(name, data)
        book = fastexcel.read_excel(data)
        for sheet_name in book.sheet_names:
            sheet = book.load_sheet(sheet_name, header_row=None, skip_rows=0, dtypes="string")
            if sheet.visible == "visible" and sheet.width:
                yield sheet_name, sheet.to_polars()
    except (fastexcel.FastExcelError, zipfile.BadZipFile, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{name} is not a readable workbook ({reason}). Save it as .xlsx with no password.") from None


def _check_workbook(name: str, data: bytes) -> None:
    """The reader sets memory aside for the whole rectangle, so one stray cell far away would exhaust it."""
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        check_expansion(name, len(data), sum(member.file_size for member in book.infolist()))
        for sheet in (book.read(member) for member in book.namelist() if "worksheets/" in member):
            last_row = re.match(rb'<row [^>]*?\br="(\d+)', sheet[sheet.rfind(b"<row ", 0, sheet.rfind(b"</c>")) :])
            width = max(map(_column_number, set(re.findall(rb'<c r="([A-Z]{2,3})\d', sheet))), default=1)
            if last_row and int(last_row[1]) * width > SHEET_CELLS:
                advice = "Delete stray cells far from the table, or save it as CSV."
                raise InputError(
                    f"{name} has a sheet that spans more than the limit of {SHEET_CELLS:,} cells. {advice}"
                )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
