"""`kglink link`"""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kglink.cli.display import ProgressBars, say, summarize, summarize_changes
from kglink.cli.options import with_settings
from kglink.cli.outputs import refuse_overwriting
from kglink.cli.projects import Forget, Fresh, OptionalProject
from kglink.progress import Progress
from kglink.settings import Settings

if TYPE_CHECKING:
    import polars as pl

    from kglink.pipeline.result import LinkResult

_INPUTS = "RDF files, tables, SPARQL endpoints, URLs of dumps or folders of Oxigraph stores."
_OUTPUT = "File for the links: .ttl, .nt, .tsv, .csv, .parquet, .sssom.tsv or .align.rdf. Can be repeated."


@with_settings(Settings)
def run(
    inputs: Annotated[list[str] | None, typer.Argument(metavar="SOURCE TARGET", help=_INPUTS)] = None,
    output: Annotated[list[Path] | None, typer.Option("--output", "-o", help=_OUTPUT)] = None,
    seeds: Annotated[Path | None, typer.Option(help="Known links: a table, or RDF with owl:sameAs.")] = None,
    labels: Annotated[Path | None, typer.Option(help="Table of pairs, each marked 1 (same) or 0 (different).")] = None,
    pairs: Annotated[Path | None, typer.Option(help="Score these pairs, and link no others.")] = None,
    properties: Annotated[Path | None, typer.Option(help="The properties to compare, as from `kglink schema`.")] = None,
    transforms: Annotated[Path | None, typer.Option(help="Equal spellings, as from `kglink transforms`.")] = None,
    withheld: Annotated[Path | None, typer.Option(help="Table for the ties and doubtful pairs left unlinked.")] = None,
    report: Annotated[Path | None, typer.Option(help="An .html page with the scores and explanations.")] = None,
    project: OptionalProject = None,
    forget: Forget = None,
    fresh: Fresh = False,
    *,
    settings: Settings,
) -> None:
    """Link the entities that SOURCE and TARGET share. With no -o, --publish or --project, Turtle is printed."""
    inputs, files = inputs or [], _Files(output or [], withheld, report)
    if len(inputs) != 2 and (inputs or not project):
        raise typer.BadParameter("Give a SOURCE and a TARGET, or a --project that remembers them.")
    if not project and (forget or fresh):
        raise typer.BadParameter("--forget and --fresh need --project.")
    guidance = {"seeds": seeds, "labels": labels, "pairs": pairs, "properties": properties, "transforms": transforms}
    files.check([*inputs, *guidance.values(), *settings.files])
    if project:
        _in_project(project, inputs, guidance | {"forget": forget or (), "fresh": fresh}, settings, files)
    else:
        _once(inputs, guidance, settings, files)


@dataclass(frozen=True)
class _Files:
    outputs: list[Path]
    withheld: Path | None
    report: Path | None

    @property
    def all(self) -> list[Path]:
        return [file for file in (*self.outputs, self.withheld, self.report) if file]

    def check(self, inputs: Iterable[str | Path | None]) -> None:
        from kglink.write import check_destination

        refuse_overwriting(self.all, inputs)
        for file in self.outputs:
            check_destination(file)
        if self.withheld:
            check_destination(self.withheld, table_only=True)  # RDF would assert the doubtful pairs
        if self.report:
            from kglink.project.report import check_report

            check_report(self.report)

    def write(self, result: "LinkResult", progress: Progress, decisions: "pl.DataFrame | None" = None) -> None:
        progress.step("Writing")
        result.write(*self.outputs, progress=progress)
        if self.withheld:
            result.write_withheld(self.withheld)
        if self.report:
            from kglink.project.report import write_report

            write_report(result, self.report, decisions, progress)
        for file in self.all:
            say(f"Wrote {file}.")


def _once(inputs: list[str], guidance: dict[str, Any], settings: Settings, files: _Files) -> None:
    from kglink.pipeline.link import find_links, read_guidance
    from kglink.write import dump_turtle

    if settings.publish:
        from kglink.pipeline.publish import check_store, publish

        check_store(settings.publish, settings)
    with ProgressBars() as progress:
        result = find_links(inputs[0], inputs[1], read_guidance(**guidance, progress=progress), settings, progress)
    if not files.outputs and not settings.publish:
        dump_turtle(result.links, sys.stdout.buffer)
        sys.stdout.flush()
    summarize(result)
    with ProgressBars() as progress:
        files.write(result, progress)
        if settings.publish:
            say(str(publish(result, settings.publish, settings, progress)))


def _in_project(folder: Path, inputs: list[str], options: dict[str, Any], settings: Settings, files: _Files) -> None:
    from kglink.project import Project
    from kglink.project.recipe import given_in

    project, given = Project(folder, create=bool(inputs)), given_in(settings)
    refuse_overwriting(files.all, project.files())

    def before_publishing(result: "LinkResult") -> None:
        summarize(result)
        summarize_changes(project, result.run)
        files.write(result, progress, project.view().binding.decided)

    with ProgressBars() as progress:
        result = project.link(*inputs, progress=progress, then=before_publishing, **given, **options)
    if result.published:
        say(str(result.published))
    elif project.publications():
        say(f"The store is not up to date until you run: kglink publish --project {folder}")
