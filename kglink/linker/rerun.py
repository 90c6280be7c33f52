"""Starts a run from the last one, where the inputs are large and little has changed."""

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Ids
from kglink.core.execution import both
from kglink.core.graph import Graph, positions
from kglink.core.records import Records
from kglink.core.state import RunState
from kglink.linker.rounds import Rounds
from kglink.linker.state import by_id, embeddings_of

MIN_ENTITIES = 5000  # a smaller run is quick anyway, and from scratch it owes nothing to its history
MAX_CHANGED = 0.25  # of either side's entities


def resume(rounds: Rounds, graphs: tuple[Graph, Graph], previous: RunState) -> None:
    source, target = rounds.source, rounds.target
    if previous.premises is None or min(source.size, target.size) < MIN_ENTITIES:
        return
    changed = both(
        lambda: _changed(previous.graphs[0], graphs[0], source), lambda: _changed(previous.graphs[1], graphs[1], target)
    )
    if max(side.mean() for side in changed) > MAX_CHANGED:
        return
    # A pair that was given would still be certain, although the seed or the decision may have been withdrawn.
    pairs = previous.pairs.with_columns(probability=pl.col("probability") * pl.col("given").is_null())
    scored, premises = by_id(pairs, source, target), by_id(previous.premises.links, source, target)
    # Besides the changed, those ask who were refused a partner or had no candidate, perhaps for not being linkable.
    refused, paired = (part.ends(len(source), len(target)) for part in (rounds.known.rejected, scored.pairs))
    ours, theirs = (changed[side] | refused[side] | ~paired[side] for side in (0, 1))
    rounds.resume(scored, premises, previous.cardinality, (ours, theirs))
    rounds.embeddings = embeddings_of(previous.premises, source, target)


def _changed(before: Graph, now: Graph, records: Records) -> Flags:
    """The entities that are new, or of which something else is said, also through their helper nodes."""
    same = pl.Series(_digests(now)).is_in(pl.Series(_digests(before)).implode()).to_numpy()
    nodes = records.entities.select(positions("node", now.nodes)).to_series().to_numpy()
    is_helper = np.ones(len(same), bool)
    is_helper[nodes] = False
    subject, neighbour = (now.relations[end].to_numpy() for end in ("subject", "object"))
    subject, helper = subject[is_helper[neighbour]], neighbour[is_helper[neighbour]]
    changed: Flags = ~same
    while len(reached := subject[changed[helper] & ~changed[subject]]):
        changed[reached] = True
    return changed.take(nodes)


def _digests(graph: Graph) -> Ids:
    """For each node, a hash of its name and of all that is said of it."""
    nodes, predicates = graph.nodes.hash().to_numpy(), graph.predicates.hash().to_numpy()
    digests = nodes.copy()
    for facts, ends in ((graph.relations, nodes), (graph.attributes, graph.literals.hash_rows().to_numpy())):
        subject, predicate, end = (column.to_numpy() for column in facts)
        np.add.at(digests, subject, (predicates[predicate] | np.uint64(1)) * ends[end])
    return digests
