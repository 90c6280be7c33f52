"""`kglink undo`"""

from typing import Annotated

import typer

from kglink.cli.display import say, say_effect
from kglink.cli.projects import ProjectFolder, Who


def run(
    project: ProjectFolder,
    decision: Annotated[int | None, typer.Argument(help="An id from `kglink decisions`. Default: your latest.")] = None,
    who: Who = None,
) -> None:
    """Undo a decision. It stays in the history, and any earlier decision on the same pair stands again."""
    from kglink.project import Project

    opened = Project(project)
    before = opened.links()
    undone = opened.undo(decision, who)
    say(f"Undid decision {undone}.")
    say_effect(before, opened.links())
