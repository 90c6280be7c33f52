"""Gathers what is certain before matching: the user's pairs, shared IRIs, and what the inputs state."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from kglink.core.errors import InputError
from kglink.core.graph import Graph, positions
from kglink.core.known import Known
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.records import Records
from kglink.core.settings import RdfSettings
from kglink.core.state import RunState
from kglink.io.row_ids import with_row_ids
from kglink.progress import SILENT, Progress
from kglink.resolve.axioms import barriers, stated_links

Nodes = tuple[pl.Series, pl.Series]


@dataclass(frozen=True, eq=False)
class Guidance:
    """What the user knows, by name. The frames have the columns `source` and `target`."""

    seeds: pl.DataFrame | None = None
    labels: pl.DataFrame | None = None  # and `label`, true for a match
    pairs: pl.DataFrame | None = None
    properties: object = None  # a table of aligned properties
    transforms: object = None  # a table of spellings that mean the same
    eager: object = None  # a scikit-learn classifier for EAGER
    decisions: pl.DataFrame | None = None  # as `labels`, but they overrule all else and may name entities that are gone
    previous: RunState | None = None  # an earlier run on nearly the same inputs, to start from

    def with_row_ids(self, graphs: tuple[Graph, Graph], settings: RdfSettings) -> Self:
        given = self.seeds, self.labels, self.pairs
        seeds, labels, pairs = (None if table is None else with_row_ids(table, graphs, settings) for table in given)
        return replace(self, seeds=seeds, labels=labels, pairs=pairs)


def find_known(
    graphs: tuple[Graph, Graph],
    source: Records,
    target: Records,
    guidance: Guidance = Guidance(),
    progress: Progress = SILENT,
) -> Known:
    nodes = source.entities["node"], target.entities["node"]
    seeds, labels, asked = (
        None if frame is None else _oriented(frame, what, nodes, progress)
        for frame, what in ((guidance.seeds, "seeds"), (guidance.labels, "labels"), (guidance.pairs, "pairs"))
    )
    matches, rejected = (
        _pairs(None if labels is None else labels.filter(label=verdict), nodes) for verdict in (True, False)
    )
    links = Pairs.union(_pairs(seeds, nodes), matches)
    if (both := links[links.within(rejected)]).keys.size:
        names = f"'{nodes[0][int(both.source[0])]}' and '{nodes[1][int(both.target[0])]}'"
        raise InputError(f"{names} are given both as a match and as no match. Remove the row that is wrong.")

    apart, shared = barriers(graphs, *nodes), NO_PAIRS
    if not any(graph.is_table for graph in graphs):  # a row's id means nothing outside its table
        shared = _pairs(nodes[0].to_frame("source").with_columns(target="source"), nodes)
        stated = _pairs(stated_links(graphs, *nodes), nodes)
        # An IRI that an input only cites is an entity of the other input.
        is_cited = [
            np.isin(end, common) & ~records.is_described[end]
            for end, common, records in ((stated.source, shared.source, source), (stated.target, shared.target, target))
        ]
        links = Pairs.union(links, stated[~is_cited[0] & ~is_cited[1] & ~stated.within(rejected)])
    if guidance.decisions is not None:
        same, different = (_pairs(guidance.decisions.filter(label=verdict), nodes) for verdict in (True, False))
        same = same[source.linkable[same.source] & target.linkable[same.target]]
        links = Pairs.union(links[~links.within(different)], same)
        rejected = Pairs.union(rejected[~rejected.within(same)], different)
    asked_pairs = _pairs(asked, nodes)
    return Known(links[~links.within(shared)], shared, rejected, asked_pairs[~asked_pairs.within(shared)], apart)


def _pairs(named: pl.DataFrame | None, nodes: Nodes) -> Pairs:
    if named is None:
        return NO_PAIRS
    return Pairs.of(*named.select(positions("source", nodes[0]), positions("target", nodes[1])).drop_nulls())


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
