"""Runs that a project refuses, since they would read its own files or turn its decisions against other entities."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import polars as pl

from kglink.project.decisions import PAIR
from kglink.project.entities import Entities
from kglink.project.errors import ProjectError
from kglink.project.fingerprint import BASES
from kglink.project.runs import Run
from kglink.sparql.kinds import as_path, is_url
from kglink.text.normalize import fold

_KINDS = {1: "duplicates within one input", 2: "links between two inputs", 3: "clusters of three or more inputs"}
_FEW = 3  # fewer changed names are an edit, and no sign of renumbering


def check_place(project: Path, inputs: Iterable[object]) -> None:
    for data in inputs:
        is_local = isinstance(data, str | Path) and not is_url(data)
        if is_local and project.resolve().is_relative_to(as_path(str(data)).resolve()):
            raise ProjectError(f"The project is inside the input {data}, whose files are all read. Move one of them.")


def check_kind(last: Run, inputs: int, settings: dict[str, Any], has_decisions: bool) -> None:
    kept, asked = (_KINDS[min(count, 3)] for count in (len(last.inputs), inputs))
    if kept != asked:
        raise ProjectError(f"This project holds {kept}. For {asked}, start another.")
    if has_decisions and last.has_rows and any(settings.get(name) != last.settings.get(name) for name in BASES):
        raise ProjectError(
            "The project's decisions name rows by their IRIs, which another --source-base or --target-base would "
            "change. Give the old ones, or start another project."
        )


def check_rows(decided: pl.DataFrame, old: Entities, new: Entities) -> None:
    """A row's id means nothing if the tables change places, or if each export numbers its rows anew."""
    for side in PAIR:
        names = decided[side].unique().sort()
        labels = pl.DataFrame({n: ours.look_up(side, names)["label"] for n, ours in (("old", old), ("new", new))})
        labels = labels.with_columns(name=names).drop_nulls()
        renamed = labels.filter(fold(labels["old"]) != fold(labels["new"]))
        if len(renamed) >= _FEW and 2 * len(renamed) > len(labels):
            was, now, name = renamed.row(0)
            raise ProjectError(
                f"{len(renamed):,} of the {len(labels):,} rows that have decisions seem to be other things now: "
                f"'{name}' was '{was}' and is '{now}'. Check the order of the inputs, and that their ids last. "
                "If they are still the same things, link once with --fresh."
            )
