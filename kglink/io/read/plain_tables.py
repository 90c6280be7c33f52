"""Tables that need not have ids: those whose columns are to be matched, and those that users edit."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from kglink.core.errors import InputError
from kglink.core.graph import Graph
from kglink.core.settings import ReadOptions
from kglink.io.read import read_graph
from kglink.io.read.cells import Cells, as_frame, frame_cells, read_cells
from kglink.io.read.files import Finder
from kglink.io.read.formats import TABLE_FORMATS, format_of, named_format
from kglink.io.read.pair_tables import DEFUSED
from kglink.io.read.tables import entity_table, find_tables, table_graph, with_row_numbers
from kglink.io.sparql.kinds import is_store
from kglink.progress import SILENT, Progress

_ROW_NUMBER = "\0row"  # no real column has this name


def read_any(data: object, options: ReadOptions, progress: Progress = SILENT) -> Graph:
    """As `read_graph`, except that a table with no id column has its rows numbered."""
    if options.id_column or not _is_table(data, options):
        return read_graph(data, options, progress)
    table = only_table(data, progress, options)
    ids = [column for name, column in zip(table.header or [], table.columns, strict=True) if name.casefold() == "id"]
    are_ids = len(ids) == 1 and ids[0].dtype == pl.String and not ids[0].null_count() and ids[0].is_unique().all()
    if are_ids or table.entity_column:
        return table_graph(table.name, [entity_table([table], table.name, options, progress)], options, progress)
    return numbered_graph(table, progress, options)


def each_table(
    data: object, progress: Progress = SILENT, options: ReadOptions = ReadOptions(), column: str = "id"
) -> Iterator[Cells]:
    """The tables in a frame, a file, a folder or a glob. A header is found by its `column`, where it has that."""
    if (frame := as_frame(data)) is not None:
        yield frame_cells("the frame", frame)
        return
    if not isinstance(data, str | os.PathLike):
        raise InputError(f"Cannot read a {type(data).__name__} as a table. Give a path or a data frame.")
    advice = f"Give a table: {', '.join(TABLE_FORMATS)}."
    for file in Finder(progress, advice, options.input_format).files(os.fsdecode(data)):
        if file.format not in TABLE_FORMATS:
            raise InputError(f"{file.name} is not a table. {advice}")
        yield from find_tables(read_cells(file, progress, options.sheet), file.name, column)


def only_table(
    data: object, progress: Progress = SILENT, options: ReadOptions = ReadOptions(), column: str = "id"
) -> Cells:
    table, *others = each_table(data, progress, options, column)
    if others:
        raise InputError(f"Both {table.name} and {others[0].name} could be the table that is meant. Give one alone.")
    return table


def numbered_graph(table: Cells, progress: Progress = SILENT, options: ReadOptions = ReadOptions()) -> Graph:
    """Every column is a property, and a row's name is its number."""
    options = options.model_copy(update={"id_column": _ROW_NUMBER})
    numbered = entity_table([with_row_numbers(table, _ROW_NUMBER)], table.name, options, progress)
    return table_graph(table.name, [numbered], options, progress)


def read_edited(
    data: object, required: Sequence[str], optional: Sequence[str], may_be_empty: str = ""
) -> tuple[str, pl.DataFrame]:
    """The name of a table that a user may have edited, and its `row` numbers and the wanted columns as text."""
    table = only_table(data, column=required[0])
    table.check_width()
    found = {name.casefold(): column for name, column in zip(table.header or [], table.columns, strict=True)}
    if missing := [name for name in required if name not in found]:
        advice = f"Its header must name the columns {', '.join(required)}."
        raise InputError(f"{table.name} has no column '{missing[0]}'. {advice}")
    nothing = pl.repeat(None, len(table), dtype=pl.String, eager=True)
    frame = pl.DataFrame({name: found.get(name, nothing) for name in (*required, *optional)})
    frame = frame.select(pl.all().str.replace_all(DEFUSED, "$1$2"), row=table.row_numbers)
    for name in (name for name in required if name != may_be_empty):
        refuse_rows(table.name, frame.filter(pl.col(name).is_null()), f"has no '{name}'. Fill it in or remove the row")
    return table.name, frame


def edited_numbers(name: str, frame: pl.DataFrame, column: str) -> pl.Series:
    """A column of numbers, with a decimal point or comma. Empty cells are null."""
    numbers = frame[column].str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    unreadable = frame[column].is_not_null() & ~numbers.is_finite().fill_null(False)
    refuse_rows(name, frame.filter(unreadable), f"has a '{column}' that is no number. Correct it or leave it empty")
    return numbers


def refuse_rows(name: str, rows: pl.DataFrame, problem: str) -> None:
    if len(rows):
        raise InputError(f"{name}, row {rows['row'][0]} {problem}.")


def _is_table(data: object, options: ReadOptions) -> bool:
    if not isinstance(data, str | os.PathLike):
        return as_frame(data) is not None
    if is_store(data) or not (data == "-" or Path(data).is_file()):
        return False
    format = named_format(options.input_format) if options.input_format else format_of(str(data))
    if format == "json" and data != "-":
        files = Finder(SILENT, "", format, context=options.context).files(os.fsdecode(data))
        return all(file.format in TABLE_FORMATS for file in files)
    return format in TABLE_FORMATS and format != "json"
