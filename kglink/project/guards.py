"""Jobs that a project refuses, since they would read its own files or lose or misapply its decisions."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import product
from pathlib import Path
from typing import Any

import polars as pl

from kglink.core.graph import Graph
from kglink.core.text.normalize import fold, local_names
from kglink.io.sparql.kinds import as_path, is_url
from kglink.project.chains import ends_of
from kglink.project.decisions import PAIR
from kglink.project.entities import Entities
from kglink.project.errors import ProjectError
from kglink.project.inputs import Input
from kglink.project.recipe import BASES
from kglink.project.runs import Run

_KINDS = {1: "duplicates within one input", 2: "links between two inputs", 3: "clusters of three or more inputs"}
_FEW = 3  # fewer changed names are an edit, and no sign of renumbering


def check_place(project: Path, inputs: Iterable[object]) -> None:
    for data in inputs:
        is_local = isinstance(data, str | Path) and not is_url(data)
        if is_local and project.resolve().is_relative_to(as_path(str(data)).resolve()):
            raise ProjectError(f"The project is inside the input {data}, whose files are all read. Move one of them.")


def check_kind(last: Run, inputs: int) -> None:
    kept, asked = (_KINDS[min(count, 3)] for count in (len(last.inputs), inputs))
    if kept != asked:
        raise ProjectError(f"This project holds {kept}. For {asked}, start another.")


def check_bases(last: Run, settings: dict[str, Any], has_decisions: bool) -> None:
    if has_decisions and _other_bases(last, settings):
        raise ProjectError(
            "The project's decisions name rows by their IRIs, which another --source-base or --target-base would "
            "change. Give the old ones, or start another project."
        )


def check_publication(run: Run, latest: Run, given: Mapping[str, Any], has_decisions: bool) -> None:
    if _other_bases(run, {**run.settings, **given}):
        raise ProjectError(
            "Among several inputs, rows get their IRIs when they are linked. "
            "Give --source-base and --target-base to `kglink link`, and then publish."
        )
    if has_decisions and _other_bases(run, latest.settings):
        raise ProjectError(f"Run {run.number} names rows by other IRIs than the decisions do. Publish a later run.")


def _other_bases(run: Run, settings: Mapping[str, Any]) -> bool:
    return len(run.inputs) > 2 and run.has_rows and any(settings.get(name) != run.settings[name] for name in BASES)


def check_order(project: Path, last: Run, inputs: Sequence[Input], graphs: Sequence[Graph]) -> None:
    """A row is known by its table's place. A table has moved if most of its cells are in another place now."""
    in_place = {n for n, (old, new) in enumerate(zip(last.inputs, inputs, strict=False)) if old.digest == new.digest}
    were, are = ({n for n, one in enumerate(run) if one.is_table} - in_place for run in (last.inputs, inputs))
    if not (moves := [(old, new) for old, new in product(sorted(were), sorted(are)) if old != new]):
        return
    try:
        before = {n: _cells(last.inputs[n].graph(project)).implode() for n in were}
    except ProjectError:  # the copies are damaged
        return
    after = {n: _cells(graphs[n]) for n in are}
    shared = Counter({(old, new): after[new].is_in(before[old]).sum() for old, new in product(were, are)})
    for old, new in moves:
        if shared[old, new] > max(len(before[old][0]) / 2, shared[old, old], shared[new, new]):
            raise ProjectError(
                f"{last.inputs[old].name} was input {old + 1}, and seems to be input {new + 1} now. "
                "A project knows rows by their table's place, so give the inputs in the old order, with new ones last."
            )


def _cells(table: Graph) -> pl.Series:
    return table.statements().select("subject", "predicate", "object").hash_rows()


def check_rows(decided: pl.DataFrame, old: Entities, new: Entities, inputs: Sequence[Input]) -> None:
    """A row's id means nothing if each export numbers its rows anew."""
    for side in PAIR:
        before, after = (_rows(entities, side, inputs) for entities in (old, new))
        rows = before.join(after, on=["node", "input"], suffix="_now").filter(
            pl.col("node").is_in(decided[side].implode())
        )
        renamed = rows.filter(pl.col("key") != pl.col("key_now")).sort("node")
        # A row whose name has gone to another id has moved, even if it is the only one.
        moved = renamed.join(after.join(before, on=["node", "key"], how="anti"), on=["key", "input"], how="semi")
        if len(moved) or (len(renamed) >= _FEW and 2 * len(renamed) > len(rows)):
            name, was, now = (moved if len(moved) else renamed).select("node", "label", "label_now").row(0)
            raise ProjectError(
                f"{len(renamed):,} of the {len(rows):,} rows that have decisions seem to be other things now: "
                f"'{name}' was '{was}' and is '{now}'. Check that the ids last from one export to the next. "
                "If they are still the same things, link once with --fresh."
            )


def check_iris(decided: pl.DataFrame, old: Entities, new: Entities) -> None:
    """Under another base or namespace, a pair that was rejected would be linked again."""
    before, after = (pl.concat(side.select("node", "label") for side in entities.sides) for entities in (old, new))
    gone = before.filter(pl.col("node").is_in(ends_of(decided).implode())).join(after, on="node", how="anti")
    come = after.join(gone, on="label", how="semi").join(before, on="node", how="anti")
    gone, come = (part.with_columns(end=local_names(part["node"])) for part in (gone, come))
    if len(moved := gone.join(come, on=["end", "label"]).sort("node", "node_right")):
        raise ProjectError(
            f"{moved['node'][0]} has a decision, and seems to be {moved['node_right'][0]} now, to which that would not "
            "apply. Give the input with its old IRIs or base. To go on without such decisions, link once with --fresh."
        )


def _rows(entities: Entities, side: str, inputs: Sequence[Input]) -> pl.DataFrame:
    """`node`, `input`, `label` and its folded `key`, for the rows of tables that have a label."""
    listed = entities.sides[PAIR.index(side)]
    if "input" not in listed.columns:
        listed = listed.with_columns(input=min(PAIR.index(side) + 1, len(inputs)))
    tables = [number for number, one in enumerate(inputs, 1) if one.is_table]
    rows = listed.filter(pl.col("input").is_in(tables)).select("node", "input", "label").drop_nulls()
    return rows.with_columns(key=fold(rows["label"]))
