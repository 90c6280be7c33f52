"""Where and how work runs: in parts, on this machine's threads or on a Dask cluster."""

from kglink.core.execution.choice import running
from kglink.core.execution.parts import CHUNK, both, each, in_chunks, own_threads
from kglink.core.execution.place import CORES, current

__all__ = ["CHUNK", "CORES", "both", "current", "each", "in_chunks", "own_threads", "running"]
