"""Read N-Triples and N-Quads, where each line stands alone and so a bad one can be skipped."""

from collections.abc import Iterator

import polars as pl
import pyoxigraph as ox

from kglink.errors import InputError
from kglink.model.graph import STATEMENTS
from kglink.progress import Progress
from kglink.read.files import File
from kglink.read.limits import LITERAL_BYTES, MEGABYTE, too_long
from kglink.read.statements import from_lines, from_quads, split_lines

_BLOCK = 8 * MEGABYTE

# Most lines of a dump are already as the parser would write them back. These patterns take a narrow, surely valid
# part of the grammar (RFC 3987 for IRIs), which polars checks faster than the parser can; it gets all other lines.
_PATH = r"(?:[A-Za-z0-9._~!$&'()*+,;=:@/?\x{A0}-\x{D7FF}-]|%[0-9A-Fa-f]{2})*"
_IRI = rf"<(?:https?://[A-Za-z0-9.-]+(?:/{_PATH})?|urn:[A-Za-z]{_PATH})(?:#{_PATH})?>"
_NODE = rf"(?:{_IRI}|_:[A-Za-z0-9]+)"
_TEXT = r'"(?:[^"\\\x00-\x1F]|\\["\\bfnrt]|\\u[0-9A-CEFa-cef][0-9A-Fa-f]{3})*"'
_TRIPLE = rf"{_NODE} {_IRI} (?:{_NODE}|{_TEXT}(?:@[a-z]{{2,3}}(?:-[A-Za-z]{{2}})?|\^\^{_IRI})?)"
_PLAIN_LINE = {"nt": rf"^{_TRIPLE} \.$", "nq": rf"^{_TRIPLE}(?: {_NODE})? \.$"}
_SYNTAX = {"nt": ox.RdfFormat.N_TRIPLES, "nq": ox.RdfFormat.N_QUADS}


def read_lines(file: File, skip_bad_lines: bool, progress: Progress) -> pl.DataFrame:
    frames, first_line = [STATEMENTS.to_frame()], 1
    skipped: list[int] = []
    while block := file.stream.read(_BLOCK):
        block += (end := file.stream.readline(LITERAL_BYTES))
        lines = block.count(b"\n")
        if len(end) == LITERAL_BYTES:
            raise too_long(f"{file.name}, line {first_line + lines}")
        try:
            frames.append(_read_block(block, file.format))
        except (SyntaxError, MemoryError, pl.exceptions.ComputeError):
            frames.append(from_quads(_line_by_line(file, block, first_line, skipped if skip_bad_lines else None)))
        first_line += lines
    if skipped:
        numbers = ", ".join(map(str, skipped[:10])) + (", ..." if len(skipped) > 10 else "")
        progress.note(f"Skipped {len(skipped)} bad line(s) in {file.name}: line {numbers}.")
    return pl.concat(frames)


def _read_block(block: bytes, format: str) -> pl.DataFrame:
    lines = split_lines(block)
    is_plain = lines.str.contains(_PLAIN_LINE[format]) & (lines.str.len_bytes() < MEGABYTE)
    others = lines.filter(~is_plain).str.join("\n").item()
    return pl.concat([from_lines(lines.filter(is_plain)), from_quads(ox.parse(others, _SYNTAX[format]))])


def _line_by_line(file: File, block: bytes, first_line: int, skipped: list[int] | None) -> Iterator[ox.Quad]:
    """A parser that goes on after an error swallows good lines, so each line gets a parser of its own."""
    for number, line in enumerate(block.splitlines(keepends=True), first_line):
        where = f"{file.name}, line {number}"
        try:
            yield from list(ox.parse(line, _SYNTAX[file.format]))
        except MemoryError:
            raise too_long(where) from None
        except SyntaxError as error:
            if not line.endswith((b"\n", b"\r", b".")):
                raise InputError(f"{where}: the file is cut short inside a statement. Download it again.") from None
            if skipped is None:
                advice = "Mend the line, or pass --skip-bad-lines. The file must be in UTF-8."
                raise InputError(f"{where}: {parser_reason(error)}. {advice}") from None
            skipped.append(number)


def parser_reason(error: SyntaxError) -> str:
    """What the parser said, less the position, which our messages give in their own way."""
    reason = error.msg.partition(": ")[2] if error.msg.startswith("Parser error") else error.msg
    return reason[:300].rstrip(".")
