"""Write files in the format that their extension names."""

from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from kglink.errors import OutputError
from kglink.model.links import Links
from kglink.write.atomic import Writer, check_replaceable, replace_files
from kglink.write.rdf import RDF_WRITERS
from kglink.write.tables import TABLE_WRITERS

_LEADING_COLUMNS = ("source", "target", "probability")


def write_links(links: Links, paths: Sequence[Path]) -> None:
    """Write the links to every path. If one cannot be written, no old file is touched."""
    replace_files({Path(path): _link_writer(links, Path(path)) for path in paths})


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """Write any table as .tsv, .csv or .parquet."""
    replace_files({path: partial(TABLE_WRITERS[_extension(path, TABLE_WRITERS)], frame)})


def check_destination(path: Path, *, table_only: bool = False) -> None:
    """Fail before a long run if its result could not be written to `path`."""
    _extension(path, TABLE_WRITERS if table_only else [*RDF_WRITERS, *TABLE_WRITERS])
    check_replaceable(path)


def _link_writer(links: Links, path: Path) -> Writer:
    extension = _extension(path, [*RDF_WRITERS, *TABLE_WRITERS])
    if extension in RDF_WRITERS:
        return partial(RDF_WRITERS[extension], links)
    return partial(TABLE_WRITERS[extension], links.table.select(*_LEADING_COLUMNS, pl.exclude(_LEADING_COLUMNS)))


def _extension(path: Path, known: Collection[str]) -> str:
    extension = path.suffix.lower()
    if extension not in known:
        raise OutputError(f"Cannot tell which format to write to {path}. End its name with one of {', '.join(known)}.")
    return extension
