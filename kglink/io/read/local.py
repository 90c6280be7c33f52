"""Read files and Python objects into a `Graph`."""

import os
from dataclasses import replace
from urllib.parse import quote

import polars as pl

from kglink.core.errors import InputError
from kglink.core.execution import current
from kglink.core.graph import Graph
from kglink.core.prefixes import full_iri
from kglink.core.settings import ReadOptions
from kglink.io.read.blanks import name_blanks, scope_blanks, torn_blank
from kglink.io.read.cells import Cells, as_frame, frame_cells, read_cells
from kglink.io.read.files import STANDARD_INPUT, File, Finder
from kglink.io.read.formats import TABLE_FORMATS
from kglink.io.read.rdf import from_rdflib, is_rdflib, read_rdf
from kglink.io.read.tables import entity_table, table_graph
from kglink.io.sparql.ledger import without_published
from kglink.progress import SILENT, Progress


def read_local(data: object, options: ReadOptions = ReadOptions(), progress: Progress = SILENT) -> Graph:
    """Read a file, a folder, a glob, standard input ("-"), an rdflib graph or dataset, or a data frame."""
    if isinstance(data, str | os.PathLike):
        return _read_files(os.fsdecode(data), options, progress)
    if is_rdflib(data):
        prefixes = {prefix: str(namespace) for prefix, namespace in data.namespaces()}
        return _rdf_graph(f"the {options.side} graph", [from_rdflib(data)], prefixes, options)
    if (frame := as_frame(data)) is not None:
        name = f"the {options.side} frame"
        return table_graph(name, [entity_table([frame_cells(name, frame)], name, options, progress)], options, progress)
    advice = "Give a path, an rdflib.Graph, or a polars or pandas frame."
    raise InputError(f"Cannot read a {type(data).__name__} as the {options.side}. {advice}")


def _read_files(location: str, options: ReadOptions, progress: Progress) -> Graph:
    name = STANDARD_INPUT if location == "-" else location
    finder = Finder(progress, f"Name it with --{options.side}-format.", options.input_format, context=options.context)
    tables: list[Cells] = []
    parts: list[pl.DataFrame] = []
    prefixes: dict[str, str] = {}
    for file in finder.files(location):
        if file.format in TABLE_FORMATS:
            tables.append(entity_table(read_cells(file, progress, options.sheet), file.name, options, progress))
        else:
            parts.append(_read_part(file, options, progress))
            prefixes = file.prefixes | prefixes
        if tables and parts:
            raise InputError(f"{name} holds both tables and RDF. Pick one kind with --{options.side}-format.")
    if tables:
        return table_graph(name, tables, options, progress)
    if len(parts) > 1 and (label := torn_blank(parts)):
        advice = "A blank node belongs to its file, so if these are pieces of one file, join them first."
        progress.note(f"One file of {name} uses {label}, which only another describes. {advice}")
    return current().run(_rdf_graph, name, parts, prefixes, options)


def _read_part(file: File, options: ReadOptions, progress: Progress) -> pl.DataFrame:
    base = options.base or options.stand_in_base
    if not base.startswith(options.stand_in_base):
        return read_rdf(file, full_iri(base, f"--{options.side}-base"), options, progress)
    statements = read_rdf(file, base + quote(file.part), options, progress)
    if any(statements[end].str.starts_with(base).any() for end in ("subject", "object")):
        advice = f"For links that others can use, give --{options.side}-base."
        progress.note(f"{file.name} has relative IRIs and no base, so they were placed under {base}. {advice}")
    return statements


def _rdf_graph(name: str, parts: list[pl.DataFrame], prefixes: dict[str, str], options: ReadOptions) -> Graph:
    statements = parts[0] if len(parts) == 1 else pl.concat(map(scope_blanks, parts, range(len(parts))))
    statements = without_published(statements)
    if statements.is_empty():
        advice = "Check that the export worked. JSON-LD needs a context, its own or one given with --context."
        raise InputError(f"{name} holds no triples. {advice}")
    return replace(Graph.from_statements(name, name_blanks(statements, options.side)), prefixes=prefixes)
