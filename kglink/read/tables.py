"""Read a table as entities: one for each row, named by its id, with its cells as values."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import polars as pl

from kglink.errors import InputError
from kglink.model.graph import STATEMENTS, Graph
from kglink.progress import Progress
from kglink.read.cells import Cells
from kglink.read.values import plain_values
from kglink.settings import ReadOptions
from kglink.vocabulary import STRING

TITLE_ROWS = 30  # how far down a header may stand


def entity_table(sheets: Iterable[Cells], name: str, options: ReadOptions, progress: Progress) -> Cells:
    """The first of a file's tables that has the id column, with that column moved to the front."""
    sheets = [sheet for sheet in sheets if len(sheet)]
    if not sheets:
        raise InputError(f"{name} has no rows. Check that the export worked.")
    wanted = (options.id_column or "id").strip()
    found = [table for sheet in sheets if (table := _with_header(sheet, wanted)) is not None]
    if not found:
        widest = max(sheets, key=lambda sheet: len(sheet.columns))
        header = widest.header or max((widest.row(n) for n in range(min(len(widest), TITLE_ROWS))), key=_filled)
        names = ", ".join(f"'{cell[:40]}'" for cell in header[:20] if cell)
        advice = f"Name the column that tells the rows apart with --{options.side}-id."
        raise InputError(f"{name} has no column '{wanted}'; it has {names}. {advice}")
    if len(found) > 1:
        progress.note(f"Read only {found[0].name}. For another sheet, move it to the front.")
    return _checked(_id_first(found[0], wanted), options, progress)


def table_graph(name: str, tables: Sequence[Cells], options: ReadOptions, progress: Progress) -> Graph:
    """The graph of one or more results of `entity_table`."""
    ids = pl.concat(table.columns[0] for table in tables)
    if ids.is_empty():
        raise InputError(f"{name} has a header but no rows. Check that the export worked.")
    if ids.n_unique() < len(ids):
        twice = ids.filter(ids.is_duplicated())[0]
        places = [
            f"{t.name}, row {number}" for t in tables for number in t.row_numbers.filter(t.columns[0] == twice)[:2]
        ]
        advice = f"Give each row an id of its own, or name another column with --{options.side}-id."
        raise InputError(f"The id '{twice}' is used twice: in {places[0]} and in {places[1]}. {advice}")
    columns: dict[str, list[pl.DataFrame]] = {}
    for table in tables:
        for column, cells in zip((table.header or [])[1:], table.columns[1:], strict=True):
            values = pl.DataFrame({"subject": table.columns[0], "object": cells})
            columns.setdefault(column, []).append(values.explode("object") if cells.dtype == pl.List else values)
    statements = [_statements(name, column, pl.concat(parts), progress) for column, parts in columns.items()]
    return Graph.from_statements(name, pl.concat([STATEMENTS.to_frame(), *statements]).rechunk(), rows=ids)


def _statements(name: str, column: str, values: pl.DataFrame, progress: Progress) -> pl.DataFrame:
    values = values.filter(pl.col("object") != "")
    text = plain_values(
        column,
        values["object"],
        lambda doubt: progress.note(f"{name}, column '{column}' is compared as text: {doubt}."),
    )
    return values.select("subject", predicate=pl.lit(column), object=text, datatype=pl.lit(STRING), language=pl.lit(""))


def _with_header(sheet: Cells, wanted: str) -> Cells | None:
    if sheet.header is not None:
        return sheet if _positions(sheet.header, wanted) else None
    widest_above = 0
    for index in range(min(len(sheet), TITLE_ROWS)):
        row = sheet.row(index)
        # A title has fewer cells than the header, so Idaho's "ID" among the data is never taken for one.
        if _positions(row, wanted) and (_filled(row) > widest_above or widest_above == 1):
            return _without_repeats(sheet.below(index))
        widest_above = max(widest_above, _filled(row))
    return None


def _without_repeats(table: Cells) -> Cells:
    """Files that were joined end to end hold their header again."""
    differs = [column.fill_null("") != name for column, name in zip(table.columns, table.header or [], strict=True)]
    return table.take(pl.select(pl.any_horizontal(differs)).to_series().arg_true())


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _positions(header: list[str], wanted: str) -> list[int]:
    exact = [position for position, cell in enumerate(header) if cell == wanted]
    return exact or [position for position, cell in enumerate(header) if cell.casefold() == wanted.casefold()]


def _id_first(table: Cells, wanted: str) -> Cells:
    header = table.header or []
    position, *others = _positions(header, wanted)
    if others or table.columns[position].dtype != pl.String:
        raise InputError(f"{table.name} has more than one '{wanted}' for each row. Keep one, or rename the others.")
    named = max(n for n, column in enumerate(header) if column)
    for column in table.columns[named + 1 :]:
        if column.count():
            row = table.row_numbers.filter(column.is_not_null())[0]
            advice = "Put quotes around a cell that holds the separator, or give the column a name."
            raise InputError(f"{table.name}, row {row} has more cells than the header. {advice}")
    values = [n for n in range(named + 1) if n != position and (header[n] or not _counts_rows(table.columns[n]))]
    order = [position, *values]
    return replace(
        table, header=[header[n] or f"column {n + 1}" for n in order], columns=[table.columns[n] for n in order]
    )


def _counts_rows(column: pl.Series) -> bool:
    """pandas and R write row numbers under no name. As values they would link the rows by their position."""
    return column.dtype == pl.String and column.str.contains("^[0-9]+$").all()


def _checked(table: Cells, options: ReadOptions, progress: Progress) -> Cells:
    ids = table.columns[0]
    if ids.null_count():
        advice = f"Fill it in, remove the row, or name another column with --{options.side}-id."
        raise InputError(f"{table.name}, row {table.row_numbers.filter(ids.is_null())[0]} has no id. {advice}")
    table.check_spelling(ids)
    if len(table) and _is_total(table.row(len(table) - 1)):
        progress.note(f"{table.name}: left out the row of totals, row {table.row_numbers[-1]}.")
        table = table.take(slice(-1))
    return table


def _is_total(row: list[str]) -> bool:
    return row[0].casefold() in ("total", "totals", "grand total", "sum") and not any(
        map(str.isalpha, "".join(row[1:]))
    )
