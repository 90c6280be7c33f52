"""Reading: any input becomes a `Graph`."""

from kglink.core.errors import InputError
from kglink.core.execution import current, running
from kglink.core.graph import Graph
from kglink.core.settings import ReadOptions
from kglink.io.read.local import read_local
from kglink.io.read.pairs import read_pairs
from kglink.io.read.stored import read_index
from kglink.io.row_ids import with_tag
from kglink.io.sparql.kinds import is_index, is_store, is_url
from kglink.progress import LOGGED, Progress

__all__ = ["read_graph", "read_pairs"]


def read_graph(data: object, options: ReadOptions = ReadOptions(), progress: Progress = LOGGED) -> Graph:
    """Read a file, an index, a URL, a `SPARQLWrapper`, an Oxigraph store, an `rdflib.Graph` or a data frame."""
    if is_index(data):
        return read_index(data, options, progress)
    with running(options, progress):
        return current().kept(with_tag(_read(data, options, progress), data, options.sheet))


def _read(data: object, options: ReadOptions, progress: Progress) -> Graph:
    if not is_store(data) and not options.graphs and not options.where:
        return read_local(data, options, progress)

    # Loaded only now: files need no HTTP client.
    from kglink.io.read.remote.dumps import is_dump, read_dump
    from kglink.io.read.remote.pattern import focus_on_pattern
    from kglink.io.read.remote.stores import read_store

    downloads = is_url(data) and is_dump(str(data), options)
    if is_store(data) and not downloads:
        return read_store(data, options, progress)
    if options.graphs:
        raise InputError(
            f"--{options.side}-graph is for endpoints and stores. Load the file into one, or leave it out."
        )
    graph = read_dump(str(data), options, progress) if downloads else read_local(data, options, progress)
    return focus_on_pattern(graph, options) if options.where and not graph.is_table else graph
