"""What has changed in an input since an earlier run."""

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Ids
from kglink.core.graph import Graph, positions
from kglink.prepare.describe.nodes import helpers

_DEPTH = 6  # of helper nodes behind an entity


def changed_entities(before: Graph, now: Graph, names: pl.Series) -> Flags:
    """Which of these entities are new or gone, or have something else said of them, also through their helper nodes."""
    old, new = (
        names.to_frame("node")
        .select(pl.lit(pl.Series(_digests(graph))).gather(positions("node", graph.nodes)))
        .to_series()
        for graph in (before, now)
    )
    return old.ne_missing(new).to_numpy()


def _digests(graph: Graph) -> Ids:
    """For each node, a hash of all that is said of it. A helper node's name is no part of that: it is made up anew."""
    is_helper, predicates = helpers(graph), graph.predicates.hash().to_numpy() | np.uint64(1)
    names, values = graph.nodes.hash().to_numpy(), np.ones(len(graph.nodes), np.uint64)
    subject, predicate, literal = (column.to_numpy() for column in graph.attributes)
    np.add.at(values, subject, predicates[predicate] * graph.literals.hash_rows().to_numpy()[literal])
    subject, predicate, neighbour = (column.to_numpy() for column in graph.relations)
    digests = values
    for _ in range(_DEPTH if is_helper.any() else 1):
        ends, digests = np.where(is_helper, pl.Series(digests).hash().to_numpy(), names), values.copy()
        np.add.at(digests, subject, predicates[predicate] * ends[neighbour])
    return digests
