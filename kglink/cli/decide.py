"""`kglink decide`"""

from typing import Annotated, Literal

import typer

from kglink.cli.display import say, say_effect
from kglink.cli.projects import ProjectFolder, Who


def run(
    source: Annotated[str, typer.Argument(metavar="SOURCE_ID", help="An IRI, or the id of a row.")],
    target: Annotated[str, typer.Argument(metavar="TARGET_ID", help="The same for the target.")],
    verdict: Annotated[Literal["same", "different", "unsure"], typer.Argument(metavar="same|different|unsure")],
    project: ProjectFolder,
    who: Who = None,
) -> None:
    """Record whether two entities are the same. That binds the project's links at once, and every later run."""
    from kglink.project import Project

    opened = Project(project)
    before = opened.links()
    made = opened.decide(source, target, verdict, who)
    say(f"Decision {made.id}: {made.source} and {made.target}: {made.verdict}.")
    say_effect(before, opened.links())
