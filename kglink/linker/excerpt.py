"""The part of a large target that a much smaller source can be aligned with."""

from dataclasses import replace

import numpy as np

from kglink.core.arrays import Flags
from kglink.core.cache import cached
from kglink.core.frames import renumbered
from kglink.core.graph import Graph
from kglink.core.records import Records
from kglink.index.index import Index, Inputs
from kglink.index.search import propose
from kglink.index.terms import text_view
from kglink.prepare.describe.nodes import flags, helpers
from kglink.prepare.describe.paths import is_among

AUTHORITY, LARGER = 100_000, 10  # entities, and times those of the source
SAMPLE = 1000  # entities besides the candidates, to show what the properties usually hold
_DEPTH = 4  # of helper nodes behind an entity


def is_authority(target: Records, source: Records) -> bool:
    """Work on such a target must follow the size of the source, or a stored index would save little."""
    return target.size >= max(AUTHORITY, LARGER * source.size)


def excerpt(graph: Graph, target: Index, source: Records) -> Graph:
    """What `graph` says of the likeliest partners of the source's entities, of a sample, and of their neighbours."""
    offered = source.linkable, target.records.linkable
    view = text_view(Inputs(Index(source), target), "words")
    chosen = np.zeros(len(target), bool)
    chosen[propose(view, 1, (offered[0], np.zeros_like(offered[1])), offered).target] = True
    chosen[np.flatnonzero(offered[1])[:: target.records.size // SAMPLE + 1]] = True
    is_helper, is_property = _roles(graph)
    is_told = is_property | graph.nodes.is_in(target.records.entities["node"].filter(chosen).implode()).to_numpy()
    for _ in range(_DEPTH):
        is_told |= is_helper & flags(graph, graph.relations.filter(is_among("subject", is_told))["object"])
    relations = graph.relations.filter(is_among("subject", is_told))
    is_node = is_told | flags(graph, relations["object"])
    attributes = graph.attributes.filter(is_node[graph.attributes["subject"].to_numpy()])
    is_literal = np.bincount(attributes["literal"], minlength=len(graph.literals)) > 0
    return replace(
        graph,
        nodes=graph.nodes.filter(is_node),
        literals=graph.literals.filter(is_literal),
        relations=renumbered(relations, is_node, "subject", "object"),
        attributes=renumbered(renumbered(attributes, is_node, "subject"), is_literal, "literal"),
    )


@cached
def _roles(graph: Graph) -> tuple[Flags, Flags]:
    return helpers(graph), graph.nodes.is_in(graph.predicates.implode()).to_numpy()
