"""Read pairs of names: seeds, gold links, or links that kglink wrote."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import polars as pl

from kglink.errors import InputError
from kglink.model.graph import BLANK_PREFIX
from kglink.model.links import Links
from kglink.progress import SILENT, Progress
from kglink.read.alignment import is_alignment, read_alignment
from kglink.read.cells import Cells, as_frame, frame_cells, read_cells
from kglink.read.files import File, Finder
from kglink.read.formats import TABLE_FORMATS
from kglink.read.pair_tables import pairs_in
from kglink.read.rdf import from_rdflib, is_rdflib, read_rdf
from kglink.read.sssom import EQUIVALENCES, split_metadata
from kglink.read.verdicts import Wanted
from kglink.settings import ReadOptions
from kglink.vocabulary import DIFFERENT_FROM

_NO_PAIRS = pl.DataFrame(schema={"source": pl.String, "target": pl.String})
_CHOSEN_PREDICATE = re.compile(rb"^# link predicate: <([^>]+)>", re.MULTILINE)  # as `kglink.write.rdf` states it


def read_pairs(data: object, wanted: Wanted = "matches", progress: Progress = SILENT) -> pl.DataFrame:
    """The distinct links in a file, a frame, an rdflib graph, a result or an iterable of pairs.

    The columns are `source` and `target`, then `probability` and `predicate` where the input has them.
    Rows that the input marks as no match are left out, unless they are `wanted`. An empty input gives no rows.
    """
    return _read(data, wanted, progress).unique(["source", "target"], keep="first", maintain_order=True)


def read_labels(data: object, progress: Progress = SILENT) -> pl.DataFrame:
    """`source`, `target` and `label`, from a table of pairs marked 1 or 0, SSSOM or an alignment. None is unsure."""
    if isinstance(data, Iterable) and not isinstance(data, str) and as_frame(data) is None:
        data = pl.DataFrame(list(data), ["source", "target", "label"], orient="row")
    no, yes = read_pairs(data, "rejected"), read_pairs(data, "matches", progress)
    return pl.concat(pairs.select("source", "target", label=label) for pairs, label in ((yes, True), (no, False)))


def _read(data: object, wanted: Wanted, progress: Progress) -> pl.DataFrame:
    if isinstance(data, str | os.PathLike):
        finder = Finder(SILENT, "End its name with one of these.", default_format="tsv")
        return pl.concat(
            [_from_file(file, wanted, progress) for file in finder.files(os.fsdecode(data))], how="diagonal"
        )
    if is_rdflib(data):
        return _from_statements("The graph", from_rdflib(data), [])
    if isinstance(data, Links):
        data = data.table
    frame = as_frame(data.to_polars() if hasattr(data, "to_polars") else data)
    if frame is not None:
        return _from_table(frame_cells("the frame of pairs", frame), wanted, is_text=False)
    if isinstance(data, Iterable):
        return _from_table(_listed(data.items() if isinstance(data, Mapping) else data), wanted, is_text=False)
    raise InputError(f"Cannot read pairs from a {type(data).__name__}. Give a path, a frame or a list of pairs.")


def _from_file(file: File, wanted: Wanted, progress: Progress) -> pl.DataFrame:
    if is_alignment(file):
        return read_alignment(file, wanted, progress)
    if file.format not in TABLE_FORMATS:
        if wanted == "rejected":
            raise InputError(f"{file.name} is not a table. Give labels as a table of source, target and 1 or 0.")
        chosen = [iri.decode(errors="replace") for iri in _CHOSEN_PREDICATE.findall(file.stream.peek()[:10_000])]
        chosen = [iri for iri in chosen if iri != DIFFERENT_FROM]
        return _from_statements(file.name, read_rdf(file, None, ReadOptions(), SILENT), chosen)
    is_text = file.format in ("csv", "tsv")
    metadata, file = split_metadata(file) if is_text else ("", file)
    sheets = [replace(sheet, comments=metadata or sheet.comments) for sheet in read_cells(file, SILENT) if len(sheet)]
    tables = [sheet for sheet in sheets if len(sheet.columns) > 1] or sheets  # the others are notes
    if len(tables) > 1:
        raise InputError(f"{file.name} has {len(tables)} sheets that could hold the pairs. Save the right one alone.")
    return _from_table(tables[0], wanted, is_text=is_text) if tables else _NO_PAIRS


def _from_table(cells: Cells, wanted: Wanted, *, is_text: bool) -> pl.DataFrame:
    return pairs_in(cells, is_text=is_text, wanted=wanted) if len(cells) else _NO_PAIRS


def _from_statements(name: str, statements: pl.DataFrame, chosen: list[str]) -> pl.DataFrame:
    has_names = ~pl.any_horizontal(pl.col("subject", "object").str.starts_with(BLANK_PREFIX))
    links = statements.filter(pl.col("predicate").is_in(EQUIVALENCES + chosen), pl.col("datatype").is_null(), has_names)
    if links.is_empty() and len(statements):
        found = ", ".join(statements["predicate"].unique().sort()[:5])
        wanted = "owl:sameAs, owl:equivalentClass or skos:exactMatch"
        raise InputError(f"{name} links no two IRIs by {wanted}; it uses {found}. Give the pairs as a table instead.")
    return links.select(source="subject", target="object", predicate="predicate").sort(pl.all())


def _listed(pairs: Iterable[object]) -> Cells:
    rows = []
    for pair in pairs:
        pair = pair.tolist() if hasattr(pair, "tolist") else pair
        if isinstance(pair, str | bytes) or not isinstance(pair, Sequence) or len(pair) != 2:
            raise InputError(f"{pair!r} is not a pair. Give each as (source, target).")
        rows.append([None if name is None else str(name) for name in pair])
    return frame_cells("the list of pairs", pl.DataFrame(rows, _NO_PAIRS.schema, orient="row"))
