"""`kglink publish`"""

from pathlib import Path
from typing import Annotated

import typer

from kglink.cli.display import ProgressBars, say
from kglink.cli.options import with_settings
from kglink.settings import PublishSettings, RdfSettings, Settings


@with_settings(PublishSettings, RdfSettings)
def run(
    links: Annotated[Path, typer.Argument(metavar="LINKS", help="The links: a table or RDF.")],
    store: Annotated[str, typer.Argument(metavar="STORE", help="A SPARQL Update URL, or an Oxigraph store's folder.")],
    *,
    settings: Settings,
) -> None:
    """Make LINKS the ones that kglink has in a named graph of STORE. Only the difference is sent."""
    from kglink.pipeline.publish import check_store, publish

    check_store(store, settings)
    with ProgressBars() as progress:
        outcome = publish(links, store, settings, progress)
    say(str(outcome))
