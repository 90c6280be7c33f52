"""Parse one RDF file, strictly, into `STATEMENTS`."""

import codecs
import re
import sys
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING, TypeGuard

import polars as pl
import pyoxigraph as ox

from kglink.core.errors import InputError
from kglink.core.graph import BLANK_PREFIX, STATEMENTS
from kglink.core.settings import ReadOptions
from kglink.core.vocabulary import STRING
from kglink.io.read.files import File
from kglink.io.read.formats import JSON_FORMATS, reader
from kglink.io.read.jsonld import self_contained
from kglink.io.read.limits import NESTING, too_deep, too_long
from kglink.io.read.lines import parser_reason, read_leading_lines, read_lines
from kglink.io.read.statements import LANG_STRING, from_quads
from kglink.io.read.streams import chunks_of, stream_of
from kglink.io.read.xml import checked_xml, uninterrupted
from kglink.progress import Progress

if TYPE_CHECKING:
    import rdflib

_XML_START = re.compile(rb"\s*<([?!]|[\w:.-]+\s)|\xff\xfe|\xfe\xff")
_OWL_ONLY_SYNTAX = re.compile(rb"^(Prefix|Ontology)[(:]", re.MULTILINE)
_HAS_PREFIXES = re.compile(rb"^@?prefix\s", re.IGNORECASE | re.MULTILINE)
_TRIPLE_TERM_MARK = re.compile(rb"<<\(|\)>>|\s\.\s*\n")


def read_rdf(file: File, base: str | None, options: ReadOptions, progress: Progress) -> pl.DataFrame:
    """The statements of all the file's graphs. Without a `base`, a relative IRI is an error."""
    statements: pl.DataFrame = reader(file.format)(file, base, options, progress)
    return statements


def oxigraph_statements(file: File, base: str | None, options: ReadOptions, progress: Progress) -> pl.DataFrame:
    head = file.stream.peek()[:1000]
    if file.format == "owl":
        file = replace(file, format=_ontology_syntax(file.name, head.removeprefix(codecs.BOM_UTF8)))
    if file.format not in ("rdf", *JSON_FORMATS):
        if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
            raise InputError(f"{file.name} is in UTF-16, but its syntax allows only UTF-8. Save it as UTF-8.")
        if head.startswith(codecs.BOM_UTF8):
            file.stream.read(len(codecs.BOM_UTF8))
        file = replace(file, stream=stream_of(_shallow_triple_terms(file)))
    if file.format in ("nt", "nq"):
        return read_lines(file, options.skip_bad_lines, progress)
    leading = STATEMENTS.to_frame()
    if file.format == "ttl" and not _HAS_PREFIXES.search(head):
        leading, file = read_leading_lines(file)
    try:
        return pl.concat([leading, from_quads(_parse(file, base, options, progress), file)])
    except MemoryError as error:
        if "buffer" not in str(error):
            raise
        raise too_long(file.name) from None
    except SyntaxError as error:
        has_position = error.lineno and file.format not in JSON_FORMATS  # that parser sees a rewritten document
        where = f"{file.name}, line {error.lineno}" if has_position else file.name
        advice = "Mend it there, and check that the file is whole and in the format that its name says."
        if options.skip_bad_lines and file.format == "ttl":
            advice = f"To skip bad lines in a file of one triple a line, add --{options.side}-format nt."
        raise InputError(f"{where}: {parser_reason(error)}. {advice}") from None


def is_rdflib(data: object) -> TypeGuard["rdflib.Graph"]:
    return "rdflib" in sys.modules and isinstance(data, sys.modules["rdflib"].Graph)  # without importing it


def from_rdflib(graph: "rdflib.Graph") -> pl.DataFrame:
    """The statements of a graph, or of all the graphs of a dataset."""
    from rdflib import BNode, ConjunctiveGraph, Literal
    from rdflib.term import Node

    def name(node: Node) -> str:
        return BLANK_PREFIX + str(node) if isinstance(node, BNode) else str(node)

    def row(subject: Node, predicate: Node, value: Node, *_: object) -> tuple[str | None, ...]:
        if not isinstance(value, Literal):
            return name(subject), name(predicate), name(value), None, None
        datatype = LANG_STRING if value.language else str(value.datatype or STRING)
        return name(subject), name(predicate), str(value), datatype, (value.language or "").lower()

    statements = graph.quads() if isinstance(graph, ConjunctiveGraph) else graph
    return pl.DataFrame([row(*statement) for statement in statements], schema=STATEMENTS, orient="row")


def _ontology_syntax(name: str, head: bytes) -> str:
    """Ontology editors give the extension .owl to every syntax."""
    if _XML_START.match(head):
        return "rdf"
    if _OWL_ONLY_SYNTAX.search(head):
        raise InputError(f"{name} is in OWL's functional or Manchester syntax. Export it as RDF/XML or Turtle.")
    return "ttl"


def _parse(file: File, base: str | None, options: ReadOptions, progress: Progress) -> Iterator[ox.Quad]:
    if file.format == "rdf":
        # XML may say that text has no language, which the parser takes for a bad one.
        chunks = (chunk.replace(b' xml:lang=""', b' xml:lang="und"') for chunk in uninterrupted(checked_xml(file)))
        parser = ox.parse(stream_of(chunks), ox.RdfFormat.RDF_XML, base_iri=base)
    elif file.format in JSON_FORMATS:
        parser = ox.parse(self_contained(file, options.context, progress), ox.RdfFormat.JSON_LD, base_iri=base)
    else:
        parser = ox.parse(file.stream, ox.RdfFormat.from_extension(file.format), base_iri=base)
    quads = chain.from_iterable(_noting_prefixes(parser, file.prefixes))
    if file.format == "n3":  # what stands inside a formula is quoted, not asserted
        return (quad for quad in quads if isinstance(quad.graph_name, ox.DefaultGraph))
    return quads


def _noting_prefixes(parser: ox.QuadParser, prefixes: dict[str, str]) -> Iterator[Iterable[ox.Quad]]:
    """The parser's quads in two parts. It forgets XML's prefixes at the end, and Turtle may declare some late."""
    for part in (islice(parser, 1), parser):
        yield part
        prefixes.update(parser.prefixes)


def trix_statements(file: File, base: str | None, *_: object) -> pl.DataFrame:
    import rdflib

    document, dataset = b"".join(checked_xml(file)), rdflib.Dataset()
    normalizes, rdflib.NORMALIZE_LITERALS = rdflib.NORMALIZE_LITERALS, False  # or the integer "007" would become "7"
    try:
        dataset.parse(data=document, format="trix", publicID=base)
    except (rdflib.exceptions.ParserError, ValueError, AssertionError) as error:
        raise InputError(f"{file.name} is not valid TriX: {error}. Export it again, or as N-Quads.") from None
    finally:
        rdflib.NORMALIZE_LITERALS = normalizes
    return from_rdflib(dataset)


def _shallow_triple_terms(file: File) -> Iterator[bytes]:
    """The file's chunks, refusing triple terms so deep that they would overflow the parser's stack."""
    depth = 0
    for chunk in chunks_of(file.stream):
        if depth or (b"(" in chunk and b"<<(" in chunk):
            for mark in _TRIPLE_TERM_MARK.findall(chunk):
                depth = depth + 1 if mark == b"<<(" else 0
                if depth > NESTING:
                    raise too_deep(file.name)
        yield chunk
