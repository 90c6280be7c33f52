"""Pages kept on disk, so that an interrupted read can resume."""

from hashlib import sha256
from pathlib import Path

import polars as pl

from kglink.core.errors import OutputError
from kglink.io.sparql.store import Page


class Checkpoint:
    """A page's key holds a checksum from the server, so a page of data that has changed is never found again."""

    def __init__(self, folder: Path, server: str) -> None:
        self._folder = folder.expanduser()
        self._prefix = f"kglink-page-{_digest(server)}-"

    def load(self, key: str) -> Page | None:
        try:
            frame = pl.read_parquet(self._path(key).read_bytes())
        except (OSError, pl.exceptions.PolarsError):  # not kept, or cut off by the interruption
            return None
        return Page(frame["line"], frame["identity"])

    def save(self, key: str, page: Page) -> None:
        if page.invalid or len(page.with_blank_nodes()):  # whose labels need not outlast a restart of the server
            return
        try:
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path(key).touch(0o600)  # the folder may be an open one
            pl.DataFrame({"line": page.lines, "identity": page.identities}).write_parquet(self._path(key))
        except OSError as error:
            raise OutputError(f"Cannot keep pages in {self._folder}: {error}. Give --resume another folder.") from None

    def clear(self) -> None:
        for path in self._folder.glob(self._prefix + "*"):
            path.unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self._folder / f"{self._prefix}{_digest(pl.__version__ + key)}.parquet"  # hashes differ by version


def _digest(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:32]
