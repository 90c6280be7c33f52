"""Read a table as entities: one for each row, named by its id, with its cells as values."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import accumulate

import polars as pl

from kglink.core.errors import InputError
from kglink.core.frames import coded, renumbered
from kglink.core.graph import Graph
from kglink.core.settings import ReadOptions
from kglink.io.read.cells import Cells
from kglink.io.read.conditions import rows_meeting
from kglink.io.read.values import plain_values
from kglink.progress import Progress

ROW_NUMBER = "row number"  # every table has this column, for the user to name as its id

_TOTALS = ("total", "totals", "grand total", "sum")
_ROUNDING = 1e-3  # how far a total may be from the sum of numbers that were rounded for display
_WORDS = r"^[^\d/]*(?:\pL{3}|\p{Lo})[^\d/]*$"


def entity_table(sheets: Iterable[Cells], name: str, options: ReadOptions, progress: Progress) -> Cells:
    """The one table of a file that has the id column, with that column moved to the front."""
    sheets = list(sheets)
    wanted = (options.id_column or next((sheet.entity_column for sheet in sheets), None) or "id").strip()
    table, *others = find_tables(sheets, name, wanted)
    if wanted == ROW_NUMBER and not _positions(table.header or [], wanted):
        table = with_row_numbers(table, wanted)
    header = table.header or []
    if not _positions(header, wanted):
        names = ", ".join(f"'{cell[:40]}'" for cell in _column_names(header)[:20])
        advice = f"Name the column that tells the rows apart with --{options.side}-id, or else give it '{ROW_NUMBER}'."
        raise InputError(f"{table.name} has no column '{wanted}'; it has {names}. {advice}")
    if others:
        advice = f"Choose one with --{options.side}-sheet."
        raise InputError(f"Both {table.name} and {others[0].name} have a column '{wanted}'. {advice}")
    return _checked(_id_first(table, wanted), options, progress)


def with_row_numbers(table: Cells, column: str) -> Cells:
    columns = [table.row_numbers.cast(pl.String), *table.columns]
    return replace(table, header=[column, *(table.header or [])], columns=columns)


def find_tables(sheets: Iterable[Cells], name: str, column: str = "id") -> list[Cells]:
    """The sheets of a file that have this `column`, or else all that are no mere notes, each with its header found."""
    sheets = [sheet for sheet in sheets if len(sheet) or sheet.header]
    if not sheets:
        raise InputError(f"{name} has no rows. Check that the export worked.")
    found = [table for sheet in sheets if (table := _with_header(sheet, column)) is not None]
    return found or [_below_titles(sheet) for sheet in without_notes(sheets)]


def without_notes(sheets: list[Cells]) -> list[Cells]:
    """Beside wider sheets, one of a single column is a cover or a note."""
    return [sheet for sheet in sheets if len(sheet.columns) > 1] or sheets


def table_graph(name: str, tables: Sequence[Cells], options: ReadOptions, progress: Progress) -> Graph:
    """The graph of one or more results of `entity_table`."""
    ids = pl.concat(table.columns[0] for table in tables)
    if ids.is_empty():
        raise InputError(f"{name} has a header but no rows. Check that the export worked.")
    if all(table.entity_column for table in tables):
        ids = ids.unique(maintain_order=True)
    elif ids.n_unique() < len(ids):
        twice = ids.filter(ids.is_duplicated())[0]
        places = [
            f"{t.name}, row {number}" for t in tables for number in t.row_numbers.filter(t.columns[0] == twice)[:2]
        ]
        advice = f"Give each row an id of its own, or name another column with --{options.side}-id."
        if "://" in twice:
            advice += f" If these are the results of a query, add --{options.side}-format sparql."
        raise InputError(f"The id '{twice}' is used twice: in {places[0]} and in {places[1]}. {advice}")
    columns: dict[str, list[pl.DataFrame]] = {}
    nodes, subjects = coded(pl.concat(table.columns[0] for table in tables))
    for table, start in zip(tables, accumulate(map(len, tables), initial=0), strict=False):
        for column, cells in zip((table.header or [])[1:], table.columns[1:], strict=True):
            values = pl.DataFrame({"subject": subjects.slice(start, len(table)), "object": cells})
            columns.setdefault(column, []).append(values.explode("object") if cells.dtype == pl.List else values)
    id_column, id_values = (tables[0].header or [])[0], nodes.to_frame("object").with_row_index("subject")
    if _ids_describe(id_column, ids, is_alone=not columns):
        columns[id_column] = [id_values]
    by_column = {column: _values(name, column, pl.concat(parts), progress) for column, parts in columns.items()}
    if options.where:
        flag, every = f"--{options.side}-where", id_values["subject"]
        is_kept = every.is_in(
            rows_meeting(options.where, flag, name, {id_column: id_values} | by_column, every).implode()
        )
        by_column = {
            column: renumbered(values.filter(is_kept.gather(values["subject"])), is_kept.to_numpy(), "subject")
            for column, values in by_column.items()
        }
        nodes = nodes.filter(is_kept)
    return Graph.from_columns(name, nodes, by_column)


def _ids_describe(column: str, ids: pl.Series, *, is_alone: bool) -> bool:
    """Whether the ids are values too, as in a list of terms. Mere ids would link two tables by chance."""
    are_words = 2 * ids.str.contains(_WORDS).sum() > len(ids)
    return (are_words or is_alone) if column.casefold() != "id" else (are_words and is_alone)


def _values(name: str, column: str, values: pl.DataFrame, progress: Progress) -> pl.DataFrame:
    values = values.filter(pl.col("object") != "")
    text = plain_values(
        column,
        values["object"],
        lambda doubt: progress.note(f"{name}, column '{column}': {doubt}."),
    )
    return values.with_columns(object=text)


def _with_header(sheet: Cells, wanted: str) -> Cells | None:
    if sheet.header is not None:
        return sheet if _positions(sheet.header, wanted) else None
    widest_above = 0
    for index, row in enumerate(sheet.top()):
        # A title has fewer cells than the header, so Idaho's "ID" among the data is never taken for one.
        if _positions(row, wanted) and (_filled(row) > widest_above or widest_above == 1):
            return _without_repeats(sheet.below(index))
        widest_above = max(widest_above, _filled(row))
    return None


def _below_titles(sheet: Cells) -> Cells:
    """A title has at most half the cells of the widest row, or is narrower and has an empty row below."""
    if sheet.header is not None:
        return sheet
    widths, gaps = [_filled(row) for row in sheet.top()], sheet.row_numbers.diff().shift(-1).fill_null(1) > 1
    index = next(
        n for n, width in enumerate(widths) if width == max(widths) or (2 * width > max(widths) and not gaps[n])
    )
    return _without_repeats(sheet.below(index))


def _without_repeats(table: Cells) -> Cells:
    """Files that were joined end to end hold their header again."""
    differs = [column.ne_missing(name or None) for column, name in zip(table.columns, table.header or [], strict=True)]
    is_data = pl.select(pl.any_horizontal(differs)).to_series()
    return table if is_data.all() else table.take(is_data.arg_true())


def _filled(row: list[str]) -> int:
    return sum(map(bool, row))


def _column_names(header: list[str]) -> list[str]:
    return [name or f"column {number}" for number, name in enumerate(header, 1)]


def _positions(header: list[str], wanted: str) -> list[int]:
    names = _column_names(header)
    exact = [position for position, name in enumerate(names) if name == wanted]
    return exact or [position for position, name in enumerate(names) if _bare(name) == _bare(wanted)]


def _bare(name: str) -> str:
    """A header may be written as a comment, with # before its first name."""
    return name.casefold().lstrip("# ") or name


