"""Where and how work runs: in parts, within a budget of memory, on this machine's threads or on a Dask cluster."""

from kglink.core.execution.choice import running
from kglink.core.execution.parts import (
    BATCH,
    CHUNK,
    both,
    each,
    has_room,
    in_batches,
    in_chunks,
    in_rows,
    in_runs,
    own_threads,
    slices,
)
from kglink.core.execution.place import CORES, current

__all__ = [
    "BATCH",
    "CHUNK",
    "CORES",
    "both",
    "current",
    "each",
    "has_room",
    "in_batches",
    "in_chunks",
    "in_rows",
    "in_runs",
    "own_threads",
    "running",
    "slices",
]
