"""`kglink.link`, `kglink.dedupe` and `kglink.link_many`, each with or without a project."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, cast

from kglink.core.errors import SettingsError
from kglink.linker import link as once
from kglink.linker.result import LinkResult
from kglink.project.project import Project

if TYPE_CHECKING:
    from kglink.linker.cluster_result import ClusterResult

Folder = str | os.PathLike[str]


def link(source: object = None, target: object = None, *, project: Folder | None = None, **options: Any) -> LinkResult:
    """Link the entities of `source` to those of `target` that are the same.

    An input is a path, a URL, a `SPARQLWrapper`, a `pyoxigraph.Store`, an `rdflib.Graph` or a data frame. The options:

    - `seeds` are known links, `labels` are pairs marked 1 or 0, and `pairs` are the only pairs to report on: each a
      file, a frame or a list.
    - `properties` and `transforms` are tables that replace the ones that kglink would find.
    - `publish` is a store to publish to, in the graph `graph=`. `progress` is a `Progress`.
    - The fields of `Settings`, which override those in the TOML file `config`. `eager=` also takes a scikit-learn
      classifier.

    With `project`, a folder, the run is kept there and obeys the decisions there, and whatever is not given is as in
    the last run. See `Project.link`.
    """
    inputs = [data for data in (source, target) if data is not None]
    if len(inputs) != 2 and (inputs or project is None):
        raise SettingsError("Give a source and a target, or only a project that remembers them.")
    if project is None:
        return once.link(source, target, **options)
    return Project(project, create=bool(inputs)).link(*inputs, **options)


def dedupe(source: object, *, project: Folder | None = None, **options: Any) -> "ClusterResult":
    """Find the entities of `source` that are the same. The options are those of `link` that bear on one input.

    Without a project, `previous` is an earlier result or its table of clusters, whose ids the new clusters inherit.
    """
    return _clusters([source], project, options)


def link_many(inputs: Sequence[object], *, project: Folder | None = None, **options: Any) -> "ClusterResult":
    """Cluster the entities that the `inputs` share. `previous` is as for `dedupe`, and the rest as for `link`.

    The source's settings apply to the first input, and the target's to all the others.
    """
    if not isinstance(inputs, list | tuple) or len(inputs) < 2:
        raise SettingsError("Give a list of two or more inputs. For the duplicates within one, call `dedupe`.")
    if project is not None and len(inputs) == 2:
        raise SettingsError("For a project, give a list of three or more inputs. For two, call `link`.")
    return _clusters(inputs, project, options)


def _clusters(inputs: Sequence[object], project: Folder | None, options: dict[str, Any]) -> "ClusterResult":
    from kglink.linker.clusters import make_clusters

    if project is None:
        return make_clusters(inputs, **options)
    return cast("ClusterResult", Project(project, create=True).link(*inputs, **options))
