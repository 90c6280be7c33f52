"""`kglink schema`"""

from pathlib import Path
from typing import Annotated

import typer

from kglink.cli.display import ProgressBars, say
from kglink.cli.options import Source, Target, with_settings
from kglink.cli.outputs import refuse_overwriting
from kglink.core.settings import InputSettings, Settings

Weights = Annotated[Path | None, typer.Option(help="Column networks from `kglink train-columns`.")]


@with_settings(InputSettings)
def run(
    source: Source,
    target: Target,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="File for the properties: .tsv, .csv, .parquet, .ttl or .nt.")
    ] = None,
    classes: Annotated[Path | None, typer.Option(help="File for the classes, in the same formats.")] = None,
    plot: Annotated[Path | None, typer.Option(help="Draw the columns' embeddings: .svg, .png or .pdf.")] = None,
    links: Annotated[Path | None, typer.Option(help="Entities known to be the same: a table or RDF.")] = None,
    weights: Weights = None,
    *,
    settings: Settings,
) -> None:
    """Find the columns, properties and classes of SOURCE and TARGET that correspond.

    With no -o, the properties go to standard output. Edit the table, and pass it to `kglink link --properties`.
    """
    from kglink.cli.tables import deliver
    from kglink.io.write import check_destination
    from kglink.jobs.schema import check_plot, find_schema

    files = [file for file in (output, classes, plot) if file]
    refuse_overwriting(files, [source, target, links, weights, settings.context, settings.credentials])
    for file in filter(None, (output, classes)):
        check_destination(file)
    if plot:
        check_plot(plot)

    with ProgressBars() as progress:
        result = find_schema(source, target, links, weights, settings, progress)
    matches = len(result.matches)
    say(f"Pairs of properties that match: {matches:,}. Doubtful ones, below 0.5: {len(result.properties) - matches:,}.")
    if not output:
        deliver(result.table, None)
    for path, write in ((output, result.write), (classes, result.write_classes), (plot, result.plot)):
        if path:
            write(path)
            say(f"Wrote {path}.")
