"""`kglink evaluate`"""

from pathlib import Path
from typing import Annotated

import typer

_PARTIAL = "GOLD covers only some entities. Leave out the links on which it has no say."


def run(
    links: Annotated[Path, typer.Argument(metavar="LINKS", help="The links to score: a table or RDF.")],
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="All the right links: a table or RDF.")],
    partial: Annotated[bool, typer.Option("--partial", help=_PARTIAL)] = False,
) -> None:
    """Print the precision, recall and F1 of LINKS against GOLD."""
    from kglink.evaluate import evaluate

    scores = evaluate(links, gold, partial=partial)
    for name in ("links", *["unjudged"] * partial, "gold", "correct"):
        typer.echo(f"{name:<10} {getattr(scores, name)}")
    for name in ("precision", "recall", "f1"):
        typer.echo(f"{name:<10} {getattr(scores, name):.4f}")
