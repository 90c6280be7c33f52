"""`kglink link`"""

from pathlib import Path
from typing import Annotated

import typer

from kglink.cli.job import Clusters, Job, Labels, Previous, count_inputs
from kglink.cli.options import with_settings
from kglink.cli.outputs import Outputs
from kglink.cli.projects import Forget, Fresh, OptionalProject
from kglink.core.settings import Settings

_INPUTS = "RDF files, tables, SPARQL endpoints, URLs of dumps or folders of Oxigraph stores."
_OUTPUT = "File for the links: .ttl, .nt, .tsv, .csv, .parquet, .sssom.tsv or .align.rdf. Can be repeated."


@with_settings(Settings)
def run(
    inputs: Annotated[list[str] | None, typer.Argument(metavar="SOURCE TARGET [MORE]...", help=_INPUTS)] = None,
    output: Annotated[list[Path] | None, typer.Option("--output", "-o", help=_OUTPUT)] = None,
    seeds: Annotated[Path | None, typer.Option(help="Known links: a table, or RDF with owl:sameAs.")] = None,
    labels: Labels = None,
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
    is_pair = count_inputs(inputs, project) == 2
    if is_pair and (clusters or previous):
        raise typer.BadParameter("--clusters and --previous are for three or more inputs.")
    guidance = {"seeds": seeds, "labels": labels, "pairs": pairs, "properties": properties, "transforms": transforms}
    outputs = Outputs(output or [], clusters, withheld, report)
    Job(inputs, guidance, settings, outputs, previous).run(project, forget, fresh)
