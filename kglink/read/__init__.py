"""Reading: any input becomes a `Graph`."""

from kglink.model.graph import Graph
from kglink.progress import SILENT, Progress
from kglink.read.local import read_local
from kglink.read.pairs import read_pairs
from kglink.settings import ReadOptions

__all__ = ["read_graph", "read_pairs"]

_DEFAULTS = ReadOptions()


def read_graph(data: object, options: ReadOptions = _DEFAULTS, progress: Progress = SILENT) -> Graph:
    """Read a file, an `rdflib.Graph` or a data frame."""
    return read_local(data, options, progress)
