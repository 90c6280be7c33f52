"""The run's rules, for records that are not in the source."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from kglink.core.graph import Graph
from kglink.core.records import PATH_STEP
from kglink.core.rules import Path, Rule
from kglink.linker.matcher.record import Record
from kglink.prepare.describe.choices import followed
from kglink.resolve.rules import as_operand, places

_Facts = frozenset[tuple[str, int]]  # a text or a neighbour, and how many steps of the path are left from there
_A_TEXT = -1


def rules_for(
    rules: Sequence[Rule],
    graph: Graph,
    records: Sequence[Record],
    entities: pl.DataFrame,
    original: tuple[int, Record] | None = None,
) -> list[Rule]:
    """With the `records` as the source, where `entities` has their places.

    An edit keeps those values of its `original` that it does not change. A record lacks, for one, an ignored column.
    """

    def operand(rule: Rule, name: str) -> pl.DataFrame:
        if (path := rule.paths[name]) is None:
            return places(entities)
        facts = [_facts(record, path) for record in records]
        texts = {own: _texts(own, path, graph) for own in set(facts)}
        if original:
            texts[_facts(original[1], path)] = rule.ends[0][name].filter(entity=original[0])["value"].to_list()
        rows = [(entity, text) for entity, own in enumerate(facts) for text in texts[own]]
        return as_operand(pl.DataFrame(rows, {"entity": pl.Int64, "text": pl.String}, orient="row"), rule.text)

    return [replace(rule, ends=({name: operand(rule, name) for name in rule.ends[0]}, rule.ends[1])) for rule in rules]


def _facts(record: Record, path: Path) -> _Facts:
    def left(name: str) -> int | None:
        steps = name.split(PATH_STEP)
        fits = len(steps) <= len(path) and all(step in meant for step, meant in zip(steps, path, strict=False))
        return len(path) - len(steps) if fits else None

    texts = [(value.text, _A_TEXT) for value in record.values if left(value.property) == 0]
    edges = [(edge.neighbour, left(edge.property)) for edge in record.relations if not edge.inward]
    return frozenset([*texts, *((node, steps) for node, steps in edges if steps is not None)])


def _texts(facts: _Facts, path: Path, graph: Graph) -> list[str]:
    texts = [text for text, steps in facts if steps == _A_TEXT]
    for steps in {steps for _, steps in facts} - {_A_TEXT}:
        nodes = pl.Series([node for node, own in facts if own == steps])
        texts += followed(graph, nodes, path[len(path) - steps :])["text"].to_list()
    return texts
