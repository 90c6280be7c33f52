"""Values on disk: frames as Parquet, and what holds them together as JSON."""

import json
import os
import shutil
from collections.abc import Collection
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import polars as pl

from kglink.core import state
from kglink.core.errors import OutputError
from kglink.io.write import write_table
from kglink.io.write.atomic import replace_text

UNREADABLE = (OSError, ValueError, KeyError, TypeError, pl.exceptions.PolarsError)
_CONTENTS = "contents.json"  # written last, so a folder without it is unfinished
# The only classes that loading makes.
_CLASSES = {name: kind for name, kind in vars(state).items() if isinstance(kind, type) and is_dataclass(kind)}


def save(folder: Path, values: dict[str, Any]) -> None:
    """`values` are frames, series, plain values, and tuples, dictionaries and the parts of a `RunState` of these."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot make {folder}: {error.strerror}. Check the permissions and the space.") from None
    contents = json.dumps({name: _stored(value, folder, name) for name, value in values.items()}, indent=1)
    replace_text(folder / _CONTENTS, contents)
    for holder in (folder, *folder.parents[:2]):
        _flush(holder)


def load(folder: Path, name: str) -> Any:
    """Raises one of `UNREADABLE`."""
    return _restored(json.loads((folder / _CONTENTS).read_bytes())[name], folder)


def keep_only(parent: Path, names: Collection[str]) -> None:
    """Remove the other folders that kglink made in `parent`, whose names are hexadecimal."""
    for folder in parent.glob("[0-9a-f]" * 16 + "*"):
        if folder.name not in names:
            with suppress(OSError):  # the next run tries again
                (folder / _CONTENTS).unlink(missing_ok=True)
                shutil.rmtree(folder)


def _stored(value: Any, folder: Path, name: str) -> Any:
    if isinstance(value, pl.DataFrame | pl.Series):
        write_table(pl.DataFrame(value), folder / f"{name}.parquet")
        return {"frame" if isinstance(value, pl.DataFrame) else "series": f"{name}.parquet"}
    if is_dataclass(value):
        parts = {field.name: getattr(value, field.name) for field in fields(value)}
        return {"class": type(value).__name__} | _stored(parts, folder, name)
    if isinstance(value, dict):
        return {"items": {key: _stored(part, folder, f"{name}.{key}") for key, part in value.items()}}
    if isinstance(value, tuple):
        return [_stored(part, folder, f"{name}.{number}") for number, part in enumerate(value)]
    return value


def _restored(stored: Any, folder: Path) -> Any:
    match stored:
        case {"frame": file}:
            return pl.read_parquet((folder / Path(file).name).read_bytes()).rechunk()
        case {"series": file}:
            return _restored({"frame": file}, folder).to_series()
        case {"class": name, "items": items}:
            known = {field.name for field in fields(_CLASSES[name])}
            return _CLASSES[name](**{key: _restored(part, folder) for key, part in items.items() if key in known})
        case {"items": items}:
            return {key: _restored(part, folder) for key, part in items.items()}
        case list():
            return tuple(_restored(part, folder) for part in stored)
    return stored


def _flush(folder: Path) -> None:
    """So that the names of new files outlast a power cut. Not every system can open a folder."""
    with suppress(OSError):
        handle = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(handle)
        finally:
            os.close(handle)
