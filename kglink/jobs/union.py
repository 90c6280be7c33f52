"""The jobs on a collection of tables: union search, and training the column networks."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from kglink.core.errors import InputError, OutputError
from kglink.io.read.cells import Cells
from kglink.io.read.plain_tables import each_table, only_table
from kglink.io.write.atomic import check_replaceable, replace_files
from kglink.prepare.schema.encoder import ColumnEncoder
from kglink.prepare.schema.union import UNION_COLUMNS, Lake
from kglink.progress import LOGGED, Progress

_TRAINING_VALUES = 200


def find_unions(
    query: object, tables: object, *, weights: str | Path | None = None, progress: Progress = LOGGED
) -> pl.DataFrame:
    """Rank the `tables` that could be stacked under `query`: `table`, `score` from 0 to 1, and `matched_columns`.

    `tables` is a file, a folder, a glob, a frame, or a list of those. The query's own file is left out.
    """
    encoder = ColumnEncoder.load(weights)
    asked = only_table(query, progress)
    lake = read_lake(tables, encoder, progress)
    ranked = lake.rank(text_columns(asked))
    far = pl.DataFrame({"table": lake.names, "score": 0.0, "matched_columns": 0}, UNION_COLUMNS)
    ranked = pl.concat([ranked, far.sort("table")]).unique("table", keep="first", maintain_order=True)
    return ranked.filter(pl.Series([not _same_file(name, asked.name) for name in ranked["table"]], dtype=pl.Boolean))


def read_lake(tables: object, encoder: ColumnEncoder, progress: Progress = LOGGED) -> Lake:
    return Lake.of(((name, text_columns(table)) for name, table in _named_tables(tables, progress)), encoder)


def train_columns(tables: object, output: str | Path, *, steps: int = 500, progress: Progress = LOGGED) -> None:
    """Go on training the shipped column networks on `tables`, and write the weights to `output`."""
    if Path(output).suffix != ".npz":
        raise OutputError(f"The weights cannot be written to {output}. End its name with .npz.")
    check_replaceable(Path(output))
    from kglink.prepare.schema.training import train_encoder

    columns = [
        (name, column.drop_nulls().shuffle(0).head(_TRAINING_VALUES).to_list())
        for _, table in _named_tables(tables, progress)
        for name, column in zip(table.header or [], text_columns(table), strict=True)
    ]
    frame = pl.DataFrame(columns, {"name": pl.String, "values": pl.List(pl.String)}, orient="row")
    encoder = train_encoder(frame, steps, start=ColumnEncoder.load(), progress=progress)
    replace_files({Path(output): encoder.save})


def text_columns(table: Cells) -> list[pl.Series]:
    return [column.explode() if column.dtype == pl.List else column for column in table.columns]


def _named_tables(tables: object, progress: Progress) -> Iterator[tuple[str, Cells]]:
    listed = tables if isinstance(tables, Sequence) and not isinstance(tables, str) else [tables]
    if not listed:
        raise InputError("No tables were given. Give files, a folder or a glob.")
    seen: set[Path] = set()
    for position, data in enumerate(listed):
        for table in each_table(data, progress):
            name = table.name if isinstance(data, str | os.PathLike) else f"frame {position}"
            if Path(name).resolve() not in seen:
                seen.add(Path(name).resolve())
                yield name, table


def _same_file(one: str, other: str) -> bool:
    return Path(one).resolve() == Path(other).resolve()
