"""`kglink link`"""

import sys
from pathlib import Path
from typing import Annotated

import typer

from kglink.cli.display import ProgressBars, say, summarize
from kglink.cli.options import Source, Target, with_settings
from kglink.cli.outputs import refuse_overwriting
from kglink.settings import Settings


@with_settings(Settings)
def run(
    source: Source,
    target: Target,
    output: Annotated[
        list[Path] | None,
        typer.Option("--output", "-o", help="File for the links: .ttl, .nt, .tsv, .csv or .parquet. Can be repeated."),
    ] = None,
    seeds: Annotated[Path | None, typer.Option(help="Known links: a table, or RDF with owl:sameAs.")] = None,
    labels: Annotated[Path | None, typer.Option(help="Table of pairs, each marked 1 (same) or 0 (different).")] = None,
    pairs: Annotated[Path | None, typer.Option(help="Score these pairs, and link no others.")] = None,
    properties: Annotated[Path | None, typer.Option(help="The properties to compare, as from `kglink schema`.")] = None,
    transforms: Annotated[Path | None, typer.Option(help="Equal spellings, as from `kglink transforms`.")] = None,
    withheld: Annotated[Path | None, typer.Option(help="Table for the ties and doubtful pairs left unlinked.")] = None,
    *,
    settings: Settings,
) -> None:
    """Link the entities that SOURCE and TARGET share. With no -o and no --publish, Turtle goes to standard output."""
    from kglink.pipeline.link import find_links, read_guidance
    from kglink.write import check_destination, dump_turtle

    outputs, given = output or [], (seeds, labels, pairs, properties, transforms)
    files = [*outputs, withheld] if withheld else outputs
    refuse_overwriting(files, [source, target, *given, *settings.files])
    for file in files:
        check_destination(file, table_only=file == withheld)  # RDF would assert the doubtful pairs
    if settings.publish:
        from kglink.pipeline.publish import check_store, publish

        check_store(settings.publish, settings)

    with ProgressBars() as progress:
        result = find_links(source, target, read_guidance(*given), settings, progress)
        progress.step("Writing")
        result.write(*outputs)
        if withheld:
            result.write_withheld(withheld)
    if not outputs and not settings.publish:
        dump_turtle(result.links, sys.stdout.buffer)
        sys.stdout.flush()
    summarize(result)
    for file in files:
        say(f"Wrote {file}.")
    if settings.publish:
        with ProgressBars() as progress:
            outcome = publish(result, settings.publish, settings, progress)
        say(str(outcome))
