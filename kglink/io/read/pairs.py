"""Read pairs of names: seeds, gold links, or links that kglink wrote."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence

import polars as pl

from kglink.core.errors import InputError
from kglink.core.graph import BLANK_PREFIX
from kglink.core.links import Links, is_relation
from kglink.core.settings import ReadOptions
from kglink.core.vocabulary import DIFFERENT_FROM, RELATIONS
from kglink.io.read.alignment import is_alignment, read_alignment
from kglink.io.read.cells import Cells, as_frame, frame_cells, read_cells
from kglink.io.read.files import File, Finder
from kglink.io.read.formats import TABLE_FORMATS
from kglink.io.read.pair_tables import pairs_in
from kglink.io.read.rdf import from_rdflib, is_rdflib, read_rdf
from kglink.io.read.sssom import EQUIVALENCES
from kglink.io.read.tables import without_notes
from kglink.io.read.verdicts import Wanted, selected
from kglink.progress import SILENT, Progress

_NO_PAIRS = pl.DataFrame(schema={"source": pl.String, "target": pl.String, "label": pl.Boolean})
_CHOSEN_PREDICATE = re.compile(rb"^# link predicate: <([^>]+)>", re.MULTILINE)  # as `kglink.io.write.rdf` states it


def read_pairs(data: object, wanted: Wanted = "matches", progress: Progress = SILENT) -> pl.DataFrame:
    """The distinct links in a file, a frame, an rdflib graph, a result or an iterable of pairs.

    The columns are `source` and `target`, then `probability` and `predicate` where the input has them.
    Rows that the input marks as no match are left out, unless they are `wanted`. An empty input gives no rows.
    """
    pairs = _read(data, wanted, progress).drop("label")
    return pairs.unique(["source", "target"], keep="first", maintain_order=True)


def read_seeds(data: object, progress: Progress = SILENT) -> pl.DataFrame:
    """As `read_pairs`, less the links that do not say that two things are the same."""
    pairs = read_pairs(data, progress=progress)
    return pairs.filter(~are_relations(pairs))


def read_labels(data: object, progress: Progress = SILENT) -> pl.DataFrame:
    """`source`, `target` and `label` of the pairs that an input marks as a match or as none."""
    pairs = _read(data, "judged", progress)
    return pairs.select("source", "target", pl.col("label") & ~are_relations(pairs)).unique(maintain_order=True)


def are_relations(pairs: pl.DataFrame) -> pl.Expr:
    """Where all the links are close matches, that is the predicate which the user chose for links."""
    if "predicate" not in pairs.columns:
        return pl.lit(False)
    return is_relation(RELATIONS["close"] if (pairs["predicate"] == RELATIONS["close"]).all() else None)


def _read(data: object, wanted: Wanted, progress: Progress) -> pl.DataFrame:
    if isinstance(data, str | os.PathLike):
        files = Finder(progress, "End its name with one of these.", default_format="tsv").files(os.fsdecode(data))
        return pl.concat([_from_file(file, wanted, progress) for file in files], how="diagonal")
    if is_rdflib(data):
        return _from_statements("the graph", from_rdflib(data), [], wanted, progress)
    if isinstance(data, Links):
        data = data.table
    if (frame := as_frame(data.to_polars() if hasattr(data, "to_polars") else data)) is not None:
        cells = frame_cells("the frame of pairs", frame)
    elif isinstance(data, Iterable):
        cells = _listed(data.items() if isinstance(data, Mapping) else data, wanted)
    else:
        raise InputError(f"Cannot read pairs from a {type(data).__name__}. Give a path, a frame or a list of pairs.")
    return pairs_in(cells, wanted, progress) if len(cells) else _NO_PAIRS


def _from_file(file: File, wanted: Wanted, progress: Progress) -> pl.DataFrame:
    if is_alignment(file):
        return read_alignment(file, wanted, progress)
    if file.format not in TABLE_FORMATS:
        chosen = [iri.decode(errors="replace") for iri in _CHOSEN_PREDICATE.findall(file.stream.peek()[:10_000])]
        return _from_statements(file.name, read_rdf(file, None, ReadOptions(), progress), chosen, wanted, progress)
    tables = without_notes([sheet for sheet in read_cells(file, progress) if len(sheet)])
    if len(tables) > 1:
        raise InputError(f"{file.name} has {len(tables)} sheets that could hold the pairs. Save the right one alone.")
    return pairs_in(tables[0], wanted, progress, is_text=file.format in ("csv", "tsv")) if tables else _NO_PAIRS


def _from_statements(
    name: str, statements: pl.DataFrame, chosen: list[str], wanted: Wanted, progress: Progress
) -> pl.DataFrame:
    predicate = pl.col("predicate")
    has_names = ~pl.any_horizontal(pl.col("subject", "object").str.starts_with(BLANK_PREFIX))
    links = statements.filter(predicate.is_in([*EQUIVALENCES, DIFFERENT_FROM, *chosen]), has_names)
    links = links.filter(pl.col("datatype").is_null())
    links = links.select(source="subject", target="object", predicate=predicate, label=predicate != DIFFERENT_FROM)
    links = selected(name, links.sort(pl.all()), wanted, progress)
    if links.is_empty() and len(statements):
        found = ", ".join(statements["predicate"].unique().sort()[:5])
        known = "owl:sameAs, owl:equivalentClass or skos:exactMatch"
        raise InputError(f"No two IRIs in {name} are linked by {known}; it uses {found}. Give a table of pairs.")
    return links


def _listed(pairs: Iterable[object], wanted: Wanted) -> Cells:
    columns = _NO_PAIRS.columns[: 3 if wanted == "judged" else 2]
    rows = []
    for pair in pairs:
        pair = pair.tolist() if hasattr(pair, "tolist") else pair
        if isinstance(pair, str | bytes) or not isinstance(pair, Sequence) or len(pair) != len(columns):
            raise InputError(f"Cannot read {pair!r}. Give each pair as ({', '.join(columns)}).")
        rows.append([None if cell is None else str(cell) for cell in pair])
    return frame_cells("the list of pairs", pl.DataFrame(rows, dict.fromkeys(columns, pl.String), orient="row"))
