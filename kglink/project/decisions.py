"""People's decisions. None is ever deleted: a later one on the same pair outranks it, and undoing marks it."""

import getpass
import json
import sqlite3
from dataclasses import dataclass
from typing import Literal

import polars as pl

from kglink.core.vocabulary import RELATIONS
from kglink.project.database import now
from kglink.project.errors import ProjectError

Verdict = Literal["same", "different", "unsure", "none", "close", "broader", "narrower", "related"]

PAIR = ["source", "target"]
INVERSES = {"broader": "narrower", "narrower": "broader"}
IS_FIRM, IS_RELATION = pl.col("verdict") != "unsure", pl.col("verdict").is_in(list(RELATIONS))


@dataclass(frozen=True)
class Decision:
    id: int
    source: str
    target: str | None  # None where the verdict is that the source has no partner
    verdict: Verdict
    who: str
    at: str  # in UTC
    run: int  # the latest at that time
    source_label: str | None
    target_label: str | None
    predicate: str  # that links the pair, if anything does
    undone_by: str | None
    undone_at: str | None
    candidates: list[str] | None  # those that `none` rejects, the likeliest first

    def __str__(self) -> str:
        return f"{self.id}: {' and '.join(filter(None, (self.source, self.target)))}: {self.verdict}"


COLUMNS = pl.Schema(
    dict.fromkeys(Decision.__annotations__, pl.String())
    | {"id": pl.Int64(), "run": pl.Int64(), "candidates": pl.List(pl.String)}
)


def history(connection: sqlite3.Connection) -> pl.DataFrame:
    """The fields of each `Decision`, the oldest first."""
    rows = connection.execute(f"SELECT {', '.join(COLUMNS)} FROM decisions ORDER BY id")
    stored = pl.DataFrame([tuple(row) for row in rows], {**COLUMNS, "candidates": pl.String}, orient="row")
    return stored.with_columns(pl.col("candidates").str.json_decode(COLUMNS["candidates"]))


def by_pair(history: pl.DataFrame) -> pl.DataFrame:
    """With each `none` as a `different` for each of its candidates. `is_main` is false for all but the likeliest."""
    rows = history.explode("candidates", empty_as_null=True).with_columns(
        target=pl.coalesce("target", "candidates"),
        verdict=pl.col("verdict").replace("none", "different"),
        is_main=pl.col("id").is_first_distinct(),
    )
    return rows.drop("candidates").drop_nulls("target")


def in_force(pairs: pl.DataFrame, *, either_way: bool = False) -> pl.DataFrame:
    """Of rows `by_pair`, each pair's latest that is not undone. `unsure` counts only where nothing else does."""
    rows, pair = pairs.filter(pl.col("undone_at").is_null()), _pair(either_way)
    return rows.sort(IS_FIRM, "id", maintain_order=True).filter(pair.is_last_distinct()).sort("id", *PAIR)


def standing(history: pl.DataFrame, *, either_way: bool = False) -> pl.DataFrame:
    """The decisions that are in force, and those that are the last word on their pair or entity."""
    binds = pl.col("id").is_in(in_force(by_pair(history), either_way=either_way)["id"].implode())
    rows = history.filter(pl.col("undone_at").is_null())
    is_last = _pair(either_way).is_last_distinct() & pl.col("verdict").is_in(["unsure", "none"])
    return rows.filter(binds | is_last)


def _pair(either_way: bool) -> pl.Expr:
    return pl.struct(low=pl.min_horizontal(PAIR), high=pl.max_horizontal(PAIR)) if either_way else pl.struct(PAIR)


def revision(connection: sqlite3.Connection) -> tuple[int, int]:
    """Changes with every decision and every undoing."""
    made, undone = connection.execute("SELECT count(*), count(undone_at) FROM decisions").fetchone()
    return made, undone


def add(connection: sqlite3.Connection, new: pl.DataFrame) -> list[Decision]:
    """`new` has the `COLUMNS`."""
    made = [Decision(**row) for row in new.iter_rows(named=True)]
    rows = (vars(one) | {"candidates": None if one.candidates is None else json.dumps(one.candidates)} for one in made)
    connection.executemany(f"INSERT INTO decisions VALUES ({', '.join(f':{name}' for name in COLUMNS)})", rows)
    return made


def undo(connection: sqlite3.Connection, number: int | None, who: str | None) -> Decision:
    """With no `number`, the latest of `who`'s own."""
    who = signer(who)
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
    return Decision(**{**row, "candidates": json.loads(row["candidates"] or "null")})


def signer(who: str | None) -> str:
    """By default the user's login name."""
    try:
        return who or getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "unknown"
