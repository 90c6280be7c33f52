"""Ties publishing to the preview that a person has seen."""

from kglink.io import digests
from kglink.project import Project
from kglink.project.decisions import PAIR

OUTDATED = "The links or the store have changed since the preview, so nothing was published. Look at a new preview."


def stamp(project: Project, run: int | None) -> str:
    """Changes when a preview of this run, or of the latest, may no longer hold. Confirming a link leaves it alone."""
    links = digests.of_frames(project.links(run).table.select(*PAIR, "predicate"))
    return digests.of_values(links, project.run(run).number, project.settings(), len(project.publications()))
