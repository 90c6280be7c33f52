"""One run in a project: reuse what has not changed, compute the rest, and keep the result."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import Any

import polars as pl

from kglink.core.graph import Graph
from kglink.core.guidance import Guidance
from kglink.core.links import Links
from kglink.core.records import Records
from kglink.core.settings import Settings
from kglink.io import digests
from kglink.io.publish.origin import Origin
from kglink.linker.cluster_result import ClusterResult, Job, read_previous
from kglink.linker.clusters import cluster_pool
from kglink.linker.graphs import link_graphs, records_to_link
from kglink.linker.pool import Pool
from kglink.linker.result import LinkResult
from kglink.progress import Progress
from kglink.project.binding import Binding, decided_pairs
from kglink.project.causes import Snapshot, find_causes
from kglink.project.database import now
from kglink.project.decisions import IS_FIRM, PAIR
from kglink.project.drift import drifted
from kglink.project.entities import Entities
from kglink.project.errors import ProjectError
from kglink.project.fingerprint import bearing, differing, fingerprint
from kglink.project.guards import check_iris, check_rows
from kglink.project.inputs import Input
from kglink.project.listing import list_pool, list_sides
from kglink.project.recipe import GUIDANCE
from kglink.project.runs import Run, save_files

_OTHER_CAUSES = {"settings": ["settings"], "guidance": GUIDANCE, "kglink version": ["version"]}


@dataclass(frozen=True, eq=False)
class Linking:
    project: Path
    started: str
    inputs: tuple[Input, ...]
    graphs: tuple[Graph, ...]
    settings: Settings
    guidance: Guidance
    history: pl.DataFrame  # of the decisions
    last: Run | None
    fresh: bool
    progress: Progress

    def run(self) -> tuple[Run, LinkResult]:
        """The run's files are on disk when this returns, but it counts only once the caller has recorded it."""
        last, old = self.last, self._old
        went_in = fingerprint(self.inputs, self.settings, self.guidance)
        entities = self._entities(differing(went_in, last.digests if last else {}))
        taught = decided_pairs(self.history, entities).filter(IS_FIRM)
        taught = taught.select(*PAIR, "verdict").sort(PAIR)
        if old and len(taught) and not self.fresh:
            check_iris(taught, old.entities, entities)
            check_rows(taught, old.entities, entities, self.inputs)
        went_in["decisions"] = digests.of_frames(taught)
        changed = differing(went_in, last.digests if last else {})

        if last and old and not changed and not self.fresh:
            self.progress.note(f"Nothing has changed since run {last.number}, so its links stand.")
            result, folder = self._reused(last, old), last.folder
        else:
            guidance = replace(self.guidance, decisions=taught.select(*PAIR, label=pl.col("verdict") == "same"))
            if old and not self.fresh and not changed & {"settings", "properties", "transforms", "version"}:
                guidance = replace(guidance, previous=old.state)
            if len(self.graphs) == 2:
                source, target = self.graphs
                result = link_graphs(source, target, self.settings, guidance, self.progress, records=self._records)
                binding = Binding(self.history, entities, result.report.cardinality)
                result = binding.result(result, taught, self.settings.predicate)
            else:
                result = self._clustered(guidance)
            folder = self._keep(result, Snapshot(result.links.table, taught, entities, result.state), changed)
        run = Run(
            number=last.number + 1 if last else 1,
            folder=folder,
            started=self.started,
            finished=now(),
            inputs=self.inputs,
            settings=bearing(self.settings, len(self.inputs)),
            digests=went_in,
            links=len(result),
            report=result.report,
            bases=(result.links.source_base, result.links.target_base),
            is_reused=last is not None and folder == last.folder,
            knows_concepts=self._knows_concepts,
        )
        origin = Origin(*result.state.graphs, self.settings, datetime.fromisoformat(self.started))
        return run, replace(result, origin=origin, run=run.number)

    @cached_property
    def _old(self) -> Snapshot | None:
        """The last run, unless its files are damaged or lack what this release needs."""
        if last := self.last:
            with suppress(ProjectError):
                state = last.state(self.project, {i.digest: g for i, g in zip(self.inputs, self.graphs, strict=True)})
                links, taught = (last.table(self.project, name) for name in ("links", "taught"))
                return Snapshot(links, taught, last.entities(self.project), state)
        return None

    @property
    def _knows_concepts(self) -> bool:
        return self.last is None or self.last.knows_concepts

    def _as_known(self, entities: pl.DataFrame) -> pl.DataFrame:
        return entities.with_columns(pl.col("is_concept") & self._knows_concepts)

    @cached_property
    def _records(self) -> tuple[Records, Records]:
        sides = records_to_link((self.graphs[0], self.graphs[1]), self.settings, self.guidance, self.progress)
        if self._knows_concepts:
            return sides
        source, target = (replace(side, entities=self._as_known(side.entities)) for side in sides)
        return source, target

    @cached_property
    def _pool(self) -> Pool:
        pool = Pool.of(self.graphs, self.settings, self.progress)
        return replace(pool, members=self._as_known(pool.members))

    def _entities(self, changed: set[str]) -> Entities:
        if self._old and not changed & {"inputs", "settings", "version"}:
            return self._old.entities
        return list_sides(self.graphs, self._records) if len(self.graphs) == 2 else list_pool(self._pool)

    def _clustered(self, guidance: Guidance) -> LinkResult:
        previous = read_previous(self.last.table(self.project, "clusters") if self.last else None)
        job = Job(self.settings, previous, self.progress, datetime.fromisoformat(self.started))
        return cluster_pool(self._pool, guidance, job)

    def _reused(self, last: Run, old: Snapshot) -> LinkResult:
        links = Links.between(*old.state.graphs, old.links, self.settings)
        withheld, asked = (last.bulk(self.project, name) for name in ("withheld", "asked"))
        if len(self.graphs) == 2:
            return LinkResult(links, withheld, last.report, old.state, asked)
        sizes = zip((side.name for side in self.inputs), last.bulk(self.project, "sizes"), strict=True)
        links = Links(old.links.drop("implied"), links.source_base, links.source_base)
        clusters = last.table(self.project, "clusters")
        parts: dict[str, Any] = {"implied": old.links["implied"], "inputs": dict(enumerate(sizes, 1))}
        return ClusterResult(links, withheld, last.report, old.state, clusters=clusters, **parts)

    def _keep(self, result: LinkResult, new: Snapshot, changed: set[str]) -> str:
        self.progress.step("Keeping the run")
        watched = [new.links, new.taught.filter(verdict="same")]
        if self.last and self._old:
            others = [cause for cause, names in _OTHER_CAUSES.items() if changed.intersection(names)]
            causes = find_causes(self._old, new, others, same_inputs="inputs" not in changed)
            watched += [self._old.links, self.last.table(self.project, "drift")]
        else:
            causes = new.links.select(*PAIR, cause=pl.lit("first run")).head(0 if self.last else len(new.links))
        drift = drifted(pl.concat(pairs.select(PAIR) for pairs in watched), new.entities)
        tables = {"links": new.links, "taught": new.taught, "causes": causes, "drift": drift}
        bulk: dict[str, Any] = {"withheld": result.withheld, "asked": result.pairs}
        if isinstance(result, ClusterResult):
            tables["links"] = new.links.with_columns(implied=result.implied)
            tables["clusters"], bulk["sizes"] = result.clusters, tuple(size for _, size in result.inputs.values())
        if len(self.graphs) > 2:
            bulk["pooled"] = replace(result.state.graphs[0], name="")
        folder = secrets.token_hex(8)
        save_files(self.project, folder, tables, new.state, new.entities, bulk)
        return folder
