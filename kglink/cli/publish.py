"""`kglink publish`"""

from pathlib import Path
from typing import Annotated

import typer

from kglink.cli.display import ProgressBars, say
from kglink.cli.options import with_settings
from kglink.cli.projects import OptionalProject, RunNumber
from kglink.core.settings import PublishSettings, RdfSettings, Settings

_PLACES = "A table or RDF file of links, then a SPARQL Update URL or the folder of an Oxigraph store."


@with_settings(PublishSettings, RdfSettings)
def run(
    places: Annotated[list[str] | None, typer.Argument(metavar="LINKS STORE", help=_PLACES)] = None,
    project: OptionalProject = None,
    number: RunNumber = None,
    *,
    settings: Settings,
) -> None:
    """Make LINKS the ones that kglink has in a named graph of STORE. Only the difference is sent.

    With --project, give no LINKS. The STORE and the graph are then those of last time, unless you give others.
    """
    from kglink.io.publish.publishing import check_store, publish

    places = places or []
    if len(places) > 1 if project else len(places) != 2 or number is not None:
        raise typer.BadParameter("Give either LINKS STORE, or --project DIR [--run N] [STORE].")
    with ProgressBars() as progress:
        if project:
            from kglink.project import Project
            from kglink.project.recipe import given_in

            outcome = Project(project).publish(*places, run=number, progress=progress, **given_in(settings))
        else:
            check_store(places[1], settings)
            outcome = publish(Path(places[0]), places[1], settings, progress)
    say(str(outcome))
