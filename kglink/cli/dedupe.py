"""`kglink dedupe`"""

from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import create_model

from kglink.cli.job import Clusters, Job, Labels, Previous, count_inputs
from kglink.cli.options import with_settings
from kglink.cli.outputs import Outputs
from kglink.cli.projects import Forget, Fresh, OptionalProject
from kglink.core.settings import TWO_INPUTS_ONLY, Settings

_OUTPUT = "File for the pairs of duplicates, in any format of `kglink link`. Can be repeated."
_FLAGS: dict[str, Any] = dict.fromkeys(Settings.model_fields.keys() - TWO_INPUTS_ONLY, Any)


@with_settings(create_model("Flags", **_FLAGS))
def run(
    source: Annotated[str | None, typer.Argument(metavar="SOURCE", help="Any input of `kglink link`.")] = None,
    output: Annotated[list[Path] | None, typer.Option("--output", "-o", help=_OUTPUT)] = None,
    clusters: Clusters = None,
    previous: Previous = None,
    seeds: Annotated[
        Path | None, typer.Option(help="Known duplicates: a table of pairs, or RDF with owl:sameAs.")
    ] = None,
    labels: Labels = None,
    withheld: Annotated[
        Path | None, typer.Option(help="Table for the doubtful pairs, and those refused for their chains.")
    ] = None,
    report: Annotated[Path | None, typer.Option(help="An .html page with the scores and explanations.")] = None,
    project: OptionalProject = None,
    forget: Forget = None,
    fresh: Fresh = False,
    *,
    settings: Settings,
) -> None:
    """Find the duplicates within SOURCE. With no -o, --clusters, --publish or --project, Turtle is printed."""
    inputs = [] if source is None else [source]
    if count_inputs(inputs, project) != 1:
        raise typer.BadParameter("Give a SOURCE, or a --project of duplicates that remembers it.")
    guidance = {"seeds": seeds, "labels": labels}
    Job(inputs, guidance, settings, Outputs(output or [], clusters, withheld, report), previous).run(
        project, forget, fresh
    )
