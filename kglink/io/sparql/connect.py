"""From what a user names as a store to a `Store`."""

import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, nullcontext, suppress
from typing import Any

import httpx
import pyoxigraph as ox

from kglink.core.errors import OutputError
from kglink.core.settings import PublishSettings, ServerSettings
from kglink.io.sparql.credentials import Credentials, Role, find_credentials, origin
from kglink.io.sparql.endpoint import Endpoint
from kglink.io.sparql.faults import Refused
from kglink.io.sparql.http import Connection, parse_url
from kglink.io.sparql.kinds import as_path, is_store_folder, is_unfinished_store, is_url, is_wrapper
from kglink.io.sparql.store import EmbeddedStore, Store

GRAPH_PARAMETER = "default-graph-uri"
_RDF4J_QUERIES = r"/repositories/[^/]+/?$"  # also GraphDB's
_QUERY_PATHS = {"/update": "/query", "/statements": ""}  # Oxigraph, Fuseki and Stardog; RDF4J and GraphDB


def named_graphs(data: Any) -> list[str]:
    """The graphs that an endpoint's URL or a `SPARQLWrapper` asks for."""
    if is_wrapper(data):
        return [*named_graphs(data.endpoint), *data.parameters.get(GRAPH_PARAMETER, [])]
    return list(parse_url(data).params.get_list(GRAPH_PARAMETER)) if is_url(data) else []


@contextmanager
def connect(data: Any, role: Role, settings: ServerSettings) -> Iterator[Store]:
    """Open a URL, a `SPARQLWrapper`, a `pyoxigraph.Store` or a store's folder. Only `PublishSettings` can write."""
    publishing = settings if isinstance(settings, PublishSettings) else None
    with ExitStack() as stack:
        if is_url(data) or is_wrapper(data):
            yield _endpoint(data, role, settings, publishing, stack)
        elif isinstance(data, ox.Store):
            yield EmbeddedStore(data)
        else:
            yield stack.enter_context(closing(_embedded(data, writable=bool(publishing and not publishing.dry_run))))


def _endpoint(
    data: Any, role: Role, settings: ServerSettings, publishing: PublishSettings | None, stack: ExitStack
) -> Endpoint:
    headers, parameters, login = {}, {}, None
    if is_wrapper(data):
        query_url = parse_url(data.endpoint)
        url = parse_url(data.updateEndpoint) if publishing else query_url
        headers = dict(data.customHttpHeaders)
        if not data.agent.startswith("sparqlwrapper"):
            headers["User-Agent"] = data.agent
        parameters = {name: value for name, value in data.parameters.items() if name != GRAPH_PARAMETER}
        if data.user:
            login = Credentials(user=data.user, password=data.passwd or "", auth=data.http_auth.lower())
        if data.timeout:
            settings = settings.model_copy(update={"timeout": data.timeout})
    else:
        url = parse_url(data)
        query_url = _query_url(url) if publishing else url
    login = login or find_credentials(url, role, settings.credentials)

    def connection(to: httpx.URL) -> Connection:
        if GRAPH_PARAMETER in to.params:  # it would override the graphs that queries name
            to = to.copy_remove_param(GRAPH_PARAMETER)
        if re.search(_RDF4J_QUERIES, to.path) and "infer" not in {*to.params, *parameters}:
            to = to.copy_add_param("infer", "false")  # or kglink's links would come back as the data that they imply
        # The login is for the server that it was given for, and for no other.
        same = origin(to) == origin(url) and bool(login.user or login.token or headers)
        credentials = login if same else find_credentials(to, None, settings.credentials)
        return stack.enter_context(closing(Connection(to, role, settings, credentials, headers if same else None)))

    if publishing and publishing.query_url:
        query_url = parse_url(publishing.query_url)
    uploads = connection(parse_url(publishing.graph_store_url)) if publishing and publishing.graph_store_url else None
    return Endpoint(connection(query_url), connection(url), uploads, parameters)


def _query_url(update_url: httpx.URL) -> httpx.URL:
    for ending, replacement in _QUERY_PATHS.items():
        if update_url.path.endswith(ending):
            return update_url.copy_with(path=update_url.path.removesuffix(ending) + replacement)
    return update_url


def _embedded(data: object, writable: bool) -> EmbeddedStore:
    if not isinstance(data, str | os.PathLike):
        raise OutputError(f"A {type(data).__name__} is not a store. Give a URL, a folder or a pyoxigraph.Store.")
    folder = as_path(data)
    is_free = is_unfinished_store(folder) or (folder.parent.is_dir() and not folder.exists())
    if is_store_folder(folder):
        with suppress(Refused) if is_free and not writable else nullcontext():
            return EmbeddedStore.at(folder, writable=writable)
    if not is_free:
        shown = str(folder).rpartition("@")[2].partition("?")[0]  # it may be a URL without its scheme
        raise OutputError(
            f"{shown} is not a store. Give a SPARQL Update URL with its http:// or https://, "
            "the folder of an Oxigraph store, or a new folder inside one that exists."
        )
    return EmbeddedStore.at(folder, writable=True) if writable else EmbeddedStore(ox.Store(), str(folder))
