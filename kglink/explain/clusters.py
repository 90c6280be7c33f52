"""A run that made clusters: which two of its inputs a question is about, and what the clusters made of their answer."""

from dataclasses import replace
from itertools import product

import polars as pl

from kglink.core.errors import InputError
from kglink.core.state import RunState
from kglink.explain.explanation import Decision

_IN_ONE = "Links to other members put the two into one cluster."
_CHAIN = "It scores as a link, but with other links it would join things that are kept apart."


def asked(state: RunState, source: str | None, target: str | None) -> tuple[tuple[int, int] | None, str, str | None]:
    """The two inputs whose run compared the entities, if any did, and the entities in that run's order."""
    one, other = (source, target) if source is not None else (target, None)
    assert one is not None
    if other is None:
        own = state.pairs.filter((pl.col("source") == one) | (pl.col("target") == one))
        own = own.sort(pl.col("outcome") == "linked", "probability", descending=True, maintain_order=True)
        other = next(
            (end for pair in own.head(1).select("source", "target").rows() for end in pair if end != one), None
        )
    homes = [_homes(state, node) for node in ([one] if other is None else [one, other])]
    if not state.inputs:
        return (0, 0), one, other
    if other is None:
        return (min(homes[0][0], len(state.inputs) - 2), len(state.inputs) - 1), one, None
    for first, second in product(*homes):
        if first != second:
            return ((first, second), one, other) if first < second else ((second, first), other, one)
    return None, one, other


def _homes(state: RunState, node: str) -> list[int]:
    if homes := [number for number, graph in enumerate(state.inputs or state.graphs[:1]) if node in graph.nodes]:
        return homes
    raise InputError(f"The run has no entity '{node}'. Its entities are named like '{state.graphs[0].nodes[-1]}'.")


def in_clusters(state: RunState, source: str, target: str, decision: Decision) -> Decision:
    """The `decision` on the pair alone, unless the clusters have overruled it."""
    first, second = sorted((source, target))
    is_linked = "linked" in state.pairs.filter(source=first, target=second)["outcome"]
    if decision.reason == "reviewer" or is_linked == decision.linked:
        return decision
    if is_linked:
        return replace(decision, linked=True, reason="cluster", summary=_IN_ONE)
    return replace(decision, linked=False, reason="chain", summary=_CHAIN)
