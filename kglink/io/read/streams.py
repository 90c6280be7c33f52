"""Byte streams: unpacking, and feeding a parser chunk by chunk."""

import bz2
import gzip
import io
import lzma
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import IO, Any

from kglink.core.errors import InputError
from kglink.io.read.limits import MEGABYTE

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_UNPACKERS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ\x00": lzma.open,
    b"\x28\xb5\x2f\xfd": zstd.open,
    b"\x50\x2a\x4d\x18": zstd.open,  # pzstd starts with a frame of its own
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
}


def unpacked(stream: IO[bytes]) -> IO[bytes]:
    """Go by the first bytes, since standard input has no name and browsers unpack downloads without renaming them."""
    start = stream.read(6)
    stream.seek(0)
    return next((unpack(stream) for magic, unpack in _UNPACKERS.items() if start.startswith(magic)), stream)


def chunks_of(stream: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(stream.read, MEGABYTE), b"")


def stream_of(chunks: Iterator[bytes]) -> io.BufferedReader:
    return io.BufferedReader(_Chunks(chunks), MEGABYTE)


@contextmanager
def explained(name: str) -> Iterator[None]:
    """Turn the failures of the disk and of the unpackers into messages about the file `name`."""
    try:
        yield
    except EOFError:
        raise InputError(f"{name} is cut short. Download or copy it again.") from None
    except (OSError, zlib.error, lzma.LZMAError, zstd.ZstdError, zipfile.BadZipFile) as error:
        if reason := getattr(error, "strerror", None):
            raise InputError(f"Cannot read {name}: {reason}. Check the path and its permissions.") from None
        raise InputError(f"{name} is damaged or cut short ({error}). Download or copy it again.") from None


class _Chunks(io.RawIOBase):
    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = filter(None, chunks)
        self._left = memoryview(b"")
        self._position = 0

    def readable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def readinto(self, buffer: Any) -> int:
        self._left = self._left or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._left))
        buffer[:size], self._left = self._left[:size], self._left[size:]
        self._position += size
        return size
