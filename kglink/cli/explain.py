"""`kglink explain`"""

import json
from typing import Annotated, Literal

import typer

from kglink.cli.projects import ProjectFolder
from kglink.core.errors import SettingsError

ROUNDS = 8  # more than in Python, since loading the project takes longer anyway


def run(
    entity: Annotated[str, typer.Argument(metavar="SOURCE_ID", help="An IRI, or the id of a row.")],
    project: ProjectFolder,
    target: Annotated[str | None, typer.Argument(metavar="[TARGET_ID]", help="The same for the target.")] = None,
    side: Annotated[
        Literal["source", "target"], typer.Option(help="Which input a lone id is from, where both have it.")
    ] = "source",
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with all the evidence.")] = False,
    search: Annotated[Literal["greedy", "binary"], typer.Option(help="How to look for the smallest edit.")] = "greedy",
    rounds: Annotated[int, typer.Option(min=1, help="Of scoring. More can find a smaller edit.")] = ROUNDS,
) -> None:
    """Say why two entities are linked or not, and the smallest edit that would turn the decision.

    With one id, explain that entity's link, or why it has none.
    """
    from rich.console import Console

    from kglink.explain import explain
    from kglink.explain.terminal import show
    from kglink.project import Project
    from kglink.project.typed import unbracketed

    if side == "target" and target is not None:
        raise SettingsError("--side is for a lone id. Of two ids, give the source's first.")
    opened = Project(project)
    if target is not None:  # before the matcher, which is slow to load
        entity, target = opened.pair(entity, target)
    matcher, now = opened.matcher(), opened.view()
    if target is None and entity not in matcher:
        entity = unbracketed(entity)
    source, target = (None, entity) if side == "target" else (entity, target)
    explanation = explain(matcher, source, target, now.binding.decided, links=now.links, search=search, rounds=rounds)
    if as_json:
        typer.echo(json.dumps(explanation.to_json(), indent=2))
    else:
        show(explanation, Console())
