"""Looks up the entities of one input by name."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from kglink.core.arrays import Ids, offsets, spans
from kglink.core.errors import InputError
from kglink.core.records import Records
from kglink.core.settings import Side
from kglink.linker.matcher.record import NAME_IN_IRI, Record, Relation, Value


class RowsOf:
    """Finds the rows of each owner in a column that need not be sorted."""

    def __init__(self, owners: Ids | pl.Series, size: int) -> None:
        self._order = np.argsort(np.asarray(owners), kind="stable")
        self._starts = offsets(np.bincount(np.asarray(owners), minlength=size))

    def __getitem__(self, owner: int) -> Ids:
        return self._order[self._starts[owner] : self._starts[owner + 1]]

    def each(self, owners: Ids) -> tuple[Ids, Ids]:
        """For each row of each of `owners`: the owner's position among them, and the row."""
        counts = self._starts[owners + 1] - self._starts[owners]
        return np.repeat(np.arange(len(owners)), counts), self._order[spans(self._starts[owners], counts)]


class Entities:
    def __init__(self, records: Records, side: Side) -> None:
        self.records, self.side = records, side
        self.nodes = records.entities["node"].rechunk()
        self._ids = dict(zip(self.nodes.to_list(), range(len(records)), strict=True))
        self._values = RowsOf(records.values["entity"], len(records))
        self._edges = RowsOf(records.neighbours["entity"], len(records))
        self._types = RowsOf(records.types["entity"], len(records))

    def __contains__(self, node: str) -> bool:
        return node in self._ids

    def ids(self, nodes: Sequence[str]) -> Ids:
        """Each node's id, or -1 where it is no entity."""
        return np.array([self._ids.get(node, -1) for node in nodes], np.int64)

    def id(self, node: str) -> int:
        if node not in self._ids:
            example = self.nodes.filter(self.records.linkable)[0]
            raise InputError(f"The {self.side} has no entity '{node}'. Its entities are named like '{example}'.")
        return self._ids[node]

    def label(self, node: str) -> str | None:
        label: str | None = self.records.entities["label"][self.id(node)]
        return label

    def is_linkable(self, node: str) -> bool:
        return bool(self.records.can_link[self.id(node)])

    def types(self, node: str) -> list[str]:
        return self.nodes.gather(self.records.types["type"].gather(self._types[self.id(node)])).to_list()

    def record(self, node: str) -> Record:
        """What the matcher reads of an entity: no placeholders, and helper nodes' values as its own."""
        records, entity = self.records, self.id(node)
        rows, edges = records.values[self._values[entity]], records.neighbours[self._edges[entity]]
        literals = records.literals[rows["literal"]].select("text", "language", "datatype")
        values = [
            Value(name, *rest)
            for name, rest in zip(records.properties.gather(rows["property"]), literals.rows(), strict=True)
        ]
        if (iri_name := records.entities["iri_name"][entity]) is not None:
            values.append(Value(NAME_IN_IRI, iri_name))
        names, neighbours = records.properties.gather(edges["role"] // 2), self.nodes.gather(edges["neighbour"])
        return Record(tuple(values), tuple(map(Relation, names, neighbours, edges["role"] % 2 == 1)))
