"""`kglink train-columns`"""

from pathlib import Path
from typing import Annotated

import typer

from kglink.cli.display import ProgressBars, say
from kglink.cli.union import Tables


def run(
    tables: Tables,
    output: Annotated[Path, typer.Option("--output", "-o", help="File for the weights: .npz.")],
    steps: Annotated[int, typer.Option(min=1, help="Batches of columns to train on.")] = 500,
) -> None:
    """Adapt the column networks to your own TABLES, with no labels. Pass the result as --weights."""
    from kglink.jobs.union import train_columns

    with ProgressBars() as progress:
        train_columns(tables, output, steps=steps, progress=progress)
    say(f"Wrote {output}.")
