"""Find the entities that two knowledge graphs share, and link them with owl:sameAs."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that `kglink --help` does not wait for the numeric libraries.
_HOMES = {
    "link": "kglink.project.link",
    "write_report": "kglink.project.report",
    "Project": "kglink.project",
    "dedupe": "kglink.project.link",
    "link_many": "kglink.project.link",
    "publish_links": "kglink.pipeline.publish",
    "match_schemas": "kglink.pipeline.schema",
    "find_transformations": "kglink.pipeline.transforms",
    "find_unions": "kglink.pipeline.union",
    "train_columns": "kglink.pipeline.union",
    "embed_entities": "kglink.pipeline.vectors",
    "explain_link": "kglink.explain",
    "explain_pair": "kglink.explain",
    "student_gains": "kglink.explain.teaching",
    "read_graph": "kglink.read",
    "Matcher": "kglink.matcher",
    "LinkResult": "kglink.pipeline.result",
    "Settings": "kglink.settings",
    "ReadOptions": "kglink.settings",
    "KglinkError": "kglink.errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kglink' has no attribute '{name}'")
    return getattr(import_module(_HOMES[name]), name)
