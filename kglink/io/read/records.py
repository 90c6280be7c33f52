"""Read what is a table though it is not written as one: JSON records, GeoJSON and SPARQL results."""

import json
import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from statistics import fmean
from typing import Any

import polars as pl
import pyoxigraph as ox

from kglink.core.errors import InputError
from kglink.io.read.cells import Cells, text_cells
from kglink.io.read.files import File
from kglink.io.read.json_files import all_objects, listed, load_json, top_objects
from kglink.io.read.limits import check_shape
from kglink.io.read.lines import parser_reason
from kglink.io.read.streams import stream_of
from kglink.io.read.xml import checked_xml, uninterrupted
from kglink.progress import Progress

_WHOLE = "."  # the name of the table that a document is as a whole


def record_cells(file: File, progress: Progress, sheet: str | None) -> Iterator[Cells]:
    """A list of objects, or each such list within a document, much as a workbook has sheets."""
    all_objects(file.name, file.json)
    if len(file.json) != 1 or not isinstance(file.json[0], dict):
        yield _table(file.name, [record for value in file.json for record in listed(value)], file)
        return
    tables = _tables_in(file.json[0])
    if sheet and sheet not in tables:
        raise InputError(f"{file.name} has no list '{sheet}'. Try one of: {', '.join(tables)}.")
    for path, records in tables.items():
        if path == (sheet or path):
            yield _table(f"{file.name}, list '{path}'" if len(tables) > 1 else file.name, records, file)


def feature_cells(file: File, *_: object) -> Iterator[Cells]:
    """A row for each GeoJSON feature: its properties, its id unless they have one, and where it is."""
    all_objects(file.name, file.json)
    rows = []
    for feature in top_objects([node.get("features", node) for node in top_objects(file.json)]):
        row = dict(own) if isinstance(own := feature.get("properties"), dict) else {}
        row["id"] = row.pop(next((key for key in row if key.casefold() == "id"), "id"), feature.get("id"))
        rows.append(row | {"geometry": _centre(list(_positions(feature.get("geometry"))))})
    yield _table(file.name, rows, file)


def solution_cells(file: File, progress: Progress, *_: object) -> Iterator[Cells]:
    """A row for each solution of a SELECT query, in any of the four standard formats or as JSON records."""
    start = file.stream.peek()[:100].translate(None, b"\xef\xbb\xbf\xff\xfe\0").lstrip()[:1]
    if start in (b"{", b"["):
        file = replace(file, json=load_json(file.name, file.stream.read()))
    if file.json and isinstance(file.json[0], list):
        cells = next(record_cells(file, progress, None))
    elif file.json:
        pages = [_as_csv(file.name, json.dumps(page).encode(), ox.QueryResultsFormat.JSON) for page in file.json]
        cells = _from_csv(file, pages, progress)
    elif start == b"<":
        document = b"".join(uninterrupted(checked_xml(file)))
        cells = _from_csv(file, [_as_csv(file.name, document, ox.QueryResultsFormat.XML)], progress)
    elif start == b"?":
        text = file.stream.read().removeprefix(b"\xef\xbb\xbf").rstrip(b"\r\n") + b"\n"
        cells = _from_csv(file, [_as_csv(file.name, text, ox.QueryResultsFormat.TSV)], progress)
    else:
        cells = next(text_cells(file, progress))
    cells = cells.below(0) if cells.header is None and len(cells) else cells
    columns = zip(cells.header or [], cells.columns, strict=True)
    holding_iris = (name for name, column in columns if column.dtype == pl.String and _are_nodes(column))
    yield replace(cells, entity_column=next(holding_iris, (cells.header or ["id"])[0]))


def _are_nodes(column: pl.Series) -> bool:
    return not column.null_count() and column.str.contains(r"^(?:\w+://|urn:|_:)\S+$").all()


def _as_csv(name: str, results: bytes, syntax: ox.QueryResultsFormat) -> bytes:
    try:
        solutions = ox.parse_query_results(results, syntax)
        if isinstance(solutions, ox.QueryBoolean):
            raise InputError(f"{name} holds the answer to an ASK query. Give the results of a SELECT query.")
        return solutions.serialize(format=ox.QueryResultsFormat.CSV) or b""
    except SyntaxError as error:
        raise InputError(f"{name} is not valid SPARQL results: {parser_reason(error)}. Download it again.") from None


