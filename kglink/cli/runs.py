"""`kglink runs`"""

import polars as pl

from kglink.cli.projects import ProjectFolder, Table
from kglink.cli.tables import check_table, deliver

_COLUMNS = ["run", "finished", "links", "published", "reused", "inputs"]


def run(project: ProjectFolder, output: Table = None) -> None:
    """List the runs, with the number of links that each finished with and when it was last published."""
    from kglink.project import Project

    opened = Project(project)
    check_table(output, opened.files())
    published = {entry["run"]: entry["at"] for entry in opened.publications()}
    rows = [
        (one.number, one.finished, one.links, published.get(one.number), one.is_reused, [i.name for i in one.inputs])
        for one in opened.runs()
    ]
    deliver(pl.DataFrame(rows, _COLUMNS, orient="row", infer_schema_length=None), output)
