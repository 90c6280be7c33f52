"""`kglink diff`"""

from typing import Annotated

import typer

from kglink.cli.display import count_changes, say
from kglink.cli.projects import ProjectFolder, RunNumber, Table
from kglink.cli.tables import check_table, deliver


def run(
    project: ProjectFolder,
    number: RunNumber = None,
    since: Annotated[int | None, typer.Option(help="The run to compare with. Default: the one before.")] = None,
    output: Table = None,
) -> None:
    """List the links that were added, removed or changed since the run before, each with its cause."""
    from kglink.project import Project

    opened = Project(project)
    check_table(output, opened.files())
    changes = opened.diff(number, since=since)
    deliver(changes, output)
    say(f"Links: {count_changes(changes)}.")
    if proposed := changes.filter(changes["replacement"] != changes["target"]).height:
        say(f"Replacements proposed for deprecated targets: {proposed:,}. `kglink queue` lists them first.")
