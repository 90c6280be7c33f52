"""`kglink dedupe`"""

from pathlib import Path
from typing import Annotated, Any

import typer
from pydantic import create_model

from kglink.cli.clusters import ClusterFiles, Clusters, Previous, run_clusters
from kglink.cli.options import Source, with_settings
from kglink.settings import TWO_INPUTS_ONLY, Settings

_OUTPUT = "File for the pairs of duplicates, in any format of `kglink link`. Can be repeated."
_FLAGS: dict[str, Any] = dict.fromkeys(Settings.model_fields.keys() - TWO_INPUTS_ONLY, Any)


@with_settings(create_model("Flags", **_FLAGS))
def run(
    source: Source,
    output: Annotated[list[Path] | None, typer.Option("--output", "-o", help=_OUTPUT)] = None,
    clusters: Clusters = None,
    previous: Previous = None,
    seeds: Annotated[
        Path | None, typer.Option(help="Known duplicates: a table of pairs, or RDF with owl:sameAs.")
    ] = None,
    labels: Annotated[Path | None, typer.Option(help="Table of pairs, each marked 1 (same) or 0 (different).")] = None,
    withheld: Annotated[
        Path | None, typer.Option(help="Table for the doubtful pairs, and those refused for their chains.")
    ] = None,
    *,
    settings: Settings,
) -> None:
    """Find the duplicates within SOURCE. With no -o, --clusters or --publish, Turtle is printed."""
    run_clusters(
        [source], ClusterFiles(output or [], clusters, withheld), settings, previous, seeds=seeds, labels=labels
    )
