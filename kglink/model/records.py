"""A graph as the matcher sees it: entities with values, names and neighbours, and no helper nodes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from kglink.model.arrays import Flags, Sparse, binary, incidence


@dataclass(frozen=True, eq=False)
class Records:
    # One row for each entity, whose id is its position: node, label, linkable, is_class, latitude, longitude.
    entities: pl.DataFrame
    # The steps from an entity to a value or neighbour, joined by PATH_STEP; a property's id is its position.
    properties: pl.Series
    values: pl.DataFrame  # entity, property, text, language, number, year, month, day
    # entity, text, language, script, is_main, is_bare (a qualifier was cut off), written (a hash of it before folding).
    names: pl.DataFrame  # each entity's best names come first
    relations: pl.DataFrame  # subject, property, object
    types: pl.DataFrame  # entity, type (an entity)
    placeholders: tuple[str, ...] = ()
    unreadable_values: int = 0

    def __len__(self) -> int:
        return len(self.entities)

    @cached_property
    def linkable(self) -> Flags:
        return self.entities["linkable"].to_numpy()

    @cached_property
    def size(self) -> int:
        """How many entities can be linked."""
        return int(np.count_nonzero(self.linkable))

    @cached_property
    def is_described(self) -> Flags:
        """Whether the graph says more of an entity than its class. Of the others it only mentions the IRI."""
        facts = self.relations.join(self.types, left_on=["subject", "object"], right_on=["entity", "type"], how="anti")
        subjects = pl.concat([facts["subject"], self.values["entity"]]).to_numpy()
        return np.bincount(subjects, minlength=len(self)) > 0

    @cached_property
    def neighbours(self) -> pl.DataFrame:
        """Each relation from both ends: entity, role, neighbour. An even role points out, an odd one in."""
        role = pl.col("property") * 2
        outward = self.relations.select(entity="subject", role=role, neighbour="object")
        return pl.concat([outward, self.relations.select(entity="object", role=role + 1, neighbour="subject")])

    @cached_property
    def adjacent(self) -> Sparse:
        """Which entities are related, whatever the property and direction."""
        return binary(incidence(self.neighbours["entity"], self.neighbours["neighbour"], (len(self), len(self))))


PATH_STEP = "\t"
INVERSE_STEP = "^"
