"""`kglink.link`, `kglink.dedupe` and `kglink.link_many`, each with or without a project."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from kglink.errors import SettingsError
from kglink.pipeline import link as once
from kglink.pipeline.result import LinkResult
from kglink.project.project import Project

if TYPE_CHECKING:
    from kglink.pipeline.cluster_result import ClusterResult

Folder = str | os.PathLike[str]


def link(source: object = None, target: object = None, *, project: Folder | None = None, **options: Any) -> LinkResult:
    """Link the entities of `source` to those of `target` that are the same.

    `kglink.pipeline.link.link` describes the inputs and the options. With `project`, a folder, the run is kept there
    and obeys the decisions there, and whatever is not given is as in the last run. See `Project.link`.
    """
    inputs = [data for data in (source, target) if data is not None]
    if len(inputs) != 2 and (inputs or project is None):
        raise SettingsError("Give a source and a target, or only a project that remembers them.")
    if project is None:
        return once.link(source, target, **options)
    return Project(project, create=bool(inputs)).link(*inputs, **options)


def dedupe(source: object, *, project: Folder | None = None, **options: Any) -> "ClusterResult":
    """Find the entities of `source` that are the same. See `kglink.pipeline.clusters.dedupe`, and `link`."""
    from kglink.pipeline import clusters

    if project is None:
        return clusters.dedupe(source, **options)
    return cast("ClusterResult", Project(project, create=True).link(source, **options))


def link_many(inputs: Sequence[object], *, project: Folder | None = None, **options: Any) -> "ClusterResult":
    """Cluster the entities that the `inputs` share. See `kglink.pipeline.clusters.link_many`, and `link`."""
    from kglink.pipeline import clusters

    if project is None:
        return clusters.link_many(inputs, **options)
    if not isinstance(inputs, list | tuple) or len(inputs) < 3:
        raise SettingsError("For a project, give a list of three or more inputs. For two, call `link`.")
    return cast("ClusterResult", Project(project, create=True).link(*inputs, **options))
