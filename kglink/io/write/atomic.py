"""Replace files so that a failed or interrupted run leaves the old ones whole."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from kglink.core.errors import OutputError

Writer = Callable[[BinaryIO], None]


def replace_files(writers: Mapping[Path, Writer]) -> None:
    """Write every file beside its destination, and only then move them all into place."""
    with ExitStack() as cleanup:
        drafts = {path: cleanup.enter_context(_draft(path, write)) for path, write in writers.items()}
        for path, draft in drafts.items():
            with _explained(path):
                draft.replace(path.resolve())


def replace_text(path: Path, text: str) -> None:
    replace_files({path: lambda stream: stream.writelines([text.encode()])})


def check_replaceable(path: Path) -> None:
    """Raise now the error that replacing `path` would raise later. Nothing stays on disk."""
    with _draft(path, lambda stream: None):
        pass


@contextmanager
def _draft(path: Path, write: Writer) -> Iterator[Path]:
    with _explained(path), ExitStack() as cleanup:
        real = path.resolve()  # a symbolic link stays one
        if not real.parent.is_dir():
            raise OutputError(f"Cannot write {path}: there is no folder {real.parent}. Create it first.")
        if real.exists() and not (real.is_file() and os.access(real, os.W_OK)):
            raise OutputError(f"Cannot write {path}: it is a folder, a device or read-only. Give another file name.")
        draft = real.with_name(f".kglink-{secrets.token_hex(8)}.tmp")
        with draft.open("xb") as stream:
            cleanup.callback(draft.unlink, missing_ok=True)
            if real.exists():
                shutil.copymode(real, draft)
            write(stream)
            stream.flush()
            os.fsync(stream.fileno())
        yield draft


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        advice = "Check the permissions and the free space, and close any program that has the file open."
        raise OutputError(f"Cannot write {path}: {error.strerror or error}. {advice}") from None
