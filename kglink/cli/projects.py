"""Options that the commands on projects share."""

from pathlib import Path
from typing import Annotated

import typer

_PROJECT = typer.Option("--project", metavar="DIR", help="The folder that keeps the settings, runs and decisions.")
ProjectFolder = Annotated[Path, _PROJECT]
OptionalProject = Annotated[Path | None, _PROJECT]
RunNumber = Annotated[int | None, typer.Option("--run", help="A number from `kglink runs`. Default: the latest.")]
Forget = Annotated[list[str] | None, typer.Option(help="A setting for the project to drop. Can be repeated.")]
Fresh = Annotated[bool, typer.Option("--fresh", help="Match from the start, reusing nothing of the last run.")]
Who = Annotated[str | None, typer.Option(help="The name to record. Default: your login name.")]
Table = Annotated[Path | None, typer.Option("--output", "-o", help="A .tsv, .csv or .parquet file. Default: print.")]
