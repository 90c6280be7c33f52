"""One run of `kglink link` or `kglink dedupe`, alone or in a project."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kglink.cli.display import ProgressBars, count_changes, say
from kglink.cli.outputs import Outputs, refuse_overwriting
from kglink.core.settings import Settings
from kglink.progress import Progress

if TYPE_CHECKING:
    from kglink.linker.result import LinkResult

Labels = Annotated[Path | None, typer.Option(help="Table of pairs, each marked 1 (same) or 0 (different).")]
Clusters = Annotated[Path | None, typer.Option(help="Table for the clusters: a row for each member.")]
Previous = Annotated[Path | None, typer.Option(help="An earlier table of clusters, whose ids the new ones inherit.")]


@dataclass(frozen=True)
class Job:
    inputs: Sequence[str]  # with none, those that the project remembers
    guidance: dict[str, Path | None]  # files, by the names of their flags
    settings: Settings
    outputs: Outputs
    previous: Path | None

    def run(self, project: Path | None, forget: Sequence[str] | None, fresh: bool) -> None:
        if not project and (forget or fresh):
            raise typer.BadParameter("--forget and --fresh need --project.")
        if project and self.previous:
            raise typer.BadParameter("A project keeps the ids of its clusters itself. Leave out --previous.")
        self.outputs.check([*self.inputs, *self.guidance.values(), *self.settings.files], self.previous)
        if project:
            self._run_in(project, forget or (), fresh)
        else:
            self._run_alone()

    def _run_alone(self) -> None:
        """The files come before the store, so that a store that fails loses no result."""
        from kglink.io.write import dump_turtle

        if store := self.settings.publish:
            from kglink.io.publish.publishing import check_store, publish

            check_store(store, self.settings)
        with ProgressBars() as progress:
            result = self._result(progress)
        if not (self.outputs.links or self.outputs.clusters or store):
            dump_turtle(result.links, sys.stdout.buffer)
            sys.stdout.flush()
        with ProgressBars() as progress:
            self.outputs.deliver(result, progress)
            if store:
                say(str(publish(result, store, self.settings, progress)))

    def _result(self, progress: Progress) -> "LinkResult":
        from kglink.linker.link import find_links, read_guidance

        guidance = read_guidance(**self.guidance, progress=progress)
        if len(self.inputs) == 2:
            return find_links(self.inputs[0], self.inputs[1], guidance, self.settings, progress)
        from kglink.linker.clusters import find_clusters

        return find_clusters(self.inputs, guidance, self.settings, self.previous, progress)

    def _run_in(self, folder: Path, forget: Sequence[str], fresh: bool) -> None:
        from kglink.project import Project
        from kglink.project.recipe import given_in

        project = Project(folder, create=bool(self.inputs))
        refuse_overwriting(self.outputs.files, project.files())

        def before_publishing(result: "LinkResult") -> None:
            self.outputs.deliver(result, progress, project)
            say(f"Kept as run {result.run} in {folder}.")
            if result.run != 1:
                say(f"Links since the run before (see `kglink diff`): {count_changes(project.diff(result.run))}.")

        options: dict[str, Any] = given_in(self.settings) | self.guidance | {"forget": forget, "fresh": fresh}
        with ProgressBars() as progress:
            result = project.link(*self.inputs, progress=progress, then=before_publishing, **options)
        if result.published:
            say(str(result.published))
        elif project.publications():
            say(f"To bring the store up to date: kglink publish --project {folder}")


def count_inputs(given: Sequence[str], project: Path | None) -> int:
    """Those on the command line, or else those that the project remembers."""
    if given or not project:
        return len(given)
    from kglink.project import Project

    return len(Project(project).run().inputs)
