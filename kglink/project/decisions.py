"""People's decisions. None is ever deleted: a later one on the same pair outranks it, and undoing marks it."""

import getpass
import sqlite3
from dataclasses import dataclass
from typing import Literal

import polars as pl

from kglink.project.database import now
from kglink.project.errors import ProjectError

Verdict = Literal["same", "different", "unsure"]

PAIR = ["source", "target"]


@dataclass(frozen=True)
class Decision:
    id: int
    source: str
    target: str
    verdict: Verdict
    who: str
    at: str  # in UTC
    run: int  # the latest at that time
    source_label: str | None
    target_label: str | None
    predicate: str  # that links the pair if it is the same
    undone_by: str | None
    undone_at: str | None


_COLUMNS = pl.Schema({name: pl.Int64 if kind is int else pl.String for name, kind in Decision.__annotations__.items()})


def history(connection: sqlite3.Connection) -> pl.DataFrame:
    """The fields of each `Decision`, the oldest first."""
    rows = connection.execute(f"SELECT {', '.join(_COLUMNS)} FROM decisions ORDER BY id")
    return pl.DataFrame([tuple(row) for row in rows], _COLUMNS, orient="row")


def standing(decisions: pl.DataFrame, *, either_way: bool = False) -> pl.DataFrame:
    """For each pair, the latest decision that is not undone. With `either_way`, a pair has no direction."""
    pair = pl.struct(low=pl.min_horizontal(PAIR), high=pl.max_horizontal(PAIR)) if either_way else pl.struct(PAIR)
    return decisions.filter(pl.col("undone_at").is_null()).filter(pair.is_last_distinct())


def revision(connection: sqlite3.Connection) -> tuple[int, int]:
    """Changes with every decision and every undoing."""
    made, undone = connection.execute("SELECT count(*), count(undone_at) FROM decisions").fetchone()
    return made, undone


def add(connection: sqlite3.Connection, who: str | None, **fields: object) -> Decision:
    fields |= {"who": who or _user(), "at": now()}
    marks = ", ".join(f":{name}" for name in fields)
    added = connection.execute(f"INSERT INTO decisions ({', '.join(fields)}) VALUES ({marks})", fields)
    return _decision(connection, added.lastrowid)


def undo(connection: sqlite3.Connection, number: int | None, who: str | None) -> Decision:
    """With no `number`, the latest of `who`'s own."""
    who = who or _user()
    if number is None:
        query = "SELECT max(id) FROM decisions WHERE who = ? AND undone_at IS NULL"
        if (number := connection.execute(query, [who]).fetchone()[0]) is None:
            raise ProjectError(f"{who} has no decision to undo. `kglink decisions` lists everyone's.")
    if undone_by := _decision(connection, number).undone_by:
        raise ProjectError(f"Decision {number} was already undone by {undone_by}. To restore it, make it again.")
    connection.execute("UPDATE decisions SET undone_by = ?, undone_at = ? WHERE id = ?", [who, now(), number])
    return _decision(connection, number)


def _decision(connection: sqlite3.Connection, number: int | None) -> Decision:
    if (row := connection.execute("SELECT * FROM decisions WHERE id = ?", [str(number)]).fetchone()) is None:
        raise ProjectError(f"There is no decision {number}. `kglink decisions` lists them.")
    return Decision(**row)


def _user() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
