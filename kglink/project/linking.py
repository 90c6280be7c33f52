"""One run in a project: reuse what has not changed, link the rest, and keep the result."""

import secrets
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from importlib.metadata import version
from pathlib import Path

import polars as pl

from kglink.model.graph import Graph
from kglink.model.links import Links
from kglink.pipeline.axioms import stated_same
from kglink.pipeline.graphs import link_graphs
from kglink.pipeline.known import Guidance
from kglink.pipeline.link import with_row_ids
from kglink.pipeline.result import LinkResult
from kglink.progress import Progress
from kglink.project import digests
from kglink.project.binding import Binding
from kglink.project.causes import Snapshot, find_causes
from kglink.project.database import now
from kglink.project.decisions import PAIR
from kglink.project.drift import drifted, entity_table
from kglink.project.entities import Entities
from kglink.project.errors import ProjectError
from kglink.project.inputs import Input, read_input
from kglink.project.recipe import GUIDANCE
from kglink.project.runs import Run, save_files, with_state
from kglink.publish.origin import Origin
from kglink.read.cells import as_frame
from kglink.settings import EngineSettings, InputSettings, PublishSettings, Settings, Side

_SIDES: tuple[Side, Side] = ("source", "target")
_BY_CONTENT = ("source_vectors", "target_vectors")
_NO_BEARING = {*InputSettings.model_fields, *PublishSettings.model_fields, *EngineSettings.model_fields}
_NO_BEARING |= {"publish", "source_base", "target_base"}
_NO_BEARING -= {"source_class", "target_class"}
_OTHER_CAUSES = {"settings": ["settings"], "guidance": GUIDANCE, "kglink version": ["version"]}


