"""The index job: read and prepare one input, and keep it in a folder that is an input like any other."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import filelock

from kglink.core.errors import InputError, OutputError, SettingsError
from kglink.core.execution import running
from kglink.core.graph import Graph
from kglink.core.records import Records
from kglink.core.settings import INDEXING, ReadOptions, Settings
from kglink.io import digests, shelf
from kglink.io.cache import CACHE, FolderCache, open_graph
from kglink.io.privacy import close_folder
from kglink.io.read import read_graph
from kglink.io.read.stored import FIXED, DamagedIndex, Manifest
from kglink.io.sparql.kinds import INDEX_MANIFEST, as_path, is_index
from kglink.io.write.atomic import replace_text
from kglink.linker.authority import fill_cache
from kglink.linker.rerun import changed_entities
from kglink.prepare.describe.choices import CHOICES, with_choices
from kglink.progress import LOGGED, Progress

_LOCK = "kglink-index.lock"


@dataclass(frozen=True)
class StoredIndex:
    """It can be given wherever a path to an input can."""

    folder: Path
    entities: int  # that can be linked
    changes: dict[str, int] | None  # after an update: the entities that are `new` and `changed`, and the nodes `gone`

    def __fspath__(self) -> str:
        return str(self.folder)


def build_index(
    data: object,
    folder: str | os.PathLike[str] | None = None,
    *,
    config: str | Path | None = None,
    progress: Progress = LOGGED,
    **options: Any,
) -> StoredIndex:
    """Prepare any input once, and keep it in `folder`. An index that is there is brought up to date.

    `options` are the target's reading fields of `Settings`. With no `folder`, `data` is an index, whose cache is made
    again for this release.
    """
    if unknown := options.keys() & Settings.model_fields.keys() - INDEXING:
        raise SettingsError(f"'{min(unknown)}' has no bearing on an index. It takes the target's settings for reading.")
    return make_index(data, folder, Settings.load(config, **options), progress)


def make_index(
    data: object, place: str | os.PathLike[str] | None, settings: Settings, progress: Progress
) -> StoredIndex:
    with running(settings):
        return _index(data, place, settings, progress)


def _index(data: object, place: str | os.PathLike[str] | None, settings: Settings, progress: Progress) -> StoredIndex:
    if place is None:
        if not is_index(data):
            raise SettingsError("Give the folder for the index with -o.")
        place = data
    folder, options = Path(os.path.abspath(as_path(place))), settings.reading("target")  # noqa: PTH100
    _check_place(folder, data)
    graph = read_graph(data, options, progress)
    if isinstance(graph.cache, FolderCache):  # a wrong cache must not take the place of the triples
        with suppress(*shelf.UNREADABLE):
            graph = shelf.load(graph.cache.root, "graph")
    if graph.is_table and options.base:
        raise SettingsError("An index keeps the ids of a table's rows as they are. Give --target-base when you link.")
    chosen = with_choices(graph, options).model_dump(include=CHOICES, exclude_defaults=True)
    graph = replace(graph, choices=chosen)
    given = options.model_dump(mode="json", include=set(FIXED), exclude_defaults=True)
    new = Manifest.of(as_path(data)) if is_index(data) else Manifest(read_from=graph.name, options=given)
    with _reserved(folder):
        close_folder(folder, [data], not is_index(folder), progress, OutputError)
        old, before = _standing(folder)
        if before and (old.options, before.choices) != (new.options, graph.choices):
            progress.note(f"{folder} was last made with other options: {old.options | before.choices or 'none'}.")
        # Rows keep their IRIs, although the new dump has another name.
        graph = replace(graph, name="", tag=before.tag if before and before.is_table and graph.is_table else graph.tag)
        new.digest, new.made = digests.of_graph(graph), datetime.now(UTC).isoformat(timespec="seconds")
        new.has_stand_in_base = graph.nodes.str.starts_with(ReadOptions(side="target").stand_in_base).any()
        is_same = before is not None and (new.digest, graph.prefixes) == (old.digest, before.prefixes)
        new.version = old.version if is_same else secrets.token_hex(8)
        try:
            if is_renewal := is_same and is_index(data):
                shutil.rmtree(folder / new.version / CACHE, ignore_errors=True)
            if not is_same:
                progress.step("Keeping the graph")
                shelf.save(folder / new.version, {"graph": graph})
            graph = open_graph(folder / new.version).shown_as(name=new.read_from)
            records = fill_cache(graph, progress)
            FolderCache.within(folder / new.version).tidy()
            replace_text(folder / INDEX_MANIFEST, new.model_dump_json(indent=1))
        finally:
            shelf.keep_only(folder, {Manifest.of(folder).version})
    return StoredIndex(folder, records.size, _changes(before, graph, records) if before and not is_renewal else None)


def _check_place(folder: Path, data: object) -> None:
    if not folder.parent.is_dir():
        raise OutputError(f"Cannot make {folder}: there is no folder {folder.parent}. Create it first.")
    if folder.exists() and not is_index(folder):
        names = {file.name for file in folder.iterdir()} if folder.is_dir() else {folder.name}
        if any(name not in (_LOCK, "lost+found") and not name.startswith(".kglink-") for name in names):
            raise OutputError(f"{folder} is there already, and is no index. Give a new or empty folder.")
    if isinstance(data, str | os.PathLike) and as_path(data).resolve() in folder.resolve().parents:
        raise OutputError(f"{folder} is inside the input, and would be read as a part of it. Give another folder.")


@contextmanager
def _reserved(folder: Path) -> Iterator[None]:
    try:
        folder.mkdir(exist_ok=True)
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise OutputError(f"Another `kglink index` is writing {folder}. Wait for it, or stop it.") from None
    except OSError as error:
        raise OutputError(f"Cannot write {folder}: {error.strerror}. Check the permissions.") from None
    try:
        with lock:
            yield
    finally:
        with suppress(OSError, InputError):  # a first attempt that failed leaves nothing
            if not Manifest.of(folder).version:
                for name in (INDEX_MANIFEST, _LOCK):
                    (folder / name).unlink(missing_ok=True)
                folder.rmdir()


def _standing(folder: Path) -> tuple[Manifest, Graph | None]:
    """What is there. A new or damaged folder is marked as unfinished, so that nobody reads its files as a dump."""
    try:
        old = Manifest.of(folder)
    except DamagedIndex:
        replace_text(folder / INDEX_MANIFEST, (old := Manifest()).model_dump_json(indent=1))
    shelf.keep_only(folder, {old.version})  # what a killed job left
    with suppress(*shelf.UNREADABLE):
        return old, shelf.load(folder / old.version, "graph")
    return old, None


def _changes(before: Graph, now: Graph, records: Records) -> dict[str, int]:
    names = records.entities.filter("linkable")["node"]
    new = int((~names.is_in(before.nodes.implode())).sum())
    gone = int((~before.nodes.is_in(now.nodes.implode()) & ~before.is_blank).sum())
    return {"new": new, "changed": int(changed_entities(before, now, names).sum()) - new, "gone": gone}
