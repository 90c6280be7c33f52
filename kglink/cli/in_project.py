"""A run in a project, for `kglink link` and `kglink dedupe`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from kglink.cli.clusters import ClusterFiles, run_clusters, summarize_clusters
from kglink.cli.display import ProgressBars, count_changes, say
from kglink.cli.outputs import refuse_overwriting
from kglink.settings import Settings

if TYPE_CHECKING:
    from kglink.pipeline.cluster_result import ClusterResult
    from kglink.pipeline.result import LinkResult

Files = dict[str, Path | None]  # of guidance, by the names of their flags


@dataclass(frozen=True)
class InProject:
    folder: Path
    forget: Sequence[str]
    fresh: bool

    def inputs(self) -> int:
        """How many it remembers."""
        from kglink.project import Project

        return len(Project(self.folder).run().inputs)

    def run(
        self,
        inputs: Sequence[str],
        outputs: Sequence[Path],
        deliver: Callable[..., None],
        settings: Settings,
        given: Files,
    ) -> None:
        """`deliver` gets the result, the progress and the decisions that stand, before anything is published."""
        from kglink.project import Project
        from kglink.project.recipe import given_in

        project = Project(self.folder, create=bool(inputs))
        refuse_overwriting(outputs, project.files())

        def then(result: "LinkResult") -> None:
            deliver(result, progress, project.view().binding.decided)
            say(f"Kept as run {result.run} in {self.folder}.")
            if result.run != 1:
                say(f"Links since the run before (see `kglink diff`): {count_changes(project.diff(result.run))}.")

        options: dict[str, Any] = given_in(settings) | given | {"forget": self.forget, "fresh": self.fresh}
        with ProgressBars() as progress:
            result = project.link(*inputs, progress=progress, then=then, **options)
        if result.published:
            say(str(result.published))
        elif project.publications():
            say(f"To bring the store up to date: kglink publish --project {self.folder}")


def in_project(folder: Path | None, forget: Sequence[str] | None, fresh: bool) -> InProject | None:
    if not folder and (forget or fresh):
        raise typer.BadParameter("--forget and --fresh need --project.")
    return InProject(folder, forget or (), fresh) if folder else None


def make_clusters(
    inputs: Sequence[str],
    files: ClusterFiles,
    settings: Settings,
    previous: Path | None,
    kept: InProject | None,
    given: Files,
) -> None:
    if not kept:
        return run_clusters(inputs, files, settings, previous, **given)
    if previous:
        raise typer.BadParameter("A project keeps the ids of its clusters itself. Leave out --previous.")

    def deliver(result: "ClusterResult", *_: object) -> None:
        summarize_clusters(result)
        files.write(result)

    files.check([*inputs, *given.values(), *settings.files], None)
    kept.run(inputs, files.all, deliver, settings, given)
