"""The Alignment format of the OAEI. It is read as plain XML, since many such files are not quite RDF."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

import polars as pl

from kglink.core.errors import InputError
from kglink.core.vocabulary import DIFFERENT_FROM, EXACT_MATCH, KGLINK, RDF
from kglink.io.read.files import File
from kglink.io.read.sssom import EQUIVALENCES
from kglink.io.read.verdicts import Wanted, selected
from kglink.io.read.xml import checked_xml
from kglink.progress import Progress

_MARKS = (
    re.compile(rb"knowledgeweb\.semanticweb\.org/heterogeneity/alignment"),
    re.compile(rb"<(\w+:)?(Alignment|entity1)\b"),
)
_LABELS = dict.fromkeys(["=", *EQUIVALENCES], True) | dict.fromkeys(["%", DIFFERENT_FROM], False)
_CHOSEN = f"{{{KGLINK}}}linkPredicate"  # as `kglink.io.write.alignment` states it
_BASE = "{http://www.w3.org/XML/1998/namespace}base"


def is_alignment(file: File) -> bool:
    head = file.stream.peek()[:20_000].replace(b"\0", b"")  # UTF-16 has these between the letters
    return file.format in ("rdf", "owl") and all(mark.search(head) for mark in _MARKS)


def read_alignment(file: File, wanted: Wanted, progress: Progress) -> pl.DataFrame:
    """The `wanted` cells with their `probability` and `label`, and the `predicate` if kglink wrote a chosen one."""
    columns = dict.fromkeys(("source", "target", "relation", "measure", "predicate"), pl.String)
    cells = pl.DataFrame(list(_cells(file)), columns, orient="row")
    cells = cells.with_columns(probability=pl.col("measure").cast(pl.Float64, strict=False))
    if len(odd := cells.filter(pl.col("probability").fill_nan(None).is_null())):
        raise InputError(f"{file.name}: the measure '{odd['measure'][0]}' is no number. Write one from 0 to 1.")
    ends = ["source", "target"]
    counts = pl.all_horizontal(pl.col(ends).is_not_null(), pl.col("probability") > 0)
    label = pl.when(counts).then(pl.col("relation").replace_strict(_LABELS, default=None, return_dtype=pl.Boolean))
    cells = selected(file.name, cells.with_columns(label=label), wanted, progress).drop_nulls(ends)
    return cells.select(*ends, "probability", "label", *(["predicate"] if cells["predicate"].count() else []))


def _cells(file: File) -> Iterator[tuple[str | None, str | None, str, str, str | None]]:
    parser: Any = XMLPullParser(["start", "end"])  # its type allows events that were not asked for
    base, chosen, equivalence = "", set(), None
    try:
        for chunk in checked_xml(file):
            parser.feed(chunk)
            for event, element in parser.read_events():
                if event == "start":
                    base = element.get(_BASE, base)
                elif element.tag == _CHOSEN and _value(element) != DIFFERENT_FROM:
                    chosen.add(_value(element))
                    equivalence = EXACT_MATCH if EXACT_MATCH in chosen else None
                elif "entity1" in (parts := {re.split("[}#]", part.tag)[-1]: part for part in element}):
                    relation, measure = (_value(parts.get(name)) for name in ("relation", "measure"))
                    ends = (_value(parts.get(name)) for name in ("entity1", "entity2"))
                    source, target = (urljoin(base, end) if end and ":" not in end else end for end in ends)
                    if relation in chosen:
                        yield source, target, "=", measure or "1", relation
                    else:
                        yield source, target, relation or "=", measure or "1", equivalence
                    element.clear()
    except ParseError as error:
        raise InputError(f"{file.name} is not a valid alignment: {error}. Export it again.") from None


def _value(part: Element | None) -> str | None:
    """An IRI, given in place or as the name of the one element inside, or else the text."""
    if part is None:
        return None
    inner = part[0].get(f"{{{RDF}}}about") if len(part) == 1 else None
    return part.get(f"{{{RDF}}}resource") or inner or (part.text or "").strip() or None
