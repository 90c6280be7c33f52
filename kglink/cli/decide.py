"""`kglink decide`"""

from pathlib import Path
from typing import Annotated

import typer

from kglink.cli.display import say, say_effect
from kglink.cli.projects import ProjectFolder, Who

_WORDS = "Two IRIs or row ids, then same, different, unsure, close, broader, narrower or related. Or one id, then none."
_FILE = "A table with the columns source, target and decision, such as the queue's. Empty decisions are skipped."


def run(
    project: ProjectFolder,
    words: Annotated[list[str] | None, typer.Argument(metavar="SOURCE_ID [TARGET_ID] DECISION", help=_WORDS)] = None,
    file: Annotated[Path | None, typer.Option(help=_FILE)] = None,
    who: Who = None,
    overrule: Annotated[bool, typer.Option("--overrule", help="Replace other people's decisions.")] = False,
) -> None:
    """Record whether two entities are the same. That binds the project's links at once, and every later run."""
    from kglink.project import Project

    rows: object
    match words or [], file:
        case [source, target, verdict], None if verdict != "none":
            rows = [(source, target, verdict)]
        case [source, "none"], None:
            rows = [(source, None, "none")]
        case [], Path():
            rows = file
        case _:
            raise typer.BadParameter("Give SOURCE_ID TARGET_ID DECISION, or SOURCE_ID none, or --file FILE.")
    opened = Project(project)
    before = opened.links()
    first, *others = opened.decide_many(rows, who, overrule=overrule)
    say(f"Recorded {len(others) + 1:,} decisions: {first.id} to {others[-1].id}." if others else f"Decision {first}.")
    say_effect(before, opened.links())
