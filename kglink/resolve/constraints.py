"""Gathers what is certain before matching into one table: the user's pairs, and what the inputs state."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from kglink.core.constraints import CONSTRAINT_COLUMNS, Constraints
from kglink.core.errors import InputError
from kglink.core.graph import Graph, positions
from kglink.core.guidance import Guidance
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.records import Records
from kglink.core.rules import breaking
from kglink.core.settings import Settings
from kglink.io.row_ids import with_row_ids
from kglink.progress import SILENT, Progress
from kglink.resolve.axioms import barriers, stated_apart, stated_duplicates, stated_links
from kglink.resolve.keys import keyed_links
from kglink.resolve.rules import read_rules

Nodes = tuple[pl.Series, pl.Series]


def ranked(given: Mapping[str, pl.DataFrame | None], nodes: Nodes, *, is_within: bool = False) -> pl.DataFrame:
    """The table of `Constraints`. Each origin gives entities as `source` and `target`, with a `label` unless all match.

    Pairs that were gathered before keep the `origin` that they have.
    """
    parts = (
        pairs.select(
            "source", "target", same=pl.coalesce("^label$", True), origin=pl.coalesce("^origin$", pl.lit(origin))
        )
        for origin, pairs in given.items()
        if pairs is not None
    )
    table, pair = (
        pl.concat([CONSTRAINT_COLUMNS.to_frame(), *(p.cast(CONSTRAINT_COLUMNS) for p in parts)]),
        ["source", "target"],
    )
    if is_within:
        table = table.with_columns(source=pl.min_horizontal(pair), target=pl.max_horizontal(pair))
        table = table.filter(pl.col("source") != pl.col("target"))
    by_user = table.filter(pl.col("origin").is_in(["seed", "label"]))
    for source, target in by_user.filter(pl.col("same").n_unique().over(pair) > 1).select(pair).head(1).rows():
        names = f"'{nodes[0][source]}' and '{nodes[1][target]}'"
        raise InputError(f"{names} are given both as a match and as no match. Remove the row that is wrong.")
    return table.sort(*pair, "origin", ~pl.col("same")).unique(pair, keep="last", maintain_order=True)


def find_constraints(
    graphs: tuple[Graph, Graph],
    source: Records,
    target: Records,
    guidance: Guidance = Guidance(),
    settings: Settings = Settings(),
    progress: Progress = SILENT,
) -> Constraints:
    """The user may name the rows of a table by their IRIs under the bases of the `settings`."""
    nodes, is_within = (source.entities["node"], target.entities["node"]), source is target

    def located(pairs: pl.DataFrame | None, what: str) -> pl.DataFrame | None:
        if pairs is None:
            return None
        return _ids(_oriented(with_row_ids(pairs, graphs, settings), what, nodes, progress), nodes)

    given = {"seed": located(guidance.seeds, "seeds"), "label": located(guidance.labels, "labels")}
    shared = NO_PAIRS
    if is_within:
        given["statement"] = _ids(stated_duplicates(graphs[0]), nodes)
    elif not any(graph.is_table for graph in graphs):  # a row's id means nothing outside its table
        shared = _pairs(_ids(nodes[0].to_frame("source").with_columns(target="source"), nodes))
        stated = _ids(stated_links(graphs, *nodes), nodes)
        # An IRI that an input only cites is an entity of the other input.
        is_cited = [
            np.isin(end, common) & ~records.is_described[end] & ~records.is_property[end]
            for end, common, records in zip(
                stated.to_numpy().T, (shared.source, shared.target), (source, target), strict=True
            )
        ]
        apart = _ids(stated_apart(graphs), nodes).with_columns(label=False)
        given["statement"] = pl.concat([stated.filter(~is_cited[0] & ~is_cited[1]).with_columns(label=True), apart])
    if guidance.decisions is not None:
        can_link = pl.lit(source.can_link).gather("source"), pl.lit(target.can_link).gather("target")
        given["decision"] = _ids(guidance.decisions, nodes).filter(pl.all_horizontal(can_link) | ~pl.col("label"))
    table, asked = ranked(given, nodes, is_within=is_within), _pairs(located(guidance.pairs, "pairs"))
    rules = read_rules(settings, graphs, (source.entities, target.entities), progress)
    table = table.filter(
        ~(pl.col("same") & (pl.col("origin") == "statement") & pl.Series(breaking(rules, _pairs(table))))
    )
    if settings.key:
        known = Pairs.union(_pairs(table.filter("same")), shared)
        keyed = keyed_links(graphs, (source, target), settings, rules, known, progress)
        table = ranked({"key": keyed, "statement": table.rename({"same": "label"})}, nodes, is_within=is_within)
    table = table.filter(~_pairs(table).within(shared))
    return Constraints(table, barriers(graphs, *nodes), shared, asked[~asked.within(shared)], rules)


def _ids(named: pl.DataFrame, nodes: Nodes) -> pl.DataFrame:
    """The rows whose entities are both there."""
    ends = positions("source", nodes[0]), positions("target", nodes[1])
    return named.with_columns(ends).drop_nulls(["source", "target"])


def _pairs(ids: pl.DataFrame | None) -> Pairs:
    return NO_PAIRS if ids is None else Pairs.of(ids["source"], ids["target"])


def _oriented(pairs: pl.DataFrame, what: str, nodes: Nodes, progress: Progress) -> pl.DataFrame:
    """The user's pairs from source to target. They may be written either way, since sameness has no direction."""
    if pairs.is_empty():
        raise InputError(f"The {what} hold no pair. Give pairs of a source and a target entity, or leave out --{what}.")
    fits = pl.col("source").is_in(nodes[0].implode()) & pl.col("target").is_in(nodes[1].implode())
    turned = pairs.with_columns(source="target", target="source")
    usable, lost = pairs.filter(fits), pairs.filter(~fits)
    # Where both inputs number their rows alike, a turned pair could name two other rows.
    if usable.is_empty() or pairs["source"].str.contains(":").all():
        usable = pl.concat([usable, turned.filter(fits & ~pairs.select(fits).to_series())])
        lost = lost.filter(~pl.col("target").is_in(nodes[0].implode()) | ~pl.col("source").is_in(nodes[1].implode()))
    if len(lost):
        example = f"'{lost['source'][0]}' and '{lost['target'][0]}'"
        if usable.is_empty():
            raise InputError(
                f"None of the {what} names an entity of the source and one of the target. The first pairs {example}, "
                f"but the inputs name entities like '{nodes[0][-1]}' and '{nodes[1][-1]}'. Write the {what} that way."
            )
        progress.note(f"{len(lost):,} of {len(pairs):,} {what} name no pair of entities here, such as {example}.")
    return usable
