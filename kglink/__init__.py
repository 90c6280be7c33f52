"""Find the entities that two knowledge graphs share, and link them with owl:sameAs."""

import os
from importlib import import_module
from typing import Any

# The idle threads of torch and FAISS would spin, which stalls every other job on a shared machine.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")

# Loaded on first use, so that `kglink --help` does not wait for the numeric libraries.
_HOMES = {
    "link": "kglink.api",
    "write_report": "kglink.project.report",
    "Project": "kglink.project",
    "dedupe": "kglink.api",
    "link_many": "kglink.api",
    "build_index": "kglink.jobs.index",
    "publish_links": "kglink.io.publish.publishing",
    "match_schemas": "kglink.jobs.schema",
    "find_transformations": "kglink.jobs.transforms",
    "find_unions": "kglink.jobs.union",
    "train_columns": "kglink.jobs.union",
    "embed_entities": "kglink.jobs.vectors",
    "explain_link": "kglink.explain",
    "explain_pair": "kglink.explain",
    "student_gains": "kglink.explain.teaching",
    "read_graph": "kglink.io.read",
    "Matcher": "kglink.linker.matcher",
    "LinkResult": "kglink.linker.result",
    "Settings": "kglink.core.settings",
    "ReadOptions": "kglink.core.settings",
    "KglinkError": "kglink.core.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kglink' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
