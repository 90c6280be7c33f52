"""A program that turns the workbook on its standard input into lines of JSON.

calamine sets memory aside for the whole rectangle that a sheet spans, and ends the process if there is not enough.
So `workbook.py` runs it apart and watches it. It imports nothing of kglink, in order to start quickly.
"""

import io
import json
import sys
from collections.abc import Iterator

from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum


def lines(data: bytes, wanted: str) -> Iterator[object]:
    """All the titles, then `[title, number, cells]` for each filled row of the `wanted` sheet or the visible ones."""
    book = CalamineWorkbook.from_filelike(io.BytesIO(data))
    yield book.sheet_names
    for about in book.sheets_metadata:
        is_wanted = about.name.casefold() == wanted.casefold() if wanted else about.visible == SheetVisibleEnum.Visible
        if not is_wanted or about.typ != SheetTypeEnum.WorkSheet:
            continue
        sheet = book.get_sheet_by_name(about.name, load_merged_cells=False)
        for number, row in enumerate(sheet.iter_rows() if sheet.start else (), 1):
            if row.count("") < len(row):
                yield about.name, number, [cell if isinstance(cell, str) else _text(cell) for cell in row]


def _text(cell: object) -> str:
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, float):  # a spreadsheet keeps 15 digits; a longer number is written as it writes one
        return f"{cell:.15G}" if abs(cell) >= 1 else f"{cell:.15g}"
    return str(cell)


if __name__ == "__main__":
    try:
        sys.stdout.writelines(json.dumps(line) + "\n" for line in lines(sys.stdin.buffer.read(), sys.argv[1]))
    except BaseException as error:  # Rust's panics are no `Exception`
        sys.exit(str(error))
