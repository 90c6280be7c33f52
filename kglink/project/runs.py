"""Finished runs: a row in the database, and files that never change once that row is there."""

import json
import sqlite3
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

import polars as pl

from kglink.core.graph import Graph
from kglink.core.links import KINDS
from kglink.core.prefixes import expand
from kglink.core.report import Report
from kglink.core.state import RunState
from kglink.io.cache import FolderCache
from kglink.project import inputs, shelf
from kglink.project.entities import Entities
from kglink.project.inputs import Input

RESULTS, STATES = "runs", "states"
STATES_KEPT = 2  # so that whoever is loading the latest run can finish while the next one ends


@dataclass(frozen=True)
class Run:
    number: int
    folder: str  # the name under which its files are kept. A run that found nothing changed shares the last one's.
    started: str  # in UTC
    finished: str
    inputs: tuple[Input, ...]
    settings: dict[str, Any]  # those that bear on the links
    digests: dict[str, str | None]  # of the guidance, the decisions and all else that went in; None where unknown
    links: int  # when it finished
    report: Report
    bases: tuple[str | None, str | None]  # as in `Links`
    is_reused: bool = False
    knows_concepts: bool = False  # a project that the first release began goes on linking concepts with owl:sameAs
    # The predicate and bases under which it was last published, which a rollback restores.
    published_as: dict[str, str | None] | None = field(default=None, compare=False)

    def table(self, project: Path, name: str) -> pl.DataFrame:
        """One of the tables that are kept for every run."""
        table: pl.DataFrame = shelf.load(project / RESULTS / self.folder, name)
        return table

    def bulk(self, project: Path, name: str) -> Any:
        """One of the values that are kept only for the latest runs."""
        return shelf.load(project / STATES / self.folder, name)

    @property
    def has_rows(self) -> bool:
        return any(side.is_table for side in self.inputs)

    def entities(self, project: Path) -> Entities:
        sides, stated = self.bulk(project, "entities"), self.bulk(project, "stated")
        sides = tuple(side.with_columns(**{kind: False for kind in KINDS if kind not in side}) for side in sides)
        if len(self.inputs) != 2:
            return Entities.of_pool(sides[0], stated)
        return Entities(sides, tuple(side.is_table for side in self.inputs), stated)

    def graphs(self, project: Path, at_hand: Mapping[str, Graph] = {}) -> tuple[Graph, Graph]:
        """Those of its `RunState`. The graphs `at_hand`, by digest, are not loaded again."""
        if len(self.inputs) > 2:
            return (pooled := self.bulk(project, "pooled")), pooled
        graphs = [at_hand[side.digest] if side.digest in at_hand else side.graph(project) for side in self.inputs]
        return graphs[0], graphs[-1]

    def state(self, project: Path, at_hand: Mapping[str, Graph] = {}) -> RunState:
        state: RunState = self.bulk(project, "state")
        state = replace(state, graphs=self.graphs(project, at_hand), pairs=self.bulk(project, "pairs"))
        is_large = any(graph.cache for graph in state.graphs)
        return state.with_cache(FolderCache.within(project / STATES / self.folder) if is_large else None)

    def bases_under(self, settings: Mapping[str, Any]) -> tuple[str | None, str | None]:
        """Its `bases`, or those of the `settings` where they give any."""
        source, target = (expand(settings.get(name) or "") for name in ("source_base", "target_base"))
        target = target if len(self.inputs) == 2 else source
        return self.bases[0] and (source or self.bases[0]), self.bases[1] and (target or self.bases[1])


def save_files(
    project: Path, folder: str, tables: dict[str, Any], state: RunState, entities: Entities, bulk: dict[str, Any]
) -> None:
    apart: dict[str, Any] = {"graphs": None, "pairs": None}  # the inputs are shared, and the pairs often read alone
    listed = {"entities": entities.sides[: 1 if entities.is_pool else 2], "stated": entities.stated}
    shelf.save(project / RESULTS / folder, tables)
    shelf.save(project / STATES / folder, bulk | listed | {"state": replace(state, **apart), "pairs": state.pairs})


def read_runs(connection: sqlite3.Connection, last: int = -1) -> list[Run]:
    """All the runs, or the `last` few, the oldest first."""
    rows = connection.execute("SELECT * FROM runs ORDER BY number DESC LIMIT ?", [last]).fetchall()
    return [_run(number, folder, json.loads(details)) for number, folder, details in reversed(rows)]


def add_run(connection: sqlite3.Connection, run: Run) -> None:
    details = asdict(run)
    row = details.pop("number"), details.pop("folder"), json.dumps(details)
    connection.execute("INSERT INTO runs VALUES (?, ?, ?)", row)


def note_published(connection: sqlite3.Connection, run: Run, published_as: dict[str, str | None]) -> None:
    update = "UPDATE runs SET details = json_set(details, '$.published_as', json(?)) WHERE number = ?"
    connection.execute(update, [json.dumps(published_as), run.number])


def with_state(runs: list[Run]) -> list[Run]:
    """The runs whose inputs and state are still kept."""
    folders = list(dict.fromkeys(run.folder for run in runs))[-STATES_KEPT:]
    return [run for run in runs if run.folder in folders]


def tidy(project: Path, runs: list[Run]) -> None:
    """Remove the bulk of old runs, and whatever failed runs left. Only the holder of the lock may."""
    recent = with_state(runs)
    shelf.keep_only(project / RESULTS, {run.folder for run in runs})
    shelf.keep_only(project / STATES, {run.folder for run in recent})
    shelf.keep_only(project / inputs.FOLDER, {side.digest for run in recent for side in run.inputs})


def _run(number: int, folder: str, details: dict[str, Any]) -> Run:
    report = Report(**details["report"] | {"placeholders": tuple(details["report"]["placeholders"])})
    sides = tuple(Input(**side) for side in details["inputs"])
    typed: dict[str, Any] = {"inputs": sides, "report": report, "bases": tuple(details["bases"])}
    return Run(number, folder, **details | typed)
