"""Find the files that a path stands for: one file, a folder, a glob, a zip archive or standard input."""

import glob
import io
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath
from typing import IO, Any

from kglink.core.errors import InputError
from kglink.io.read.formats import FORMATS, JSON_FORMATS, check_readable, format_of, is_surely_data, named_format
from kglink.io.read.json_files import json_format, load_json
from kglink.io.read.limits import check_expansion
from kglink.io.read.streams import chunks_of, explained, stream_of, unpacked
from kglink.progress import Progress

STANDARD_INPUT = "standard input"

_SPARQL_RESULTS = {  # how they begin, in files that are named like any other XML or TSV
    "rdf": re.compile(rb"<(\w+:)?sparql\s[^>]*/sparql-results#"),
    "tsv": re.compile(
        rb"\A(\xef\xbb\xbf)?(\?\w+\t)*\?\w+\r?\n(?=.*<\w+:)(([<\x22_\d+-][^\t\n]*+|true|false|)\t)*+([<\x22_\d+-].*|true|false|)\r?$",
        re.MULTILINE,
    ),
}


@dataclass(frozen=True)
class File:
    name: str  # for messages
    format: str  # one of FORMATS
    stream: io.BufferedReader  # unpacked; reading it raises only InputError
    part: str  # the file's own name where it is one of several, else empty
    prefixes: dict[str, str] = field(default_factory=dict)  # its reader adds those that the file declares
    json: list[Any] = field(default_factory=list)  # the values of a format that is written in JSON, already read


@dataclass(frozen=True)
class Finder:
    progress: Progress
    advice: str  # what to try when a file's format is unknown
    format: str | None = None  # overrides the extensions
    default_format: str | None = None
    context: Path | None = None  # never data, even inside a folder of parts

    def files(self, location: str) -> Iterator[File]:
        """Each file in turn. It stays open until the next one is asked for."""
        if location == "-":
            self._format(STANDARD_INPUT)  # fail before waiting for input
            with explained(STANDARD_INPUT), _seekable(sys.stdin.buffer) as raw:
                yield from self._opened(STANDARD_INPUT, raw, "")
            return
        with explained(location):
            paths = self._paths(location)
        for path in paths:
            with explained(str(path)), path.open("rb") as opened, _seekable(opened) as raw:
                yield from self._opened(str(path), raw, path.name if len(paths) > 1 else "")

    def _paths(self, location: str) -> list[Path]:
        path = Path(os.path.expanduser(location))  # noqa: PTH111  # Path's own raises on "~$book.xlsx"
        if location and path.is_dir():
            inside = [found for found in path.rglob("*") if not found.is_dir() and not self._is_context(found)]
            return [path / name for name in self._parts(location, [str(found.relative_to(path)) for found in inside])]
        if location and path.exists():
            return [path]
        matches = [name for name in glob.glob(str(path), recursive=True) if Path(name).is_file()]  # noqa: PTH207
        if not matches:
            advice = "Check the spelling and the working folder. An address starts with http:// or https://."
            raise InputError(f"There is no file '{location}'. {advice}")
        return [
            Path(name) for name in self._data_among(location, [m for m in matches if not self._is_context(Path(m))])
        ]

    def _is_context(self, path: Path) -> bool:
        return self.context is not None and path.resolve() == self.context.resolve()

    def _parts(self, container: str, names: Sequence[str]) -> list[str]:
        """The data files of a folder or archive, less what systems and exporters leave there."""
        litter = (".", "~$", "__MACOSX", "_SUCCESS")
        visible = [name for name in names if not any(part.startswith(litter) for part in PurePath(name).parts)]
        return self._data_among(container, visible)

    def _data_among(self, container: str, names: Sequence[str]) -> list[str]:
        wanted = self.format and named_format(self.format)
        data = [name for name in names if is_surely_data(name) or _is_zip(name)]
        if wanted:
            data = [name for name in names if format_of(name) == wanted] or data or list(names)
        data = data or [name for name in names if format_of(name)] or list(names if len(names) == 1 else ())
        if not data:
            raise InputError(f"{container} holds no file in a format that kglink reads. {self.advice}")
        if skipped := sorted(set(names) - set(data)):
            self.progress.note(f"Left out {len(skipped)} other file(s) in {container}: {', '.join(skipped[:5])}.")
        return sorted(data)

    def _opened(self, name: str, raw: IO[bytes], part: str) -> Iterator[File]:
        size = raw.seek(0, os.SEEK_END)
        raw.seek(0)
        if not _is_zip(name):
            yield self._file(name, self._stream(name, raw, raw.tell, size), part)
            return
        with zipfile.ZipFile(raw) as archive:
            check_expansion(name, size, sum(member.file_size for member in archive.infolist()))
            members = self._parts(name, [member.filename for member in archive.infolist() if not member.is_dir()])
            for member in members:
                inner = f"{name}/{member}"
                try:
                    opened = archive.open(member)
                except RuntimeError as error:  # a password, or a method that Python lacks
                    raise InputError(f"Cannot open {inner}: {error}. Unpack the archive first.") from None
                with opened:
                    own_name = PurePath(member).name if part or len(members) > 1 else ""
                    yield self._file(inner, self._stream(inner, opened, raw.tell, size), own_name)

    def _file(self, name: str, stream: io.BufferedReader, part: str) -> File:
        """Where several formats share an extension, the content decides."""
        file = File(name, self._format(name), stream, part)
        if file.format in JSON_FORMATS:
            file = replace(file, json=load_json(name, stream.read()))
        if file.format == "json":
            return replace(file, format=json_format(file.json, has_context=self.context is not None))
        if file.format in _SPARQL_RESULTS and _SPARQL_RESULTS[file.format].search(stream.peek()[:2000]):
            return replace(file, format="sparql")
        return file

    def _format(self, name: str) -> str:
        check_readable(name)
        if format := named_format(self.format) if self.format else format_of(name) or self.default_format:
            return format
        known = ", ".join(FORMATS)
        raise InputError(f"Cannot tell the format of {name}; kglink reads {known}. {self.advice}")

    def _stream(self, name: str, raw: IO[bytes], position: Callable[[], int], size: int) -> io.BufferedReader:
        def chunks() -> Iterator[bytes]:
            produced = 0
            with explained(name):
                for chunk in chunks_of(unpacked(raw)):
                    produced += len(chunk)
                    check_expansion(name, position(), produced)
                    self.progress.step(f"Reading {PurePath(name).name}", position(), size)
                    yield chunk

        return stream_of(chunks())


def _is_zip(name: str) -> bool:
    return name.lower().endswith(".zip")


@contextmanager
def _seekable(stream: IO[bytes]) -> Iterator[IO[bytes]]:
    if stream.seekable():
        yield stream
        return
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        yield copy
