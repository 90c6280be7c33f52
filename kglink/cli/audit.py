"""`kglink audit`"""

from typing import Annotated

import typer

from kglink.cli.display import say
from kglink.cli.projects import ProjectFolder, Table
from kglink.cli.tables import check_table, deliver

_DRAW = "Start a new audit of this many links, such as 200."
_PRECISION = "Say which threshold gives this share of right links, such as 0.99."


def run(
    project: ProjectFolder,
    draw: Annotated[int | None, typer.Option(min=1, help=_DRAW)] = None,
    precision: Annotated[float | None, typer.Option(min=0, max=1, help=_PRECISION)] = None,
    output: Table = None,
) -> None:
    """Measure the precision of the links on a random sample. It lists the pairs to judge, and then gives the result."""
    from kglink.project import Project, ProjectError
    from kglink.project.deciding import to_fill_in

    opened = Project(project)
    check_table(output, opened.files())
    if draw:
        opened.start_audit(draw)
    if not (audits := opened.audits()):
        raise ProjectError(f"There is no audit yet. Start one: kglink audit --draw 200 --project {project}")
    if not (audit := audits[-1]).is_finished:
        deliver(to_fill_in(audit.open), output)
        say(f"{audit} Fill in the column 'decision', and give the file to `kglink decide --file`.")
        return
    typer.echo(audit)
    if precision:
        threshold = audit.threshold_for(precision)
        typer.echo(f"`kglink link --precision {precision:g}` will keep the links of probability {threshold:g} or more.")
