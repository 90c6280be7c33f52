"""Check XML on its way to a parser.

pyoxigraph takes only UTF-8, expands entities without limit and does not notice a missing end. So expat reads each
chunk first, and the parser gets UTF-8 under a prolog that holds nothing but checked entities.
"""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import PurePath
from xml.parsers import expat

from kglink.core.errors import InputError
from kglink.core.vocabulary import OWL, RDF
from kglink.io.read.files import File
from kglink.io.read.limits import ENTITY_CHARACTERS, LITERAL_BYTES, MEGABYTE, NESTING, too_deep, too_long

_ESCAPES = {ord(mark): f"&#{ord(mark)};" for mark in '">'}
_REFERENCE = re.compile(r"&([^#;&\s]+);")
_INTERRUPTION = re.compile(
    rb"<(?:!--.*?-->|\?.*?\?>|!\[CDATA\[(?P<text>.*?)\]\]>|(?P<unfinished>(?:!--|\?|!\[).*|!?-?\Z))", re.DOTALL
)


def checked_xml(file: File) -> Iterator[bytes]:
    """The document in UTF-8 chunks, each well-formed so far and within the limits."""
    checker, held = _Checker(file), b""
    for chunk in _utf8_chunks(file):
        in_prolog = checker.root_offset is None
        checker.feed(chunk)
        if not in_prolog:
            yield chunk
            continue
        held += chunk
        if checker.root_offset is not None:
            yield checker.prolog() + held[checker.root_offset :]
    checker.feed(b"")


def uninterrupted(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """`checked_xml` with no comments, instructions or CDATA marks. pyoxigraph refuses a literal that one divides."""
    held = b""

    def plain(found: re.Match[bytes]) -> bytes:
        nonlocal held
        held = found[0] if found["unfinished"] is not None else b""
        return (found["text"] or b"").replace(b"&", b"&amp;").replace(b"<", b"&lt;")

    for chunk in chunks:
        chunk, held = held + chunk, b""
        yield _INTERRUPTION.sub(plain, chunk)


def _utf8_chunks(file: File) -> Iterator[bytes]:
    encoding = _declared_encoding(file.stream.peek()[:1000])
    try:
        text = io.TextIOWrapper(file.stream, encoding)
        yield from map(str.encode, iter(partial(text.read, MEGABYTE), ""))
    except (LookupError, UnicodeError) as error:
        advice = "Correct the encoding in its first line, or save it as UTF-8."
        raise InputError(f"{file.name} cannot be read as {encoding} ({error}). {advice}") from None


def _declared_encoding(head: bytes) -> str:
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "UTF-16"
    if head.startswith(codecs.BOM_UTF8):  # an editor that adds the mark leaves the old declaration
        return "UTF-8-sig"
    declared: list[str | None] = [None]
    parser = expat.ParserCreate("ISO-8859-1")
    parser.XmlDeclHandler = lambda version, encoding, standalone: declared.append(encoding)
    with suppress(expat.ExpatError):  # the real pass reports it
        parser.Parse(head.partition(b"?>")[0] + b"?>")
    return declared[-1] or "UTF-8"


class _Checker:
    def __init__(self, file: File) -> None:
        self.root_offset: int | None = None
        self._file = file
        self._entities: dict[str, str] = {}
        self._depth = self._bytes_fed = self._last_tag = 0
        self._parser = expat.ParserCreate("UTF-8")
        self._parser.EntityDeclHandler = self._declare
        self._parser.StartElementHandler = self._start
        self._parser.EndElementHandler = self._end

    def feed(self, chunk: bytes) -> None:
        """An empty chunk ends the document."""
        try:
            self._parser.Parse(chunk, not chunk)
        except expat.ExpatError as error:
            reason = expat.ErrorString(error.code) if chunk else "the file is empty or cut short"
            advice = "Check that the file is whole, and that it is XML."
            raise InputError(f"{self._file.name}, line {error.lineno}: {reason}. {advice}") from None
        self._bytes_fed += len(chunk)
        if self._bytes_fed - self._last_tag > LITERAL_BYTES:
            raise too_long(f"{self._file.name}, line {self._parser.CurrentLineNumber}")

    def prolog(self) -> bytes:
        entities = "".join(f'<!ENTITY {name} "{value.translate(_ESCAPES)}">' for name, value in self._entities.items())
        return f"<!DOCTYPE root [{entities}]>".encode() if entities else b""

    def _declare(self, name: str, is_parameter: bool, value: str | None, *_: object) -> None:
        where = f"{self._file.name}, line {self._parser.CurrentLineNumber}: the entity '{name}'"
        if value is None:
            raise InputError(f"{where} names another file or URL, which kglink never opens. Put its text in place.")
        if is_parameter:
            return
        inner = sum(len(self._entities.get(reference, "")) for reference in _REFERENCE.findall(value))
        if sum(map(len, self._entities.values())) + len(value) + inner > ENTITY_CHARACTERS:
            limit = f"the limit of {ENTITY_CHARACTERS:,} characters for all entities"
            raise InputError(f"{where} expands past {limit}. Export the file without entities.")
        if "<" in value:
            raise InputError(f"{where} holds markup. Export the file without entities.")
        self._entities[name] = _REFERENCE.sub(lambda found: self._entities.get(found[1], found[0]), value)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._last_tag = self._parser.CurrentByteIndex
        if self.root_offset is None:
            self.root_offset = self._last_tag
            self._check_root(tag, attributes)
        self._depth += 1
        if self._depth > NESTING:
            raise too_deep(self._file.name)

    def _end(self, tag: str) -> None:
        self._depth -= 1

    def _check_root(self, tag: str, attributes: dict[str, str]) -> None:
        """Much other XML would parse as RDF/XML, into triples that mean nothing."""
        is_owl_xml = tag.endswith("Ontology") and OWL in attributes.values() and "rdf:about" not in attributes
        is_named_rdf = ".rdf" in PurePath(self._file.name.lower()).suffixes and tag.lower() != "html"
        if self._file.format not in ("trix", "sparql") and (
            is_owl_xml or not (is_named_rdf or RDF in attributes.values())
        ):
            found = "OWL/XML" if is_owl_xml else f"XML with the root <{tag}>"
            raise InputError(f"{self._file.name} is {found}, not RDF/XML. Export it as RDF/XML or Turtle.")
