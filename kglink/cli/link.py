"""`kglink link`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kglink.cli.display import ProgressBars, say, summarize, summarize_changes
from kglink.cli.options import with_settings
from kglink.cli.outputs import refuse_overwriting
from kglink.cli.projects import Forget, Fresh, OptionalProject
from kglink.settings import Settings

if TYPE_CHECKING:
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
    project: OptionalProject = None,
    forget: Forget = None,
    fresh: Fresh = False,
    *,
    settings: Settings,
) -> None:
    """Link the entities that SOURCE and TARGET share. With no -o, --publish or --project, Turtle is printed."""
    from kglink.write import check_destination

    inputs, files = inputs or [], _Files(output or [], withheld)
    if len(inputs) != 2 and (inputs or not project):
        raise typer.BadParameter("Give a SOURCE and a TARGET, or a --project that remembers them.")
    if not project and (forget or fresh):
        raise typer.BadParameter("--forget and --fresh need --project.")
    guidance = {"seeds": seeds, "labels": labels, "pairs": pairs, "properties": properties, "transforms": transforms}
    refuse_overwriting(files.all, [*inputs, *guidance.values(), *settings.files])
    for file in files.all:
        check_destination(file, table_only=file == withheld)  # RDF would assert the doubtful pairs
    if project:
        _in_project(project, inputs, guidance | {"forget": forget or (), "fresh": fresh}, settings, files)
    else:
        _once(inputs, guidance, settings, files)


class _Files:
    def __init__(self, outputs: list[Path], withheld: Path | None) -> None:
        self.outputs, self._withheld = outputs, withheld
        self.all = [file for file in (*outputs, withheld) if file]

    def write(self, result: "LinkResult") -> None:
        result.write(*self.outputs, progress=ProgressBars())
        if self._withheld:
            result.write_withheld(self._withheld)
        for file in self.all:
            say(f"Wrote {file}.")


def _once(inputs: list[str], guidance: dict[str, Any], settings: Settings, files: _Files) -> None:
    from kglink.pipeline.link import find_links, read_guidance
    from kglink.write import dump_turtle

    if settings.publish:
        from kglink.pipeline.publish import check_store, publish

        check_store(settings.publish, settings)
    with ProgressBars() as progress:
        result = find_links(inputs[0], inputs[1], read_guidance(**guidance), settings, progress)
    if not files.outputs and not settings.publish:
        dump_turtle(result.links, sys.stdout.buffer)
        sys.stdout.flush()
    summarize(result)
    files.write(result)
    if settings.publish:
        with ProgressBars() as progress:
            outcome = publish(result, settings.publish, settings, progress)
        say(str(outcome))


def _in_project(folder: Path, inputs: list[str], options: dict[str, Any], settings: Settings, files: _Files) -> None:
    from kglink.project import Project
    from kglink.project.recipe import given_in

    project, given = Project(folder, create=bool(inputs)), given_in(settings)
    refuse_overwriting(files.all, project.files())

    def before_publishing(result: "LinkResult") -> None:
        summarize(result)
        summarize_changes(project, result.run)
        files.write(result)

    with ProgressBars() as progress:
        result = project.link(*inputs, progress=progress, then=before_publishing, **given, **options)
    if result.published:
        say(str(result.published))
    elif project.publications():
        say(f"The store is not up to date until you run: kglink publish --project {folder}")
