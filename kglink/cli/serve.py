"""`kglink serve`"""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from kglink.cli.display import say
from kglink.cli.projects import OptionalProject
from kglink.service.options import MEGABYTE, OPENREFINE, TOKEN_VARIABLE, Options

if TYPE_CHECKING:
    from kglink.service.context import Service

_HOST = f"The address to listen on. Any but the loopback needs a token in the variable {TOKEN_VARIABLE}."
_ALLOW = "A URL, file or folder that jobs may read, with all that is under it. Can be repeated."
_INDEX = "In place of a project: only answer OpenRefine, from this folder of `kglink index`."
_ORIGIN = "Let this site's pages call /reconcile. Can be repeated."
_PUBLISH = "SPARQL Update URL or store folder. Default: the project's last, or else a store inside the project."


def run(
    project: OptionalProject = None,
    index: Annotated[Path | None, typer.Option(metavar="FOLDER", help=_INDEX)] = None,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help=_HOST)] = Options.host,
    public_url: Annotated[str | None, typer.Option(help="The URL that users open, if it has a host name.")] = None,
    openrefine: Annotated[bool, typer.Option("--openrefine", help="Let OpenRefine on port 3333 reconcile.")] = False,
    allow_origin: Annotated[list[str] | None, typer.Option(metavar="ORIGIN", help=_ORIGIN)] = None,
    allow: Annotated[list[str] | None, typer.Option(metavar="PLACE", help=_ALLOW)] = None,
    credentials: Annotated[Path | None, typer.Option(help="TOML file of logins, by server URL.")] = None,
    publish: Annotated[str | None, typer.Option(metavar="STORE", help=_PUBLISH)] = None,
    graph: Annotated[str | None, typer.Option(metavar="IRI", help="The named graph for the links.")] = None,
    query_url: Annotated[str | None, typer.Option(help="The store's query URL, if it cannot be derived.")] = None,
    max_upload: Annotated[int, typer.Option(min=1, help="The largest upload, in MB.")] = Options.max_upload // MEGABYTE,
) -> None:
    """Link, review and publish in a browser or over HTTP. A new or empty folder becomes a project."""
    if (project is None) == (index is None):
        raise typer.BadParameter("Give either --project DIR or --index FOLDER.")
    if index and (allow or credentials or publish or graph or query_url):
        raise typer.BadParameter("With --index nothing is linked or published. Those options need --project.")
    publishing = {"publish": publish, "graph": graph, "query_url": query_url}
    options = Options(
        host=host,
        token=os.environ.get(TOKEN_VARIABLE) or None,
        public_url=public_url,
        origins=(*(allow_origin or ()), *(OPENREFINE if openrefine else ())),
        allowed=tuple(allow or ()),
        credentials=credentials,
        publishing={name: value for name, value in publishing.items() if value},
        max_upload=max_upload * MEGABYTE,
    )
    from kglink.service.server import serve, serve_index

    if project:
        serve(project, options, port, _announce)
    elif index:
        serve_index(index, options, port, lambda url: say(f"Reconciliation service: {url}{options.reconcile_path}"))


def _announce(url: str, service: "Service") -> None:
    say(f"Open {url}/ in a browser. Ctrl-C stops the service.")
    if service.options.origins:
        say(f"Reconciliation service: {url}{service.options.reconcile_path}")
    for file in service.orders.files_outside():
        say(f"Note: to link again from the page with a file outside the project, add --allow {file}")
