"""The project's SQLite file. A change to a project counts once it is committed there, and not before."""

import json
import os
import re
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from kglink.project.errors import ProjectError

FILE = "project.sqlite"
_APPLICATION = int.from_bytes(b"kgln")
_PATIENCE = 60  # seconds to wait for another writer

# The statements that lead to each format from the one before. A new project goes through them all.
_MIGRATIONS = (
    (
        f"PRAGMA application_id = {_APPLICATION}",
        "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
        "CREATE TABLE runs (number INTEGER PRIMARY KEY, folder TEXT NOT NULL, details TEXT NOT NULL)",
        """CREATE TABLE decisions (
            id, source, target, verdict, who, at, run, source_label, target_label, predicate, undone_by, undone_at)""",
        "CREATE TABLE publications (run INTEGER NOT NULL, at TEXT NOT NULL, store TEXT NOT NULL, graph TEXT NOT NULL)",
    ),
    (
        "ALTER TABLE decisions RENAME TO old_decisions",  # SQLite cannot alter a constraint
        """CREATE TABLE decisions (
            id INTEGER PRIMARY KEY, source TEXT NOT NULL, target TEXT, verdict TEXT NOT NULL, who TEXT NOT NULL,
            at TEXT NOT NULL, run INTEGER NOT NULL, source_label TEXT, target_label TEXT, predicate TEXT NOT NULL,
            undone_by TEXT, undone_at TEXT, candidates TEXT, CHECK ((target IS NULL) = (verdict = 'none')))""",
        "INSERT INTO decisions SELECT *, NULL FROM old_decisions",
        "DROP TABLE old_decisions",
        # In format 1, `unsure` wiped a `same`. Where another partner was chosen after that, it must not come back.
        """UPDATE decisions SET undone_by = doubt.who, undone_at = doubt.at
            FROM decisions AS doubt, decisions AS later
            WHERE (decisions.verdict, doubt.verdict, later.verdict) = ('same', 'unsure', 'same')
            AND decisions.id < doubt.id AND doubt.id < later.id
            AND (decisions.source, decisions.target) = (doubt.source, doubt.target)
            AND (later.source = doubt.source) != (later.target = doubt.target)
            AND coalesce(decisions.undone_at, doubt.undone_at, later.undone_at) IS NULL""",
        """CREATE TABLE audits (
            number INTEGER PRIMARY KEY, run INTEGER NOT NULL, at TEXT NOT NULL, sample TEXT NOT NULL)""",
    ),
)
FORMAT = len(_MIGRATIONS)  # of the tables and of the files beside them


def now() -> str:
    return f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%SZ}"


def sqlite_uri(file_uri: str) -> str:
    """SQLite takes no host in a URI, so the server of a Windows network path goes into the path."""
    return re.sub("^file://(?=[^/])", "file:////", file_uri) + "?mode=rw"


class Database:
    """Each use has a connection of its own, so threads and processes can share a project."""

    def __init__(self, folder: Path, *, create: bool) -> None:
        self.folder, self._path = folder, folder / FILE
        try:
            self._find(create)
        except OSError as error:
            raise ProjectError(f"Cannot use {folder} as a project: {error.strerror}. Give another folder.") from None
        self._is_writable = os.access(folder, os.W_OK) and os.access(self._path, os.W_OK)
        with self.reading() as connection:
            is_current = self._format(connection) == FORMAT
        if not is_current:
            with self.writing() as connection:
                self._migrate(connection)

    @contextmanager
    def reading(self) -> Iterator[sqlite3.Connection]:
        with self._transaction("DEFERRED") as connection:
            if self._is_writable or self._format(connection) == FORMAT:
                yield connection
                return
            # An old project that is kept read-only is migrated in memory, for each use.
            with closing(sqlite3.connect(":memory:")) as copy:
                copy.deserialize(connection.serialize())
                copy.row_factory = sqlite3.Row
                self._migrate(copy)
                yield copy

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One writer at a time. Its changes are on the disk when the block ends."""
        with self._transaction("IMMEDIATE") as connection:
            yield connection

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        try:
            address = sqlite_uri(self._path.as_uri())
            with closing(sqlite3.connect(address, _PATIENCE, isolation_level=None, uri=True)) as connection:
                connection.row_factory = sqlite3.Row
                connection.execute("PRAGMA synchronous = EXTRA")
                connection.execute(f"BEGIN {kind}")
                yield connection
                connection.commit()
        except sqlite3.Error as error:
            advice = "Check the free space and the permissions; if the file is damaged, restore it from a backup."
            raise ProjectError(f"Cannot use {self._path}: {error}. Nothing was changed. {advice}") from None

    def _find(self, create: bool) -> None:
        names = [path.name for path in self.folder.iterdir()] if self.folder.exists() else []
        if FILE in names:
            return
        if not create:
            raise ProjectError(
                f"{self.folder} is not a project. Start one: kglink link SOURCE TARGET --project {self.folder}"
            )
        if others := sorted(name for name in names if not name.startswith(".") and name != "lost+found"):
            raise ProjectError(
                f"{self.folder} is not a project, and holds other files, such as '{others[0]}'. "
                "Give a new or empty folder."
            )
        self.folder.mkdir(0o700, parents=True, exist_ok=True)  # it will hold copies of the inputs
        self._path.touch()

    def _format(self, connection: sqlite3.Connection) -> int:
        application, version, changes = (
            connection.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("application_id", "user_version", "schema_version")
        )
        if changes and application != _APPLICATION:
            raise ProjectError(f"{self._path} belongs to another program. Give a new or empty folder.")
        if version > FORMAT:
            raise ProjectError(
                f"{self.folder} is in project format {version}, and this kglink reads up to {FORMAT}. Upgrade kglink."
            )
        return int(version)

    def _migrate(self, connection: sqlite3.Connection) -> None:
        """In one transaction, so a kill leaves the old format whole. Another process may have come first."""
        for statements in _MIGRATIONS[self._format(connection) :]:
            for statement in statements:
                connection.execute(statement)
        connection.execute(f"PRAGMA user_version = {FORMAT}")


def read_settings(connection: sqlite3.Connection) -> dict[str, Any]:
    return {name: json.loads(value) for name, value in connection.execute("SELECT name, value FROM settings")}


def write_settings(connection: sqlite3.Connection, values: Mapping[str, Any]) -> None:
    """Other settings stay. None removes one."""
    connection.executemany("REPLACE INTO settings VALUES (?, ?)", [(n, json.dumps(v)) for n, v in values.items()])
    connection.execute("DELETE FROM settings WHERE value = 'null'")
