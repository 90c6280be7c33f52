"""The only ways by which a name gets into a query, and the N-Triples lines in which triples come back."""

import re
from collections.abc import Iterable
from contextlib import suppress

import polars as pl
import pyoxigraph as ox

from kglink.core.errors import InputError

BATCH = 500  # names or triples in one request; Virtuoso refuses 1,500


def iri(name: str, what: str = "A name") -> str:
    """`name` in angle brackets. No valid IRI holds a character that could close them."""
    try:
        return str(ox.NamedNode(name))
    except ValueError as error:
        raise InputError(f"{what} must be a full IRI, and {name!r} is not: {error}.") from None


def literal(text: str, language: str = "", datatype: str | None = None) -> str:
    """`text` in quotes. Some stores undo escapes before they parse, so a backslash or control character is a space."""
    quoted = str(ox.Literal(re.sub(r"[\\\x00-\x1f\x7f]", " ", text), language=language or None))
    return f"{quoted}^^{iri(datatype)}" if datatype else quoted


def is_iri(name: str) -> bool:
    with suppress(InputError):
        return bool(iri(name))
    return False


def values(variable: str, names: Iterable[str]) -> str:
    return f"VALUES {variable} {{ {' '.join(map(iri, names))} }}"


def batches(items: pl.Series, size: int = BATCH) -> list[list[str]]:
    return [items.slice(start, size).to_list() for start in range(0, len(items), size)]


def to_lines(triples: Iterable[ox.Triple | ox.Quad]) -> pl.Series:
    """Canonical N-Triples, one line each: equal triples give equal lines."""
    return split(ox.serialize(triples, format=ox.RdfFormat.N_TRIPLES) or b"")  # type: ignore[arg-type]


def split(text: bytes) -> pl.Series:
    # The added line stops polars from taking the first bytes for a sign of compression.
    return pl.read_lines(b"\n" + text).to_series()[1:]


def term_at(lines: pl.Series, position: int) -> pl.Series:
    """Each line's subject (0), predicate (1) or object (2), as written."""
    return lines.str.strip_suffix(" .").str.splitn(" ", 3).struct.field(f"field_{position}")


def iris_among(terms: pl.Series) -> pl.Series:
    """The distinct IRIs among written terms, sorted and without their brackets."""
    return terms.filter(terms.str.contains("^<[^<]")).unique().str.strip_chars("<>").sort()


def without(items: pl.Series, *others: pl.Series) -> pl.Series:
    return items.filter(~items.is_in(pl.concat(others).implode()))
