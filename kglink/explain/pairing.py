"""Sets each fact of the source entity beside the target's fact that says the same kind of thing."""

from collections import defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from typing import NamedTuple, TypeVar

import numpy as np
from rapidfuzz import fuzz, process, utils

from kglink.core.text.normalize import MAX_TEXT_LENGTH
from kglink.linker.matcher import Matcher, Record, Relation, Value
from kglink.linker.matcher.entities import Entities

MAX_COMPARED = 50  # facts of one property on each side, after the equal ones. The rest stay without a partner.

Fact = TypeVar("Fact", Value, Relation)


class ValuePair(NamedTuple):
    property: str  # the source's
    ours: Value | None
    theirs: Value | None


class NeighbourPair(NamedTuple):
    ours: Relation | None
    theirs: Relation | None
    role: tuple[str, bool]  # the source's property, and whether it points inward
    our_partners: Sequence[str] = ()  # the target entities that our neighbour is linked to
    their_partners: Sequence[str] = ()

    @property
    def is_linked(self) -> bool:
        return self.theirs is not None and self.theirs.neighbour in self.our_partners


class Comparison(NamedTuple):
    values: list[ValuePair]
    neighbours: Sequence[NeighbourPair] = ()
    is_graph: bool = False  # the source is: its facts can go and come whole
    columns: Container[str] | None = None  # of a source table, which can gain no others

    @property
    def our_values(self) -> list[Value]:
        return [pair.ours for pair in self.values if pair.ours]

    @property
    def their_values(self) -> list[Value]:
        return [pair.theirs for pair in self.values if pair.theirs]


def pair_values(source: Record, target: Record, counterpart: Callable[[str], str]) -> list[ValuePair]:
    """`counterpart` gives the source's name for a property of the target."""
    ours = _grouped(source.values, lambda value: value.property)
    theirs = _grouped(target.values, lambda value: counterpart(value.property))

    def text(value: Value) -> str:
        return value.text[:MAX_TEXT_LENGTH]

    return [
        ValuePair(name, *pair)
        for name in ours | theirs
        for pair in _most_alike(ours.get(name, []), theirs.get(name, []), text, text)
    ]


def pair_neighbours(matcher: Matcher, source: Record, target: Record) -> list[NeighbourPair]:
    """Neighbours that are linked to each other come first. The others are paired within a property, by their labels."""
    if not (source.relations or target.relations):
        return []
    nodes = [[relation.neighbour for relation in record.relations] for record in (source, target)]
    partners = [
        dict(zip(nodes[side], matcher.counterparts.partners(side, nodes[side]), strict=True)) for side in (0, 1)
    ]
    labels = labels_of(matcher.source, nodes[0]), labels_of(matcher.target, nodes[1])

    def their_role(relation: Relation) -> tuple[str, bool]:
        return matcher.counterparts.of_relation(relation.property, relation.inward)

    def paired(ours: Relation | None, theirs: Relation | None, role: tuple[str, bool]) -> NeighbourPair:
        links = (partners[side][end.neighbour] if end else () for side, end in enumerate((ours, theirs)))
        return NeighbourPair(ours, theirs, role, *links)

    to_neighbour, pairs = _grouped(target.relations, lambda relation: relation.neighbour), []
    for relation in source.relations:
        role = relation.property, relation.inward
        if met := [other for partner in partners[0][relation.neighbour] for other in to_neighbour.get(partner, [])]:
            pairs.append(paired(relation, next((other for other in met if their_role(other) == role), met[0]), role))
    taken = {pair.ours for pair in pairs}, {pair.theirs for pair in pairs}
    ours = _grouped([own for own in source.relations if own not in taken[0]], lambda own: (own.property, own.inward))
    theirs = _grouped([other for other in target.relations if other not in taken[1]], their_role)
    return pairs + [
        paired(*pair, role)
        for role in ours | theirs
        for pair in _most_alike(
            ours.get(role, []),
            theirs.get(role, []),
            lambda own: labels[0].get(own.neighbour, own.neighbour),
            lambda other: labels[1].get(other.neighbour, other.neighbour),
        )
    ]


def labels_of(entities: Entities, nodes: Sequence[str]) -> dict[str, str]:
    """The labels of those nodes that have one."""
    ids = entities.ids(nodes)
    labels = entities.records.entities["label"].gather(ids.clip(0))
    return {node: label for node, place, label in zip(nodes, ids, labels, strict=True) if label and place >= 0}


Key = TypeVar("Key", bound=Hashable)


def _grouped(facts: Sequence[Fact], key: Callable[[Fact], Key]) -> dict[Key, list[Fact]]:
    groups = defaultdict(list)
    for fact in facts:
        groups[key(fact)].append(fact)
    return dict(groups)


def _most_alike(
    ours: list[Fact], theirs: list[Fact], our_text: Callable[[Fact], str], their_text: Callable[[Fact], str]
) -> Iterator[tuple[Fact | None, Fact | None]]:
    """Every fact once: with an equal one, else with the most alike that is left, else alone."""
    waiting, left = _grouped(theirs, their_text), []
    for fact in ours:
        if equal := waiting.get(our_text(fact)):
            yield fact, equal.pop(0)
        else:
            left.append(fact)
    right = [fact for group in waiting.values() for fact in group]
    texts = list(map(our_text, left[:MAX_COMPARED])), list(map(their_text, right[:MAX_COMPARED]))
    alike = process.cdist(*texts, scorer=fuzz.token_sort_ratio, processor=utils.default_process)
    partners = {}
    for _ in range(min(alike.shape)):
        row, column = map(int, np.unravel_index(alike.argmax(), alike.shape))
        partners[row] = column
        alike[row] = alike[:, column] = -1
    yield from ((fact, right[partners[row]] if row in partners else None) for row, fact in enumerate(left))
    taken = set(partners.values())
    yield from ((None, fact) for column, fact in enumerate(right) if column not in taken)
