"""A project at one moment: its latest run, and the decisions so far."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import polars as pl

from kglink.core.graph import Graph
from kglink.core.links import is_transitive
from kglink.linker.result import LinkResult
from kglink.project import queue
from kglink.project.binding import Binding
from kglink.project.causes import either_only
from kglink.project.chains import Chains, ends_of
from kglink.project.decisions import PAIR
from kglink.project.diff import differences
from kglink.project.entities import Entities, turned
from kglink.project.facts import Directory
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
    def pairs(self) -> pl.DataFrame:
        """Those of its `RunState`."""
        pairs: pl.DataFrame = self.run.bulk(self.project, "pairs")
        return pairs

    @cached_property
    def graphs(self) -> tuple[Graph, Graph]:
        return self.run.graphs(self.project)

    @cached_property
    def directories(self) -> dict[str, Directory]:
        """By side."""
        source, target = map(Directory, self.graphs, self.entities.sides)
        return {"source": source, "target": source if self.entities.is_pool else target}

    @cached_property
    def candidates(self) -> pl.DataFrame:
        return queue.candidates(self.pairs, self.taught, self.entities)

    def bound(self, binding: Binding) -> pl.DataFrame:
        return binding.links(self.links, self.taught, self.run.settings["predicate"])

    def proposed(self, binding: Binding) -> pl.DataFrame:
        return binding.proposed(self.links, self.taught, self.run.settings["predicate"])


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
        """Between things that are the same."""
        return self.latest.bound(self.binding)

    @cached_property
    def queue(self) -> pl.DataFrame:
        latest, binding = self.latest, self.binding
        pairs = queue.ordered(latest.candidates, self.links, latest.drift, latest.taught, binding)
        return queue.with_proposed(pairs, latest.proposed(binding), binding)

    @cached_property
    def clusters(self) -> pl.DataFrame:
        """Each `node` that has a link, with the number of its `cluster`."""
        nodes = ends_of(self.links).unique().sort()
        return pl.DataFrame({"node": nodes, "cluster": Chains(self.links, self.links.clear()).group(nodes)})

    def links_of(self, run: Run, predicate: str | None = None) -> pl.DataFrame:
        """With the relations that people have stated or the run proposed. A `predicate` is for all the other links."""
        if run.folder == self.latest.run.folder:
            binding, links, loaded = self.binding, self.links, self.latest
        else:
            loaded = Loaded(self.latest.project, run)
            binding = Binding(
                self.history, self.latest.entities.facing(loaded.links), run.report.cardinality, run.number
            )
            links = loaded.bound(binding)
        if "implied" in loaded.links.columns and not is_transitive(predicate):
            implied = loaded.links.filter("implied").join(binding.same, PAIR, "anti")
            links = links.join(implied, PAIR, "anti", maintain_order="left")
        links = links.with_columns(predicate=pl.lit(predicate)) if predicate else links
        return binding.with_relations(links, loaded.proposed(binding))

    def candidates_of(self, nodes: pl.Series) -> pl.DataFrame:
        """`source`, `target` and `probability` of each pair that these source entities are in, the likeliest first."""
        decided = self.binding.decided.with_columns(probability=pl.lit(None, pl.Float64))
        parts = (
            part.select(*PAIR, pl.col("probability").cast(pl.Float64))
            for part in (self.latest.pairs, self.links, decided)
        )
        pairs = pl.concat(parts)
        pairs = pl.concat([pairs, turned(pairs)]) if self.latest.entities.is_pool else pairs
        pairs = pairs.filter(pl.col("source").is_in(nodes.implode())).unique(PAIR, keep="first")
        pairs = pairs.filter(self.latest.entities.can_link(pairs))
        return pairs.sort("probability", *PAIR, descending=[True, False, False], nulls_last=True)

    def diff(self, runs: list[Run], since: int) -> pl.DataFrame:
        """From the links with which run `since` finished, or none for 0, to the current ones of the last of `runs`."""
        project, last = self.latest.project, Loaded(self.latest.project, runs[-1])
        before = runs[since - 1].table(project, "links") if since else last.links.clear()
        after = self.links_of(last.run)
        causes = [run.table(project, "causes") for run in runs[since:] if not run.is_reused]
        causes.append(
            either_only(last.links, after, [*PAIR, "predicate"]).select(PAIR).with_columns(cause=pl.lit("decision"))
        )
        flagged = runs[since - 1].table(project, "drift") if since else last.drift.clear()
        return differences(before, after, pl.concat(causes), last.drift, flagged)

    def bound(self, result: LinkResult) -> LinkResult:
        """The latest run's `result`, with the decisions that were made while it ran."""
        return self.binding.result(result, self.latest.taught, self.latest.run.settings["predicate"])
