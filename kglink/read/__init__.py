"""Reading: any input becomes a `Graph`."""

from kglink.engine import running
from kglink.errors import InputError
from kglink.model.graph import Graph
from kglink.progress import LOGGED, Progress
from kglink.read.local import read_local
from kglink.read.pairs import read_pairs
from kglink.settings import ReadOptions
from kglink.sparql.kinds import is_store, is_url

__all__ = ["read_graph", "read_pairs"]


def read_graph(data: object, options: ReadOptions = ReadOptions(), progress: Progress = LOGGED) -> Graph:
    """Read a file, a URL, a `SPARQLWrapper`, an Oxigraph store or its folder, an `rdflib.Graph` or a data frame."""
    with running(options):
        return _read(data, options, progress)


def _read(data: object, options: ReadOptions, progress: Progress) -> Graph:
    if not is_store(data) and not options.graphs and not options.where:
        return read_local(data, options, progress)

    # Loaded only now: files need no HTTP client.
    from kglink.read.remote.dumps import is_dump, read_dump
    from kglink.read.remote.pattern import focus_on_pattern
    from kglink.read.remote.stores import read_store

    downloads = is_url(data) and is_dump(str(data), options)
    if is_store(data) and not downloads:
        return read_store(data, options, progress)
    if options.graphs:
        raise InputError(
            f"--{options.side}-graph is for endpoints and stores. Load the file into one, or leave it out."
        )
    graph = read_dump(str(data), options, progress) if downloads else read_local(data, options, progress)
    return focus_on_pattern(graph, options) if options.where else graph
