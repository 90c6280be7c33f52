"""A project at one moment: its latest run, and the decisions so far."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from kglink.linker.result import LinkResult
from kglink.project import queue
from kglink.project.binding import Binding
from kglink.project.causes import either_only
from kglink.project.decisions import PAIR
from kglink.project.diff import differences
from kglink.project.entities import Entities
from kglink.project.runs import Run


@dataclass(frozen=True, eq=False)
class Loaded:
    """A run's tables, each read when it is first needed."""

    project: Path
    run: Run

    @cached_property
    def entities(self) -> Entities:
        return self.run.entities(self.project)

    @cached_property
    def links(self) -> pl.DataFrame:
        return self.run.table(self.project, "links")

    @cached_property
    def taught(self) -> pl.DataFrame:
        return self.run.table(self.project, "taught")

    @cached_property
    def drift(self) -> pl.DataFrame:
        return self.run.table(self.project, "drift")

    @cached_property
    def candidates(self) -> pl.DataFrame:
        return queue.candidates(self.run.bulk(self.project, "pairs"), self.taught, self.entities)

    def bound(self, binding: Binding) -> pl.DataFrame:
        return binding.links(self.links, self.taught, self.run.settings["predicate"])


@dataclass(frozen=True, eq=False)
class View:
    latest: Loaded
    history: pl.DataFrame
    revision: tuple[int, int]

    @cached_property
    def binding(self) -> Binding:
        return Binding(self.history, self.latest.entities, self.latest.run.report.cardinality)

    @cached_property
    def links(self) -> pl.DataFrame:
        return self.latest.bound(self.binding)

    @cached_property
    def queue(self) -> pl.DataFrame:
        return queue.ordered(self.latest.candidates, self.links, self.latest.drift, self.latest.taught, self.binding)

    def links_of(self, run: Run) -> pl.DataFrame:
        if run.folder == self.latest.run.folder:
            return self.links
        earlier = Loaded(self.latest.project, run)
        entities = self.latest.entities.facing(earlier.links)
        return earlier.bound(Binding(self.history, entities, run.report.cardinality, run.number))

    def diff(self, runs: list[Run], since: int) -> pl.DataFrame:
        """From the links with which run `since` finished, or none for 0, to the current ones of the last of `runs`."""
        project, last = self.latest.project, Loaded(self.latest.project, runs[-1])
        before = runs[since - 1].table(project, "links") if since else last.links.clear()
        after = self.links_of(last.run)
        causes = [run.table(project, "causes") for run in runs[since:] if not run.is_reused]
        causes.append(either_only(last.links, after, PAIR).with_columns(cause=pl.lit("decision")))
        return differences(before, after, pl.concat(causes), last.drift)

    def bound(self, result: LinkResult) -> LinkResult:
        """The latest run's `result`, with the decisions that were made while it ran."""
        return self.binding.result(result, self.latest.taught, self.latest.run.settings["predicate"])
