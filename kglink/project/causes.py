"""Why a link came or went between one run and the next. The first cause that fits is named."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from kglink.core.graph import Graph
from kglink.core.state import RunState
from kglink.linker.rerun import changed_entities
from kglink.project.decisions import PAIR
from kglink.project.entities import Entities

_RIVAL = 0.05  # a pair above this probability takes something from the others of its entities

Cause = tuple[str, pl.Expr]


@dataclass(frozen=True, eq=False)
class Snapshot:
    links: pl.DataFrame
    taught: pl.DataFrame  # source, target, verdict
    entities: Entities
    state: RunState


def either_only(one: pl.DataFrame, other: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    one, other = one.select(columns), other.select(columns)
    return pl.concat(a.join(b, on=columns, how="anti", nulls_equal=True) for a, b in ((one, other), (other, one)))


def find_causes(old: Snapshot, new: Snapshot, others: list[str], *, same_inputs: bool) -> pl.DataFrame:
    """`source`, `target` and `cause`. `others` names what else differs between the runs, such as their settings."""
    changed = either_only(old.links, new.links, [*PAIR, "predicate"]).select(PAIR).unique(maintain_order=True)
    decided = either_only(old.taught, new.taught, [*PAIR, "verdict"])
    causes = [
        *_of_existence(changed, old.entities, new.entities),
        ("decision", pl.any_horizontal(_among(side, decided[side]) for side in PAIR)),
        *((f"{side} changed", _among(side, _edited(changed[side], side, old, new))) for side in PAIR),
        *((other, pl.lit(True)) for other in others),
        ("rival", pl.any_horizontal(_has_new_rival(changed, side, old, new) for side in PAIR)),
        ("learned from decisions", pl.lit(same_inputs and len(decided) > 0)),
        ("neighbours", pl.any_horizontal(_has_new_neighbours(changed, side, old, new) for side in PAIR)),
    ]
    named = (pl.when(fits).then(pl.lit(name)) for name, fits in causes)
    return changed.with_columns(cause=pl.coalesce(*named, pl.lit("changes elsewhere")))


def _among(side: str, names: pl.Series) -> pl.Expr:
    return pl.col(side).is_in(names.implode())


def _of_existence(changed: pl.DataFrame, old: Entities, new: Entities) -> Iterator[Cause]:
    for side in PAIR[::-1]:
        before, after = old.look_up(side, changed[side]), new.look_up(side, changed[side])
        yield f"{side} deprecated", pl.lit(after["deprecated"] & ~before["deprecated"])
    for side in PAIR:
        yield f"{side} gone", pl.lit(new.look_up(side, changed[side])["node"].is_null())
        yield f"{side} new", pl.lit(old.look_up(side, changed[side])["node"].is_null())


def _graphs(side: str, old: Snapshot, new: Snapshot) -> list[Graph]:
    return [run.state.graphs[PAIR.index(side)] for run in (old, new)]


def _is_one_of(graph: Graph, names: pl.Series, column: str) -> pl.Expr:
    return pl.lit(graph.nodes.is_in(names.implode())).gather(column)


def _edited(names: pl.Series, side: str, old: Snapshot, new: Snapshot) -> pl.Series:
    """Those of `names` of which the two runs' inputs say different things."""
    before, now = _graphs(side, old, new)
    return names.filter(changed_entities(before, now, names))


def _has_new_rival(changed: pl.DataFrame, side: str, old: Snapshot, new: Snapshot) -> pl.Expr:
    """Whether the entity on this side gained one partner and lost another, or has a candidate that was edited."""
    other = PAIR[1 - PAIR.index(side)]
    contests = pl.concat(
        run.state.pairs.filter(_among(side, changed[side]), pl.col("probability") > _RIVAL).select(PAIR)
        for run in (old, new)
    )
    contested = contests.filter(_among(other, _edited(contests[other], other, old, new)))
    return _among(side, contested[side]) | pl.col(side).is_duplicated()


def _has_new_neighbours(changed: pl.DataFrame, side: str, old: Snapshot, new: Snapshot) -> pl.Expr:
    """Whether a neighbour of the entity on this side was edited, or gained or lost a link."""
    found = []
    for graph in _graphs(side, old, new):
        for end, far in (("subject", "object"), ("object", "subject")):
            edges = graph.relations.filter(_is_one_of(graph, changed[side], end))
            found.append(pl.DataFrame({"entity": graph.nodes[edges[end]], "neighbour": graph.nodes[edges[far]]}))
    edges = pl.concat(found)
    moved = pl.concat([_edited(edges["neighbour"], side, old, new), changed[side]])
    return _among(side, edges.filter(_among("neighbour", moved))["entity"])
