"""The project as its users see it."""

import os
import sqlite3
import threading
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from kglink.core.links import Links
from kglink.core.state import RunState
from kglink.core.vocabulary import RELATIONS
from kglink.io.sparql.kinds import as_path
from kglink.io.write import sssom
from kglink.io.write.atomic import replace_files
from kglink.progress import LOGGED, Progress
from kglink.project import audits, deciding, decisions, scores
from kglink.project.audits import Audit
from kglink.project.database import Database, read_settings
from kglink.project.decisions import IS_FIRM, Decision, Verdict
from kglink.project.errors import Disagreement, ProjectError
from kglink.project.recipe import Recipe, paths_in
from kglink.project.runs import Run, read_runs
from kglink.project.typed import meant_pair
from kglink.project.view import Loaded, View

if TYPE_CHECKING:
    from kglink.io.publish.sync import Outcome
    from kglink.linker.matcher import Matcher
    from kglink.linker.result import LinkResult


class Project:
    """Threads can share one of these, and processes one folder. Every call sees what the others have done."""

    def __init__(self, folder: str | os.PathLike[str], *, create: bool = False) -> None:
        """With `create`, a missing or empty folder becomes a project."""
        self.folder = Path(os.path.abspath(as_path(folder)))  # noqa: PTH100
        self.database = Database(self.folder, create=create)
        self._last_view: View | None = None
        self._matcher: tuple[str, Matcher] | None = None
        self._matcher_lock = threading.Lock()

    def link(self, *inputs: object, **options: Any) -> "LinkResult":
        """Make a new run. `inputs` and `options` are those of `kglink.link`, and the last run's where not given.

        One input, or three or more, give a `ClusterResult`.

        Three more options: `forget` names remembered settings to drop, `fresh=True` takes over nothing from the last
        run's matching, and `then` is called with the result once it is kept, before any publishing.
        """
        from kglink.project.jobs import link

        return link(self, inputs, **options)

    def publish(
        self,
        store: object = None,
        *,
        run: int | None = None,
        progress: Progress = LOGGED,
        approve: Callable[[Links], None] | None = None,
        **options: Any,
    ) -> "Outcome":
        """Publish `links(run)`, by default to the store and graph of last time. `dry_run=True` gives a preview.

        `approve` is called with the very links that are about to go, and stops them by raising an error.
        """
        from kglink.project.jobs import publish

        return publish(self, store, run, options, progress, approve)

    def settings(self) -> dict[str, Any]:
        """What the project remembers: `inputs`, the guidance files and the settings that were ever given."""
        with self.database.reading() as connection:
            return Recipe.of(self.folder, read_settings(connection), {}).usable()

    def files(self) -> list[str]:
        """The remembered inputs and the other files that a run reads."""
        with self.database.reading() as connection:
            return paths_in(read_settings(connection), self.folder)

    def runs(self) -> list[Run]:
        """The oldest first. They are numbered from 1."""
        with self.database.reading() as connection:
            return read_runs(connection)

    def run(self, number: int | None = None) -> Run:
        """By default the latest."""
        latest = self.view().latest.run
        if number is not None and not 1 <= number <= latest.number:
            raise ProjectError(f"{self.folder} has no run {number}. Its runs are 1 to {latest.number}.")
        return latest if number is None else self.runs()[number - 1]

    def publications(self) -> list[dict[str, Any]]:
        """`run`, `at`, `store` and `graph` for each time that links were published, the oldest first."""
        with self.database.reading() as connection:
            return [dict(row) for row in connection.execute("SELECT * FROM publications ORDER BY rowid")]

    def links(self, run: int | None = None) -> Links:
        """The links of the latest run, or of an earlier one, as all the decisions so far have them."""
        chosen = self.run(run)
        return Links(self.view().links_of(chosen), *chosen.bases_under(self.settings()))

    def diff(self, run: int | None = None, *, since: int | None = None) -> pl.DataFrame:
        """How `links(run)` differ from those with which the run before it, or the run `since`, finished."""
        last = self.run(run).number
        since = last - 1 if since is None else self.run(since).number
        if since > last:
            raise ProjectError(f"Run {since} came after run {last}. Give the earlier one as --since.")
        return self.view().diff(self.runs()[:last], since)

    def queue(self, limit: int | None = None, offset: int = 0) -> pl.DataFrame:
        """The pairs to review, the likeliest errors first. A decision takes out its pair and those that it settles."""
        return self.view().queue.slice(offset, limit)

    def histogram(self) -> pl.DataFrame:
        """By probability: `from`, the `linked` pairs, and the best pairs of the `unlinked` source entities."""
        view = self.view()
        return scores.histogram(view.latest.pairs, view.links)

    def pair(self, source: str, target: str) -> tuple[str, str]:
        """The names of two entities, from ids as people type them: in angle brackets, say, or in the other order."""
        latest = self.view().latest
        return meant_pair(latest.entities, (str(source), str(target)), latest.run.bases_under(self.settings()))

    def decide(
        self, source: str, target: str | None, verdict: Verdict, who: str | None = None, *, overrule: bool = False
    ) -> Decision:
        """Record a decision, which is on disk when this returns. `who` defaults to the user's login name.

        The verdict `none` needs no target. A decision that replaces someone else's with another needs `overrule`.
        """
        return self.decide_many([(source, target, verdict)], who, overrule=overrule)[0]

    def decide_many(self, rows: object, who: str | None = None, *, overrule: bool = False) -> list[Decision]:
        """Record all of these decisions, or none. `rows` are triples as for `decide`, or a table's file or frame."""
        asked, settings = deciding.read_rows(rows), self.settings()
        with self.database.writing() as connection:
            proposal = deciding.Proposal.of(self._view(connection), asked, settings, who)
            if not overrule and (disagreement := proposal.disagreement()):
                raise Disagreement(f"{disagreement} To replace that, give --overrule.")
            return decisions.add(connection, proposal.new)

    def propose(self, rows: object, who: str | None = None) -> deciding.Proposal:
        """What `decide_many` would do. Nothing is recorded."""
        return deciding.Proposal.of(self.view(), deciding.read_rows(rows), self.settings(), who)

    def undo(self, decision: int | None = None, who: str | None = None) -> Decision:
        """Undo the decision with this id, or `who`'s latest. An earlier one on the same pair then stands again."""
        return self.undo_many([decision], who)[0]

    def undo_many(self, numbers: Iterable[int | None], who: str | None = None) -> list[Decision]:
        """Undo all of these decisions, or none."""
        with self.database.writing() as connection:
            before = self._view(connection).binding
            undone = [decisions.undo(connection, number, who) for number in numbers]
            replace(before, history=decisions.history(connection)).check(before)
            return undone

    def decisions(self, *, history: bool = False) -> pl.DataFrame:
        """The decisions that stand, or with `history` all that were ever made, with the fields of `Decision`."""
        with self.database.reading() as connection:
            made, last = decisions.history(connection), read_runs(connection, last=1)
        # Inputs of IRIs may have changed places between two decisions on one pair.
        either_way = not any(run.has_rows and len(run.inputs) == 2 for run in last)
        return made if history else decisions.standing(made, either_way=either_way)

    def start_audit(self, size: int = audits.SIZE) -> Audit:
        """Draw a random sample of the links that nobody has confirmed. Decisions on them measure the precision."""
        with self.database.writing() as connection:
            view = self._view(connection)
            unchecked = view.links.filter(view.binding.answers(view.links).is_null())
            audits.add(connection, view.latest.run.number, audits.draw(unchecked, size))
        return self.audits()[-1]

    def audits(self) -> list[Audit]:
        """The oldest first, as the decisions so far have them."""
        with self.database.reading() as connection:
            return audits.read(connection, lambda: self._view(connection).binding)

    def export_decisions(self, path: str | Path, progress: Progress = LOGGED) -> None:
        """Write the decisions that stand as SSSOM, which has no term for those that are unsure."""
        table = self.view().binding.decided.filter(IS_FIRM)
        plain = pl.lit(predicate) if (predicate := self.settings().get("predicate")) else "predicate"
        table = table.with_columns(predicate=pl.col("verdict").replace_strict(RELATIONS, default=pl.coalesce(plain)))
        decided = replace(self.links(), table=table)
        replace_files({Path(path): partial(sssom.dump_decisions, decided)})
        sssom.warn_of_fragile_ids(decided, Path(path), progress)

    def state(self) -> RunState:
        """Of the latest run, read anew each time."""
        return self.run().state(self.folder)

    def matcher(self) -> "Matcher":
        """Of the latest run. It is loaded once, and knows the decisions that were made before that run."""
        from kglink.linker.matcher import Matcher

        with self._matcher_lock:
            run = self.run()
            if self._matcher is None or self._matcher[0] != run.folder:
                self._matcher = None  # frees the old one first
                self._matcher = run.folder, Matcher(run.state(self.folder))
            return self._matcher[1]

    def view(self) -> View:
        with self.database.reading() as connection:
            return self._view(connection)

    def _view(self, connection: sqlite3.Connection) -> View:
        if not (runs := read_runs(connection, last=1)):
            raise ProjectError(f"There is no run yet. Make one: kglink link SOURCE TARGET --project {self.folder}")
        view, revision = self._last_view, decisions.revision(connection)
        if view is None or view.latest.run != runs[0]:
            view = View(Loaded(self.folder, runs[0]), decisions.history(connection), revision)
        elif view.revision != revision:
            view = replace(view, history=decisions.history(connection), revision=revision)
        self._last_view = view
        return view
