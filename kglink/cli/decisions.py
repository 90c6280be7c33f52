"""`kglink decisions`"""

from pathlib import Path
from typing import Annotated

import typer

from kglink.cli.display import ProgressBars, say
from kglink.cli.outputs import refuse_overwriting
from kglink.cli.projects import ProjectFolder
from kglink.cli.tables import check_table, deliver

_OUTPUT = "A .tsv, .csv, .parquet or .sssom.tsv file. Default: print."


def run(
    project: ProjectFolder,
    history: Annotated[bool, typer.Option("--history", help="Also those that were undone or replaced.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help=_OUTPUT)] = None,
) -> None:
    """List the decisions that stand. SSSOM has no term for 'unsure', so it gets only the others."""
    from kglink.io.write.sssom import is_sssom
    from kglink.project import Project

    opened = Project(project)
    if not output or not is_sssom(output):
        check_table(output, opened.files())
        deliver(opened.decisions(history=history), output)
        return
    if history:
        raise typer.BadParameter("SSSOM holds only the decisions that stand. Write the history to a plain table.")
    refuse_overwriting([output], opened.files())
    with ProgressBars() as progress:
        opened.export_decisions(output, progress)
    say(f"Wrote {output}.")
