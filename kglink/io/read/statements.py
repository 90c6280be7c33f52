"""Turn parsed RDF into a frame of `STATEMENTS`, without a Python loop over the triples."""

import io
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import Any

import polars as pl
import pyoxigraph as ox

from kglink.core.execution import current
from kglink.core.graph import BLANK_PREFIX, STATEMENTS
from kglink.core.vocabulary import RDF, STRING
from kglink.io.read.files import File
from kglink.io.read.limits import check_spelled_out
from kglink.io.sparql.terms import split

LANG_STRING = RDF + "langString"
_BATCH = 50_000


def from_quads(quads: Iterable[ox.Quad | ox.Triple], file: File | None = None) -> pl.DataFrame:
    """The statements of all graphs together, in no set order. The terms must come from a strict parser.

    Where they are being read from a `file`, its prefixes may lengthen them only within a limit.
    """
    engine = current()

    def statements(text: bytes) -> pl.DataFrame:
        return engine.kept(from_lines(split(text)))

    with ThreadPoolExecutor(1) as pool:  # polars splits one batch while the parser, which holds the GIL, fills the next
        jobs = [pool.submit(statements, text) for text in _serialized(iter(quads), file)]
    return pl.concat([STATEMENTS.to_frame(), *(job.result() for job in jobs)])


def from_lines(lines: pl.Series) -> pl.DataFrame:
    """Split valid N-Quads lines that have one space between terms and no escapes but JSON's, all inside literals."""
    terms = lines.str.splitn(" ", 3).struct.rename_fields(["subject", "predicate", "object"]).struct.unnest()
    terms = terms.with_columns(pl.col("subject", "predicate").str.strip_chars("<>"))
    is_literal = terms["object"].str.starts_with('"')
    return pl.concat([_relations(terms.filter(~is_literal)), _attributes(terms.filter(is_literal))])


def _relations(terms: pl.DataFrame) -> pl.DataFrame:
    nodes = _first_word(terms["object"]).str.strip_chars("<>")
    quoted = terms["object"].str.starts_with("<<(").arg_true()
    if len(quoted):  # a triple term asserts nothing, so it stands as a blank node
        nodes.scatter(quoted, BLANK_PREFIX + terms["object"][quoted].str.replace(r">>( \S+)? \.$", ">>"))
    return terms.with_columns(object=nodes, datatype=pl.lit(None, pl.String), language=pl.lit(None, pl.String))


def _attributes(terms: pl.DataFrame) -> pl.DataFrame:
    tails = terms["object"].str.split('"').list.last()
    texts = terms["object"].str.strip_suffix(tails)  # still in quotes
    escaped = texts.str.contains("\\", literal=True).arg_true()
    plain = texts.str.slice(1).str.head(-1)
    if len(escaped):
        plain.scatter(escaped, texts[escaped].str.json_decode(pl.String))
    marks = _first_word(tails)  # `^^<datatype>`, `@language` or nothing
    kinds = {mark: _datatype_and_language(mark) for mark in marks.unique()}
    datatypes, languages = (
        marks.replace_strict({mark: kind[part] for mark, kind in kinds.items()}, return_dtype=pl.String)
        for part in (0, 1)
    )
    return terms.with_columns(object=plain, datatype=datatypes, language=languages)


def _datatype_and_language(mark: str) -> tuple[str, str]:
    if mark.startswith("@"):
        return LANG_STRING, mark[1:].partition("--")[0].lower()  # what follows -- is the direction of writing
    return mark[3:-1] or STRING, ""


def _serialized(quads: Iterator[ox.Quad | ox.Triple], file: File | None) -> Iterator[bytes]:
    written = 0

    class Lines(io.BytesIO):
        def write(self, text: Any) -> int:
            nonlocal written
            written += len(text)
            if file:
                check_spelled_out(file.name, file.stream.tell(), written)
            return super().write(text)

    while True:
        ox.serialize(islice(quads, _BATCH), lines := Lines(), ox.RdfFormat.N_QUADS)  # type: ignore[arg-type]
        if not lines.tell():
            return
        yield lines.getvalue()


def _first_word(text: pl.Series) -> pl.Series:
    return text.str.split_exact(" ", 0).struct.field("field_0")