@dataclass(frozen=True, eq=False)
class Linking:
    project: Path
    settings: Settings
    guidance: Guidance
    runs: list[Run]
    history: pl.DataFrame  # of the decisions
    progress: Progress

    def run(self, data: tuple[object, ...], *, fresh: bool) -> tuple[Run, LinkResult]:
        """The run's files are on disk when this returns, but it counts only once the caller has recorded it."""
        started, earlier = now(), [side for run in with_state(self.runs) for side in run.inputs]
        (one, source), (other, target) = (
            read_input(self.project, given, self.settings.reading(side), earlier, self.progress)
            for given, side in zip(data, _SIDES, strict=True)
        )
        inputs, graphs = (one, other), (source, target)
        last = self.runs[-1] if self.runs else None
        old = self._snapshot(inputs, graphs)
        entities = self._entities(inputs, graphs, old)
        taught = Binding(self.history, entities, "many-to-many").decided.filter(pl.col("verdict") != "unsure")
        taught = taught.select(*PAIR, "verdict").sort(PAIR)
        went_in = self._digests(inputs, taught)
        differing = {
            name for name, digest in went_in.items() if not digest or not last or last.digests.get(name) != digest
        }

        if last and old and not differing and not fresh:
            self.progress.note(f"Nothing has changed since run {last.number}, so its links stand.")
            links = Links.between(*graphs, old.links, self.settings)
            withheld, asked = (last.bulk(self.project, name) for name in ("withheld", "asked"))
            result, folder = LinkResult(links, withheld, last.report, old.state, asked), last.folder
        else:
            is_warm = old and not fresh and not differing & {"settings", "properties", "transforms"}
            guidance = replace(
                with_row_ids(self.guidance, graphs, self.settings),
                decisions=taught.select(*PAIR, label=pl.col("verdict") == "same"),
                previous=old.state if old and is_warm else None,
            )
            result = link_graphs(*graphs, self.settings, guidance, self.progress)
            binding = Binding(self.history, entities, result.report.cardinality)
            result = binding.result(result, taught, self.settings.predicate)
            folder = self._keep(result, Snapshot(result.links.table, taught, entities, result.state), old, differing)
        run = Run(
            number=len(self.runs) + 1,
            folder=folder,
            started=started,
            finished=now(),
            inputs=inputs,
            settings=self.settings.model_dump(mode="json", exclude={*_NO_BEARING, *_BY_CONTENT}),
            digests=went_in,
            links=len(result),
            report=result.report,
            bases=(result.links.source_base, result.links.target_base),
            is_reused=last is not None and folder == last.folder,
        )
        origin = Origin(*graphs, self.settings, datetime.fromisoformat(started))
        return run, replace(result, origin=origin, run=run.number)

    def _snapshot(self, inputs: tuple[Input, ...], graphs: tuple[Graph, Graph]) -> Snapshot | None:
        """The last run, unless its files are damaged or lack what this release needs."""
        with suppress(ProjectError):
            for last in self.runs[-1:]:
                source, target = (
                    graph if old.digest == new.digest else old.graph(self.project)
                    for old, new, graph in zip(last.inputs, inputs, graphs, strict=True)
                )
                links, taught = (last.table(self.project, name) for name in ("links", "taught"))
                return Snapshot(links, taught, last.entities(self.project), last.state(self.project, (source, target)))
        return None

    def _entities(self, inputs: tuple[Input, ...], graphs: tuple[Graph, Graph], old: Snapshot | None) -> Entities:
        sides = []
        for number, (side, graph) in enumerate(zip(_SIDES, graphs, strict=True)):
            options = self.settings.reading(side)
            is_known = old and self.runs[-1].digests["version"] == version("kglink")
            if (
                old
                and is_known
                and (old.state.graphs[number], old.state.classes[number]) == (graph, options.entity_class)
            ):
                sides.append(old.entities.sides[number])
            else:
                self.progress.step(f"Listing the entities of the {side}")
                sides.append(entity_table(graph, options))
        stated = stated_same(graphs).rename({"subject": "source", "object": "target"})
        return Entities(tuple(sides), tuple(side.is_table for side in inputs), stated)

    def _digests(self, inputs: tuple[Input, ...], taught: pl.DataFrame) -> dict[str, str | None]:
        plain = self.settings.model_dump(exclude={*_NO_BEARING, *_BY_CONTENT}, exclude_defaults=True)
        files = [_digest(getattr(self.settings, name)) for name in _BY_CONTENT]
        model = digests.of_files(self.settings.text_model)  # if it is a folder
        is_known = self.guidance.eager is None and None not in files
        return {
            "inputs": digests.of_values([side.digest for side in inputs]),
            "settings": digests.of_values(plain, files, model) if is_known else None,
            "decisions": digests.of_frames(taught),
            "version": version("kglink"),
        } | {name: _digest(getattr(self.guidance, name)) for name in GUIDANCE}

    def _keep(self, result: LinkResult, new: Snapshot, old: Snapshot | None, differing: set[str]) -> str:
        self.progress.step("Keeping the run")
        watched = [new.links, new.taught.filter(verdict="same")]
        if old:
            others = [cause for cause, names in _OTHER_CAUSES.items() if differing.intersection(names)]
            causes = find_causes(old, new, others, same_inputs="inputs" not in differing)
            watched += [old.links, self.runs[-1].table(self.project, "drift")]
        else:
            causes = new.links.select(*PAIR, cause=pl.lit("unknown" if self.runs else "first run"))
        drift = drifted(pl.concat(pairs.select(PAIR) for pairs in watched), new.entities)
        tables = {"links": new.links, "taught": new.taught, "causes": causes, "drift": drift}
        bulk = {"entities": new.entities.sides, "stated": new.entities.stated}
        folder = secrets.token_hex(8)
        save_files(self.project, folder, tables, new.state, bulk | {"withheld": result.withheld, "asked": result.pairs})
        return folder


def _digest(data: object) -> str | None:
    if data is None:
        return "none"
    return digests.of_files(data) if (frame := as_frame(data)) is None else digests.of_frames(frame)
