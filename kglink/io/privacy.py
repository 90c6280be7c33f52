"""A project or an index holds copies of its inputs, so it is open to nobody who cannot read them."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from kglink.core.errors import KglinkError
from kglink.io.digests import files_at
from kglink.io.sparql.kinds import as_path, is_index
from kglink.progress import Progress


def close_folder(
    folder: Path, inputs: Iterable[object], is_first_run: bool, progress: Progress, failure: type[KglinkError]
) -> None:
    """A folder that is open to its group alone after the first run was shared on purpose, and stays so."""
    mode = stat.S_IMODE(folder.stat().st_mode)
    if os.name != "posix" or not (is_first_run or mode & stat.S_IRWXO):
        return
    closed = 0
    for data in inputs:
        files = [*files_at(data).values()]  # none for a server or a Python object, whose readers are unknown
        files += [as_path(data)] if is_index(data) else []  # only its folder was closed
        if not files or not all(map(_is_public, files)):
            closed |= stat.S_IRWXO
        if not all(file.stat().st_mode & stat.S_IRGRP for file in files):
            closed |= stat.S_IRWXG
    if mode & closed:
        try:
            folder.chmod(mode & ~closed)
        except OSError as error:
            raise failure(
                f"Others can read {folder}, which would get a copy of a private input, and kglink cannot close it: "
                f"{error.strerror}. Have its owner close it, or give another folder."
            ) from None
        progress.note(f"An input is private, so {folder} is now closed to other users.")


def close_files(folder: Path, names: Iterable[str]) -> None:
    """These files and folders become no more open than the `folder`, in case they are copied out of it."""
    allowed = folder.stat().st_mode | stat.S_IRWXU
    for path in (path for name in names for path in (folder / name, *(folder / name).glob("**/*"))):
        with suppress(OSError):  # another member of the group made it
            path.chmod(stat.S_IMODE(path.stat().st_mode & allowed))


def _is_public(file: Path) -> bool:
    can_reach = all(folder.stat().st_mode & stat.S_IXOTH for folder in file.resolve().parents)
    return can_reach and bool(file.stat().st_mode & stat.S_IROTH)
