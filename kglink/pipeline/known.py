"""What is certain before matching: seeds, IRIs that both inputs use, and what the inputs say about identity."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from kglink.errors import InputError
from kglink.model.arrays import incidence
from kglink.model.graph import Graph, positions
from kglink.model.pairs import NO_PAIRS, Pairs
from kglink.model.records import Records
from kglink.progress import SILENT, Progress
from kglink.vocabulary import EQUIVALENT_CLASS, SAME_AS


@dataclass(frozen=True)
class Known:
    links: Pairs = NO_PAIRS
    shared_iris: Pairs = NO_PAIRS
    different: Pairs = NO_PAIRS


def find_known(
    source_graph: Graph,
    target_graph: Graph,
    source: Records,
    target: Records,
    seeds: pl.DataFrame | None,
    progress: Progress = SILENT,
) -> Known:
    nodes = source.entities["node"], target.entities["node"]
    links = NO_PAIRS if seeds is None else _seed_pairs(seeds, nodes, progress)
    if source_graph.is_table or target_graph.is_table:  # a row's id means nothing outside its table
        return Known(links)
    shared = _pairs(nodes[0].to_frame("source").with_columns(target="source"), nodes)
    stated = pl.concat(statements(graph, SAME_AS, EQUIVALENT_CLASS) for graph in (source_graph, target_graph))
    return Known(Pairs.union(links, _stated_links(stated, nodes, shared)), shared)


def statements(graph: Graph, *predicates: str) -> pl.DataFrame:
    """The named `subject` and `object` of the graph's statements with these predicates."""
    edges = graph.edges(*predicates)
    edges = edges.filter(~graph.is_blank.gather(edges["subject"]) & ~graph.is_blank.gather(edges["object"]))
    return pl.DataFrame({end: graph.nodes.gather(edges[end]) for end in edges.columns})


def _pairs(named: pl.DataFrame, nodes: tuple[pl.Series, pl.Series]) -> Pairs:
    return Pairs.of(*named.select(positions("source", nodes[0]), positions("target", nodes[1])).drop_nulls())


def _seed_pairs(seeds: pl.DataFrame, nodes: tuple[pl.Series, pl.Series], progress: Progress) -> Pairs:
    """Seeds may be written in either direction, since sameness has none."""
    if seeds.is_empty():
        raise InputError("The seeds hold no links. Give pairs of a source and a target entity, or leave out --seeds.")
    fits = pl.col("source").is_in(nodes[0].implode()) & pl.col("target").is_in(nodes[1].implode())
    seeds = seeds.select("source", "target").unique(maintain_order=True)
    turned = seeds.filter(~fits).select(source="target", target="source")
    unusable = turned.filter(~fits)
    if len(unusable):
        target, source = unusable.row(0)
        example = f"'{source}' and '{target}'"
        if len(unusable) == len(seeds):
            raise InputError(
                f"No seed names an entity of the source and one of the target. The first pairs {example}, "
                f"but the inputs name entities like '{nodes[0][0]}' and '{nodes[1][0]}'. Write the seeds that way."
            )
        progress.note(f"{len(unusable):,} of {len(seeds):,} seeds name no pair of entities here, such as {example}.")
    return _pairs(pl.concat([seeds, turned]), nodes)


def _stated_links(stated: pl.DataFrame, nodes: tuple[pl.Series, pl.Series], shared: Pairs) -> Pairs:
    """The pairs that statements join directly, or through other IRIs where that leaves one entity on each side."""
    names = pl.concat([stated["subject"], stated["object"]]).unique().sort()
    ends = stated.select(positions("subject", names), positions("object", names))
    _, group = connected_components(incidence(*ends, (len(names), len(names))), directed=False)
    members = pl.DataFrame({"name": names, "group": group})
    source, target = (
        members.filter(pl.col("name").is_in(side.implode()) & ~pl.col("name").is_in(other.implode()))
        .filter(pl.len().over("group") == 1)
        .rename({"name": column})
        for column, side, other in (("source", *nodes), ("target", *nodes[::-1]))
    )
    forward, backward = (
        stated.select(source="subject", target="object"),
        stated.select(source="object", target="subject"),
    )
    pairs = _pairs(pl.concat([source.join(target, on="group").drop("group"), forward, backward]), nodes)
    return pairs[~np.isin(pairs.source, shared.source) & ~np.isin(pairs.target, shared.target)]