def _id_first(table: Cells, wanted: str) -> Cells:
    header = table.header or []
    position, *others = _positions(header, wanted)
    if others or table.columns[position].dtype != pl.String:
        raise InputError(f"{table.name} has more than one '{wanted}' for each row. Keep one, or rename the others.")
    table.check_width()
    named = [n for n, name in enumerate(header) if name and n != position]
    values = [n for n, column in enumerate(table.columns) if header[n] or column.count()]
    values = [n for n in values if n != position and not (n < min(named, default=0) and _counts_rows(table.columns[n]))]
    order, names = [position, *values], _column_names(header)
    return replace(table, header=[names[n] for n in order], columns=[table.columns[n] for n in order])


def _counts_rows(column: pl.Series) -> bool:
    """pandas and R write row numbers first, under no name. As values they would link the rows by their position."""
    return column.dtype == pl.String and column.str.contains("^[0-9]+$").all()


def _checked(table: Cells, options: ReadOptions, progress: Progress) -> Cells:
    ids = table.columns[0]
    if ids.null_count():
        advice = f"Fill it in, remove the row, or name another column with --{options.side}-id."
        raise InputError(f"{table.name}, row {table.row_numbers.filter(ids.is_null())[0]} has no id. {advice}")
    table.check_ids(ids)
    if len(table) and _ends_in_totals(table):
        progress.note(f"{table.name}: left out the row of totals, row {table.row_numbers[-1]}.")
        table = table.take(slice(-1))
    return table


def _ends_in_totals(table: Cells) -> bool:
    """A company may be called Total, so the row must also hold no words, and the sum of some column."""
    label, *cells = table.row(len(table) - 1)
    if label.casefold() not in _TOTALS or any(map(str.isalpha, "".join(cells))):
        return False
    columns = (column for column, cell in zip(table.columns[1:], cells, strict=True) if cell)
    for column in columns:
        plain = plain_values("", column.str.replace_all(r"[\p{Sc}%]", "").str.strip_chars(), lambda doubt: None)
        numbers = plain.str.replace_all(",", "").cast(pl.Float64, strict=False)
        if numbers[-1] and math.isclose(numbers[-1], numbers[:-1].sum(), rel_tol=_ROUNDING):
            return True
    return False
