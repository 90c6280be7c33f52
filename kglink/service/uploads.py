"""Files that clients send. Each gets a folder of its own in the project, under a name that the service chooses."""

import re
import secrets
import shutil
from collections.abc import AsyncIterator, Iterable
from contextlib import suppress
from pathlib import Path

import anyio

from kglink.core.errors import InputError, OutputError
from kglink.service.errors import NotFound

UNUSED_KEPT = 10
_NAME_LENGTH = 60  # characters, which may take four bytes each
_FOLDERS = "[0-9a-f]" * 16
_UNFINISHED = ".part"


class Uploads:
    def __init__(self, project: Path) -> None:
        self.folder = project / "uploads"
        for left_by_a_kill in self.folder.glob(_FOLDERS + _UNFINISHED):
            shutil.rmtree(left_by_a_kill, ignore_errors=True)

    async def add(self, name: str, chunks: AsyncIterator[bytes]) -> str:
        """The new upload's id. Of its `name`, the end is kept: it tells the format."""
        name = re.sub(r"[^\w.() -]", "_", name)[-_NAME_LENGTH:].strip(". ") or "upload"
        upload = secrets.token_hex(8)
        draft = self.folder / (upload + _UNFINISHED)
        try:
            draft.mkdir(parents=True)
            async with await anyio.open_file(draft / name, "wb") as file:
                async for chunk in chunks:
                    await file.write(chunk)
            if not (draft / name).stat().st_size:
                raise InputError(f"{name} is empty. Check that the export worked.")
            draft.rename(self.folder / upload)
        except OSError as error:
            raise OutputError(f"Cannot keep {name} in the project: {error.strerror}. Check the space.") from None
        finally:
            shutil.rmtree(draft, ignore_errors=True)
        return upload

    def path(self, upload: str) -> Path:
        if re.fullmatch(_FOLDERS, upload):
            for file in (self.folder / upload).glob("*"):
                return file
        raise NotFound("There is no upload with this id. Upload the file, and give the id from the answer.")

    def tidy(self, in_use: Iterable[str]) -> None:
        """Remove all but the newest few of the uploads that are not among the files `in_use`."""
        unused = set(self.folder.glob(_FOLDERS)) - {Path(file).parent for file in in_use}
        with suppress(OSError):  # another request is tidying too
            for folder in sorted(unused, key=lambda folder: folder.stat().st_mtime_ns)[:-UNUSED_KEPT]:
                shutil.rmtree(folder)

    def hidden(self, message: str) -> str:
        """With uploads named as their sender knows them."""
        return re.sub(re.escape(str(self.folder)) + r".[0-9a-f]{16}.", "", message)
