"""`kglink.link`, with or without a project."""

import os
from typing import Any

from kglink.errors import SettingsError
from kglink.pipeline import link as once
from kglink.pipeline.result import LinkResult
from kglink.project.project import Project


def link(
    source: object = None, target: object = None, *, project: str | os.PathLike[str] | None = None, **options: Any
) -> LinkResult:
    """Link the entities of `source` to those of `target` that are the same.

    `kglink.pipeline.link.link` describes the inputs and the options. With `project`, a folder, the run is kept there
    and obeys the decisions there, and whatever is not given is as in the last run. See `Project.link`.
    """
    inputs = [data for data in (source, target) if data is not None]
    if project is not None:
        return Project(project, create=len(inputs) == 2).link(*inputs, **options)
    if len(inputs) < 2:
        raise SettingsError("Give a source and a target, or a project that remembers them.")
    return once.link(source, target, **options)
