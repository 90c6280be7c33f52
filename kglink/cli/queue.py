"""`kglink queue`"""

from typing import Annotated

import typer

from kglink.cli.projects import ProjectFolder, Table
from kglink.cli.tables import check_table, deliver


def run(
    project: ProjectFolder,
    limit: Annotated[int, typer.Option(min=1, help="How many pairs to list.")] = 50,
    offset: Annotated[int, typer.Option(min=0, help="How many to skip first.")] = 0,
    output: Table = None,
) -> None:
    """List the pairs to review, the likeliest errors first."""
    from kglink.project import Project
    from kglink.project.deciding import to_fill_in

    opened = Project(project)
    check_table(output, opened.files())
    deliver(to_fill_in(opened.queue(limit, offset)), output)
