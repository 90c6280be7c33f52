"""Read Excel workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator

import polars as pl

from kglink.core.errors import InputError
from kglink.io.read.limits import SHEET_CELLS, check_expansion, too_sparse
from kglink.progress import Progress

# The reader gives stored values and no formats, so these are looked for in the XML.
_ROW = re.compile(rb'row [^>]*?\br="(\d+)"[^>]*(?<!/)>')  # not an empty one
_WIDE_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d')
_LOSSES = {
    re.compile(rb'formatCode="0{2,}"'): "shows numbers with leading zeros that it does not store, so 007 is read as 7",
    re.compile(rb"v>(\d{16,}|[\d.]+[Ee]\+(1[5-9]|2\d))<"): "has numbers of over 15 digits, whose last digits are lost",
}


def read_sheets(name: str, data: bytes, wanted: str | None, progress: Progress) -> Iterator[tuple[str, pl.DataFrame]]:
    """The title and the cells, as text, of the `wanted` sheet, or else of each visible one that has any."""
    import fastexcel

    try:
        _check_workbook(name, data, progress)
        book = fastexcel.read_excel(data)
        titles = [title for title in book.sheet_names if not wanted or title.casefold() == wanted.casefold()]
        if not titles:
            raise InputError(f"{name} has no sheet '{wanted}'. Try one of: {', '.join(book.sheet_names)}.")
        for title in titles:
            sheet = book.load_sheet(title, header_row=None, skip_rows=0, dtypes="string")
            if sheet.width and (wanted or sheet.visible == "visible"):
                yield title, sheet.to_polars()
    except (fastexcel.FastExcelError, zipfile.BadZipFile, RuntimeError) as error:
        reason = str(error).partition("\n")[0]
        raise InputError(f"{name} is not a readable workbook ({reason}). Save it as .xlsx with no password.") from None


def _check_workbook(name: str, data: bytes, progress: Progress) -> None:
    losses = set()
    with zipfile.ZipFile(io.BytesIO(data)) as book:
        check_expansion(name, len(data), sum(member.file_size for member in book.infolist()))
        for xml in (book.read(member) for member in book.namelist() if re.search("worksheets/|styles", member)):
            # The reader sets memory aside for the whole rectangle, so one stray cell far away would exhaust it.
            width = max(map(_column_number, set(_WIDE_COLUMN.findall(xml))), default=1)
            if max(map(int, _ROW.findall(xml)), default=0) * width > SHEET_CELLS:
                raise too_sparse(f"A sheet of {name}")
            losses |= {loss for sign, loss in _LOSSES.items() if sign.search(xml)}
    for loss in sorted(losses):
        progress.note(f"{name} {loss}. If they are ids or codes, store them as text.")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))
