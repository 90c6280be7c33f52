"""Turn parsed RDF into a frame of `STATEMENTS`, without a Python loop over the triples."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice

import polars as pl
import pyoxigraph as ox

from kglink.model.graph import BLANK_PREFIX, STATEMENTS
from kglink.vocabulary import RDF, STRING

LANG_STRING = RDF + "langString"
_BATCH = 50_000


def from_quads(quads: Iterable[ox.Quad | ox.Triple]) -> pl.DataFrame:
    """The statements of all graphs together. The terms must be valid, as a strict parser gives them."""
    with ThreadPoolExecutor(1) as pool:  # polars splits one batch while the parser, which holds the GIL, fills the next
        jobs = [pool.submit(lambda text: from_lines(split_lines(text)), text) for text in _serialized(iter(quads))]
    return pl.concat([STATEMENTS.to_frame(), *(job.result() for job in jobs)])


def split_lines(text: bytes) -> pl.Series:
    """The lines of UTF-8 text."""
    # The added line stops polars from taking the first bytes for a sign of compression.
    return pl.read_lines(b"\n" + text).to_series()[1:]


def from_lines(lines: pl.Series) -> pl.DataFrame:
    """Split valid N-Quads lines that have one space between terms and no escapes but JSON's, all inside literals."""
    rest, tail = pl.col("rest"), pl.col("tail")
    is_literal = rest.str.starts_with('"')
    after_last_quote = pl.when(is_literal).then(rest).str.split('"').list.last()
    parts = (
        lines.to_frame("line")
        .lazy()
        .select(pl.col("line").str.splitn(" ", 3).struct.rename_fields(["subject", "predicate", "rest"]))
        .unnest("line")
        .with_columns(tail=after_last_quote)
        .with_columns(word=_first_word(pl.coalesce(tail, rest)))
    )
    word = pl.col("word")  # a node, or what follows a literal's text: `^^<datatype>`, `@language` or nothing
    is_tagged = word.str.starts_with("@")
    frame = parts.select(
        _bare(pl.col("subject")),
        _bare(pl.col("predicate")),
        object=pl.when(is_literal)
        .then(rest.str.strip_suffix(tail).str.strip_prefix('"').str.strip_suffix('"'))
        .when(word == "<<(")
        .then(BLANK_PREFIX + pl.when(word == "<<(").then(rest).str.replace(r">>( \S+)? \.$", ">>"))
        .otherwise(_bare(word)),
        datatype=pl.when(is_tagged)
        .then(pl.lit(LANG_STRING))
        .when(word == "")
        .then(pl.lit(STRING))
        .when(is_literal)
        .then(_bare(word.str.strip_prefix("^^"))),
        language=pl.when(is_tagged)
        .then(word)
        .str.strip_prefix("@")
        .str.strip_suffix("--ltr")
        .str.strip_suffix("--rtl")
        .str.to_lowercase()
        .fill_null(""),
    ).collect()
    return _unescaped(frame)


def _serialized(quads: Iterator[ox.Quad | ox.Triple]) -> Iterator[bytes]:
    while text := ox.serialize(islice(quads, _BATCH), format=ox.RdfFormat.N_QUADS):  # type: ignore[arg-type]
        yield text


def _first_word(text: pl.Expr) -> pl.Expr:
    return text.str.split_exact(" ", 1).struct.field("field_0")


def _bare(term: pl.Expr) -> pl.Expr:
    return term.str.strip_prefix("<").str.strip_suffix(">")


def _unescaped(frame: pl.DataFrame) -> pl.DataFrame:
    text = pl.col("object")
    is_escaped = text.str.contains("\\", literal=True) & pl.col("datatype").is_not_null()
    decoded = pl.when(is_escaped).then('"' + text + '"').str.json_decode(pl.String)
    return frame.with_columns(object=pl.coalesce(decoded, text)) if frame.select(is_escaped.any()).item() else frame
