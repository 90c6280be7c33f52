"""Read N-Triples and N-Quads, where each line stands alone and so a bad one can be skipped."""

import codecs
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import NamedTuple

import polars as pl
import pyoxigraph as ox

from kglink.core.errors import InputError
from kglink.core.execution import current, each
from kglink.core.graph import STATEMENTS
from kglink.io.read.files import File
from kglink.io.read.limits import LITERAL_BYTES, MEGABYTE, too_long
from kglink.io.read.statements import from_lines, from_quads
from kglink.io.read.streams import chunks_of, stream_of
from kglink.io.sparql.terms import split
from kglink.progress import Progress

_BLOCK = 16 * MEGABYTE
_MAX_BLOCKS_AT_ONCE = 16

# Most lines of a dump are already as the parser would write them back. These patterns take a narrow, surely valid
# part of the grammar (RFC 3987 for IRIs), which polars checks faster than the parser can; it gets all other lines.
_PATH = r"(?:[A-Za-z0-9._~!$&'()*+,;=:@/?\x{A0}-\x{D7FF}-]|%[0-9A-Fa-f]{2})*"
_IRI = rf"<(?:https?://[A-Za-z0-9.-]+(?:/{_PATH})?|urn:[A-Za-z]{_PATH})(?:#{_PATH})?>"
_NODE = rf"(?:{_IRI}|_:[A-Za-z0-9]+)"
_TEXT = r'"(?:[^"\\\x00-\x1F]|\\["\\bfnrt]|\\u[0-9A-CEFa-cef][0-9A-Fa-f]{3})*"'
_TRIPLE = rf"{_NODE} {_IRI} (?:{_NODE}|{_TEXT}(?:@[a-z]{{2,3}}(?:-[A-Za-z]{{2}})?|\^\^{_IRI})?)"
_PLAIN_LINE = {"nt": rf"^{_TRIPLE} \.$", "nq": rf"^{_TRIPLE}(?: {_NODE})? \.$"}
_SYNTAX = {"nt": ox.RdfFormat.N_TRIPLES, "nq": ox.RdfFormat.N_QUADS}


class _Block(NamedTuple):
    first_line: int
    text: bytes

    @property
    def ends_inside_a_line(self) -> bool:
        return len(self.text) == _BLOCK + LITERAL_BYTES and not self.text.endswith(b"\n")


def read_lines(file: File, skip_bad_lines: bool, progress: Progress) -> pl.DataFrame:
    frames = [STATEMENTS.to_frame()]
    skipped: list[int] = []
    for block, frame in chain.from_iterable(_read_blocks(file, file.format)):
        if block.ends_inside_a_line:
            raise too_long(f"{file.name}, line {block.first_line + len(block.text.splitlines()) - 1}")
        if frame is None:
            frame = current().kept(from_quads(_line_by_line(file, block, skipped if skip_bad_lines else None)))
        frames.append(frame)
    if skipped:
        numbers = ", ".join(map(str, skipped[:10])) + (", ..." if len(skipped) > 10 else "")
        progress.note(f"Skipped {len(skipped)} bad line(s) in {file.name}: line {numbers}.")
    return pl.concat(frames)


def read_leading_lines(file: File) -> tuple[pl.DataFrame, File]:
    """Many Turtle dumps are one triple a line. Gives the statements up to where that ends, and the rest of the file."""
    frames = [STATEMENTS.to_frame()]
    rest: list[bytes] = []
    for group in _read_blocks(file, "nt"):
        for block, frame in group:
            if frame is not None and not rest:
                frames.append(frame)
            else:  # empty lines stand for those already read, so that the parser's line numbers are right
                rest += [block.text] if rest else [b"\n" * (block.first_line - 1), block.text]
        if rest:
            break
    return pl.concat(frames), replace(file, stream=stream_of(chain(rest, chunks_of(file.stream))))


def _read_blocks(file: File, format: str) -> Iterator[list[tuple[_Block, pl.DataFrame | None]]]:
    """A few blocks at a time, read in parallel, each with its statements or with None if it has a bad line."""
    blocks, engine = _blocks(file), current()
    while group := list(islice(blocks, min(engine.threads, _MAX_BLOCKS_AT_ONCE))):
        yield list(zip(group, each(lambda block: engine.run(_read_block, format, block), group), strict=True))


def _blocks(file: File) -> Iterator[_Block]:
    first_line = 1
    while text := file.stream.read(_BLOCK):
        text += file.stream.readline(LITERAL_BYTES)
        yield _Block(first_line, text)
        first_line += text.count(b"\n")


def _read_block(format: str, block: _Block) -> pl.DataFrame | None:
    if block.ends_inside_a_line:
        return None
    try:
        lines = split(block.text)
        is_plain = lines.str.contains(_PLAIN_LINE[format]) & (lines.str.len_bytes() < MEGABYTE)
        if is_plain.all():
            return from_lines(lines)
        others = from_quads(ox.parse(lines.filter(~is_plain).str.join("\n").item(), _SYNTAX[format]))
    except (SyntaxError, MemoryError, pl.exceptions.ComputeError):
        return None
    return pl.concat([from_lines(lines.filter(is_plain)), others])


def _line_by_line(file: File, block: _Block, skipped: list[int] | None) -> Iterator[ox.Quad]:
    """A parser that goes on after an error swallows good lines, so each line gets a parser of its own."""
    for number, line in enumerate(block.text.splitlines(keepends=True), block.first_line):
        where = f"{file.name}, line {number}"
        try:
            yield from list(ox.parse(line.removeprefix(codecs.BOM_UTF8), _SYNTAX[file.format]))  # of joined files
        except MemoryError:
            raise too_long(where) from None
        except SyntaxError as error:
            if not line.endswith((b"\n", b"\r", b" .")):
                raise InputError(f"{where}: the file is cut short inside a statement. Download it again.") from None
            if skipped is None:
                advice = "Mend the line, or pass --skip-bad-lines. The file must be in UTF-8."
                raise InputError(f"{where}: {parser_reason(error)}. {advice}") from None
            skipped.append(number)


def parser_reason(error: SyntaxError) -> str:
    """What the parser said, less the position, which our messages give in their own way."""
    reason = error.msg.partition(": ")[2] if error.msg.startswith("Parser error") else error.msg
    return reason[:300].rstrip(".")
