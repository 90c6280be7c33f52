"""Says in the source's terms what a record says in the target's."""

import polars as pl

from kglink.core.records import Records
from kglink.linker.matcher.entities import Entities, RowsOf
from kglink.linker.matcher.record import NAME_IN_IRI, Record, Relation
from kglink.linker.model import Model
from kglink.prepare.describe.name_roles import GUESSED, MAIN

_PAIR = ["property", "property_target"]


class Counterparts:
    """A property's counterpart is the one that is aligned with it, or else agrees with it most among the links."""

    def __init__(self, model: Model, source: Entities, target: Entities) -> None:
        self._sides, self._anchors = (source, target), model.labels.anchors.pairs
        self._anchors_of = (
            RowsOf(self._anchors.source, len(source.records)),
            RowsOf(self._anchors.target, len(target.records)),
        )
        ours, theirs = source.records.properties.to_list(), target.records.properties.to_list()
        stated = model.comparer.comparisons["fields"].agreeing().filter(pl.col("matches") > 1)
        # The best come last, and so stay.
        aligned = model.task.inputs.alignment.pairs.select(_PAIR).reverse().rows()
        agreed = stated.sort("matches", *_PAIR).select(_PAIR).rows()
        self.name = _main_name(source.records)
        naming = target.records.name_roles.filter(role=MAIN)["property"]
        self._values = {theirs[other]: self.name for other in naming} | {NAME_IN_IRI: self.name}
        self._values |= {theirs[other]: ours[own] for own, other in agreed + aligned}
        roles = [(2 * own + way, 2 * other + way) for own, other in aligned for way in (0, 1)]
        if related := model.comparer.comparisons["neighbour_facts"].agreement:
            roles += related.matches().sort("matches", "role", "role_target").select("role", "role_target").rows()
        self._relations = {(theirs[other // 2], other % 2 == 1): (ours[own // 2], own % 2 == 1) for own, other in roles}

    def of_value(self, property: str) -> str:
        """The source's property for a target's values. One that has no counterpart keeps its name."""
        return self._values.get(property, property)

    def of_relation(self, property: str, inward: bool) -> tuple[str, bool]:
        return self._relations.get((property, inward), (property, inward))

    def partners(self, side: int, nodes: list[str]) -> list[list[str]]:
        """For entities of the source (0) or the target (1), those of the other that the last round took them to be."""
        found: list[list[str]] = [[] for _ in nodes]
        ids = self._sides[side].ids(nodes)
        present = (ids >= 0).nonzero()[0]
        owners, anchors = self._anchors_of[side].each(ids[present])
        others = self._sides[1 - side].nodes.gather((self._anchors.target, self._anchors.source)[side][anchors])
        for owner, other in zip(present[owners], others, strict=True):
            found[owner].append(other)
        return found

    def in_source_terms(self, record: Record) -> Record:
        """Relations to neighbours that have no link are left out."""
        partners = self.partners(1, [relation.neighbour for relation in record.relations])
        relations = {
            Relation(name, neighbour, inward): None
            for relation, neighbours in zip(record.relations, partners, strict=True)
            for name, inward in [self.of_relation(relation.property, relation.inward)]
            for neighbour in neighbours
        }
        values = {value._replace(property=self.of_value(value.property)): None for value in record.values}
        return Record(tuple(values), tuple(relations))


def _main_name(records: Records) -> str:
    """The property under which an entity's name would be stated."""
    roles = records.name_roles.sort("role", "merit", "property", descending=[False, True, False])
    is_usual = len(roles) and roles["role"][0] in (MAIN, GUESSED)
    name: str = records.properties[roles["property"][0]] if is_usual else NAME_IN_IRI
    return name
