"""`kglink link`"""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from kglink.cli.clusters import ClusterFiles, Clusters, Previous
from kglink.cli.display import ProgressBars, say, summarize
from kglink.cli.in_project import in_project, make_clusters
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
    inputs: Annotated[list[str] | None, typer.Argument(metavar="SOURCE TARGET [MORE]...", help=_INPUTS)] = None,
    output: Annotated[list[Path] | None, typer.Option("--output", "-o", help=_OUTPUT)] = None,
    seeds: Annotated[Path | None, typer.Option(help="Known links: a table, or RDF with owl:sameAs.")] = None,
    labels: Annotated[Path | None, typer.Option(help="Table of pairs, each marked 1 (same) or 0 (different).")] = None,
    pairs: Annotated[Path | None, typer.Option(help="Score these pairs, and link no others.")] = None,
    properties: Annotated[Path | None, typer.Option(help="The properties to compare, as from `kglink schema`.")] = None,
    transforms: Annotated[Path | None, typer.Option(help="Equal spellings, as from `kglink transforms`.")] = None,
    withheld: Annotated[Path | None, typer.Option(help="Table for the ties and doubtful pairs left unlinked.")] = None,
    report: Annotated[Path | None, typer.Option(help="An .html page with the scores and explanations.")] = None,
    clusters: Clusters = None,
    previous: Previous = None,
    project: OptionalProject = None,
    forget: Forget = None,
    fresh: Fresh = False,
    *,
    settings: Settings,
) -> None:
    """Link the entities that SOURCE and TARGET share. Three or more inputs give clusters.

    With no -o, --clusters, --publish or --project, Turtle is printed.
    """
    inputs = inputs or []
    if len(inputs) == 1 or not (inputs or project):
        raise typer.BadParameter("Give a SOURCE and a TARGET, or only a --project that remembers them.")
    guidance = {"seeds": seeds, "labels": labels, "pairs": pairs, "properties": properties, "transforms": transforms}
    kept = in_project(project, forget, fresh)
    if (len(inputs) if inputs else kept and kept.inputs()) != 2:
        if report:
            raise typer.BadParameter("--report is for two inputs.")
        cluster_files = ClusterFiles(output or [], clusters, withheld)
        return make_clusters(inputs, cluster_files, settings, previous, kept, guidance)
    if clusters or previous:
        raise typer.BadParameter("--clusters and --previous are for three or more inputs.")
    files = _Files(output or [], withheld, report)
    files.check([*inputs, *guidance.values(), *settings.files])
    if kept:
        kept.run(inputs, files.all, files.deliver, settings, guidance)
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

    def deliver(self, result: "LinkResult", progress: Progress, decisions: "pl.DataFrame | None" = None) -> None:
        summarize(result)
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
    with ProgressBars() as progress:
        files.deliver(result, progress)
        if settings.publish:
            say(str(publish(result, settings.publish, settings, progress)))