def _from_csv(file: File, pages: list[bytes], progress: Progress) -> Cells:
    header = pages[0].partition(b"\n")[0] + b"\n"
    text = [header, *(page.removeprefix(header) for page in pages)]
    return next(text_cells(replace(file, format="csv", stream=stream_of(iter(text))), progress))


def _tables_in(document: dict[str, Any]) -> dict[str, list[Any]]:
    parts = list(document.values())
    if parts and all(isinstance(part, dict) for part in parts):
        if "id" in document or all(map(str.isdigit, parts[0])):  # columns by their names, as pandas writes a frame
            return {_WHOLE: [{name: column.get(row) for name, column in document.items()} for row in parts[0]]}
        if len(parts) > 1 and parts[0].keys() & parts[-1].keys():  # records by their ids
            return {_WHOLE: [{"id": key} | record for key, record in document.items()]}
    tables = dict(_lists_in(document, ""))
    return tables if tables and "id" not in document else {_WHOLE: [document]} | tables


def _lists_in(node: dict[str, Any], path: str) -> Iterator[tuple[str, list[Any]]]:
    for key, value in node.items():
        if isinstance(value, dict):
            yield from _lists_in(value, f"{path}{key}.")
        elif isinstance(value, list) and value and isinstance(value[0], dict):
            yield path + key, value


def _table(name: str, records: list[Any], file: File) -> Cells:
    columns: dict[str, dict[int, list[str]]] = {}
    for number, record in enumerate(records):
        if not isinstance(record, dict):
            raise InputError(
                f'{name}: item {number + 1} is no record. Give objects such as {{"id": 1, "name": "Oslo"}}.'
            )
        for column, text in _values(record, ""):
            columns.setdefault(column, {}).setdefault(number, []).append(text)
    check_shape(name, len(records), len(columns), file.stream.tell())
    try:
        frame = pl.DataFrame({str(n): _column(cells, len(records)) for n, cells in enumerate(columns.values())})
    except UnicodeError:
        raise InputError(f"{name} has half of a character, such as \\ud83d alone. Export it again.") from None
    return Cells.of(name, list(columns) or None, frame)


def _values(node: Any, path: str) -> Iterator[tuple[str, str]]:
    """Each value as text, under the keys that lead to it."""
    if isinstance(node, dict):
        for key, value in node.items():
            yield from _values(value, f"{path}.{key}" if path else key.strip())
    elif isinstance(node, list):
        for value in node:
            yield from _values(value, path)
    elif isinstance(node, str):
        yield path, node.strip(" \t\r\n")
    elif node is not None and node == node:  # not NaN
        yield path, str(node).lower().removesuffix(".0")


def _column(cells: dict[int, list[str]], rows: int) -> pl.Series:
    if all(len(values) == 1 for values in cells.values()):
        return pl.Series([cells[row][0] if row in cells else None for row in range(rows)], dtype=pl.String)
    return pl.Series([cells.get(row) for row in range(rows)], dtype=pl.List(pl.String))


def _positions(shape: Any) -> Iterator[tuple[float, float]]:
    if isinstance(shape, dict):
        yield from _positions(shape.get("coordinates", shape.get("geometries")))
    elif isinstance(shape, list) and len(shape) > 1 and not isinstance(shape[0], list | dict):
        with suppress(TypeError, ValueError, OverflowError):  # exports write null or "" for an unknown place
            yield float(shape[0]), float(shape[1])
    elif isinstance(shape, list):
        for part in shape:
            yield from _positions(part)


def _centre(positions: list[tuple[float, float]]) -> dict[str, float]:
    """The mean of a shape's corners. Older files may give metres on some grid, which are no degrees."""
    corners = set(positions)
    if not corners or not all(abs(east) <= 360 and abs(north) <= 90 for east, north in corners):
        return {}
    # Longitudes are averaged as angles, since a shape may cross the date line.
    sine, cosine = (fmean(part(math.radians(east)) for east, _ in corners) for part in (math.sin, math.cos))
    longitude, latitude = math.degrees(math.atan2(sine, cosine)), fmean(north for _, north in corners)
    return {"latitude": round(latitude, 7), "longitude": round(longitude, 7)}
