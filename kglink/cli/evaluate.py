"""`kglink evaluate`"""

from pathlib import Path
from typing import Annotated

import typer


def run(
    links: Annotated[Path, typer.Argument(metavar="LINKS", help="The links to score: a table or RDF.")],
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="All the right links: a table or RDF.")],
) -> None:
    """Print the precision, recall and F1 of LINKS against GOLD."""
    from kglink.evaluate import evaluate

    scores = evaluate(links, gold)
    for name in ("links", "gold", "correct"):
        typer.echo(f"{name:<10} {getattr(scores, name)}")
    for name in ("precision", "recall", "f1"):
        typer.echo(f"{name:<10} {getattr(scores, name):.4f}")
