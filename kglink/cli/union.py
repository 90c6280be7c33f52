"""`kglink union`"""

from pathlib import Path
from typing import Annotated

import typer

from kglink.cli.display import ProgressBars
from kglink.cli.schema import Weights

Tables = Annotated[list[str], typer.Argument(metavar="TABLES...", help="Tables, folders of them, or globs.")]


def run(
    query: Annotated[str, typer.Argument(metavar="QUERY", help="The table to find more rows for.")],
    tables: Tables,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="File for the ranking: .tsv, .csv or .parquet.")
    ] = None,
    top: Annotated[int | None, typer.Option(min=1, help="List only this many tables.")] = None,
    weights: Weights = None,
) -> None:
    """Rank the TABLES whose rows could be stacked under those of QUERY, by their values alone."""
    from kglink.cli.tables import check_table, deliver
    from kglink.jobs.union import find_unions

    check_table(output, [query, *tables, weights])
    with ProgressBars() as progress:
        ranked = find_unions(query, tables, weights=weights, progress=progress)
    if output:
        check_table(output, ranked["table"])  # one of a folder's tables
    deliver(ranked[:top], output)
