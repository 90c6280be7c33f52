"""Tables of the vectors that users bring."""

import polars as pl
import polars.selectors as cs

from kglink.core.errors import InputError
from kglink.core.settings import ReadOptions
from kglink.io.read.cells import Cells
from kglink.io.read.plain_tables import each_table
from kglink.io.read.tables import entity_table
from kglink.progress import LOGGED, Progress


def read_vectors(data: object, progress: Progress = LOGGED) -> pl.DataFrame:
    """A file, a folder of parts or a frame, as the table that `given_vectors` takes."""
    parts = [_vector_table(table, progress) for table in each_table(data, progress)]
    if any(part.schema != parts[0].schema for part in parts):
        raise InputError(f"The tables in {data} have different columns. Give the vectors of one model.")
    return pl.concat(parts)


def _vector_table(table: Cells, progress: Progress) -> pl.DataFrame:
    if "id" not in (name.casefold() for name in table.header or []):
        advice = "Its header must name the columns, with 'id' above the entities' IRIs or ids."
        raise InputError(f"{table.name} has no column 'id'. {advice}")
    table = entity_table([table], table.name, ReadOptions(), progress)
    names = ["id", *(table.header or [])[1:]]
    if len(set(names)) < len(names):
        raise InputError(f"{table.name} has two columns with the same name. Rename one of them.")
    frame = pl.DataFrame(dict(zip(names, table.columns, strict=True)))
    return frame.with_columns((cs.string() - cs.by_name("id")).str.replace(",", ".", literal=True))
