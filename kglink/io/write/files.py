"""Write files in the format that their extension names."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

import polars as pl

from kglink.core.errors import OutputError
from kglink.core.links import Links
from kglink.io.write import alignment, sssom
from kglink.io.write.atomic import Writer, check_replaceable, replace_files
from kglink.io.write.rdf import RDF_WRITERS
from kglink.io.write.tables import TABLE_WRITERS
from kglink.progress import SILENT, Progress

_LEADING_COLUMNS = ("source", "target", "probability")
# In these formats, every entry asserts a link.
_ASSERTING: dict[str, Callable[[Links, BinaryIO], None]] = RDF_WRITERS | {
    sssom.EXTENSION: sssom.dump_links,
    alignment.EXTENSION: alignment.dump_alignment,
}
_FOR_LINKS = [*_ASSERTING, *TABLE_WRITERS]


def write_links(links: Links, paths: Sequence[Path], progress: Progress = SILENT) -> None:
    """Write the links to every path. If one cannot be written, no old file is touched."""
    replace_files({Path(path): _link_writer(links, Path(path)) for path in paths})
    for path in filter(sssom.is_sssom, map(Path, paths)):
        sssom.warn_of_fragile_ids(links, path, progress)


def write_table(frame: pl.DataFrame, path: Path) -> None:
    """Write any table as .tsv, .csv or .parquet."""
    replace_files({path: partial(TABLE_WRITERS[_extension(path, TABLE_WRITERS)], frame)})


def check_destination(path: Path, *, table_only: bool = False) -> None:
    """Fail before a long run if its result could not be written to `path`."""
    _extension(path, TABLE_WRITERS if table_only else _FOR_LINKS)
    check_replaceable(path)


def is_table(path: Path) -> bool:
    return _extension(path, _FOR_LINKS) in TABLE_WRITERS


def _link_writer(links: Links, path: Path) -> Writer:
    extension = _extension(path, _FOR_LINKS)
    if extension in _ASSERTING:
        return partial(_ASSERTING[extension], links)
    return partial(TABLE_WRITERS[extension], links.table.select(*_LEADING_COLUMNS, pl.exclude(_LEADING_COLUMNS)))


def _extension(path: Path, known: Collection[str]) -> str:
    extension = next(filter(path.name.lower().endswith, _ASSERTING), path.suffix.lower())
    if extension not in known:
        problem = (
            "Cannot write these rows as links to" if extension in _ASSERTING else "Cannot tell which format to write to"
        )
        raise OutputError(f"{problem} {path}. End its name with one of {', '.join(known)}.")
    return extension
