"""One side's facts, indexed: who holds which thing in which role. A thing is a value, a word or a neighbour."""

from functools import cached_property

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from kglink.core.arrays import Flags, Floats, Ids, Sparse, are_first, found_at, looked_up
from kglink.core.execution import current
from kglink.core.frames import distinct_ids
from kglink.core.graph import positions
from kglink.core.groups import Groups
from kglink.core.records import Records
from kglink.core.text import terms

MAX_ROLES = 24  # for one thing, which bounds the cost of a hub
MAX_WORD_USES = 200


class Holdings:
    """A key is a thing in a role. Keys are in the order of their things, and then of their roles."""

    def __init__(self, facts: pl.DataFrame, records: Records, roles_per_property: int, most: float = np.inf) -> None:
        """`facts` has `thing`, `role` and `entity`. A thing with more than `most` facts is too common to count."""
        self.roles_per_property, self.width = roles_per_property, max(len(records.properties), 1) * roles_per_property
        things = facts["thing"].unique().sort()
        facts = current().kept(facts.select(positions("thing", things), "role", "entity"))
        self.things, self.is_telling = things.to_numpy(), np.bincount(facts["thing"], minlength=len(things)) <= most
        thing, role, entity = (column.to_numpy() for column in distinct_ids(facts))
        new_key = are_first(thing) | are_first(role)
        self.thing, self.role = thing[new_key].astype(np.int32), role[new_key].astype(np.int32)
        starts = np.append(np.flatnonzero(new_key), len(entity))
        self.holders = csr_matrix((np.ones(len(entity), np.int8), entity, starts), (len(self.role), len(records)))
        self.uses: Floats = np.diff(starts).astype(np.float32)
        self.entities = len(records) + records.unread
        if records.stands_for is not None:
            self.uses = (self.holders @ records.stands_for.to_numpy()).astype(np.float32)
            self.is_telling &= np.bincount(self.thing, self.uses) <= most
        # Each thing's keys, the most used first where it has too many.
        self.groups, self.ranked = (
            Groups(self.thing, len(self.things), MAX_ROLES),
            np.arange(len(self.role), dtype=np.int32),
        )
        crowded = np.flatnonzero((self.groups.counts == MAX_ROLES)[self.thing])
        self.ranked[crowded] = crowded[np.lexsort((-self.uses[crowded], self.thing[crowded]))]

    def roles(self, times: Floats | Flags) -> Sparse:
        """How many facts each entity has in each role, where each thing counts so many `times`."""
        keys = len(self.role)
        roles = csr_matrix((times[self.thing].astype(np.float32), self.role, np.arange(keys + 1)), (keys, self.width))
        return (roles.T.tocsr() @ self.holders).T.tocsr()

    @cached_property
    def telling_roles(self) -> Sparse:
        return self.roles(self.is_telling)

    def count_as_in(self, graph: "Holdings", things: Ids) -> None:
        """Take the number of uses from `graph`, which calls our things `things`."""
        place, is_known = found_at(graph.things, things)
        self.is_telling[is_known] = graph.is_telling[place[is_known]]
        ours = np.where(is_known[self.thing], place[self.thing] * self.width + self.role, -1)
        self.uses = looked_up(graph.codes, graph.uses, ours, 1.0)

    @cached_property
    def codes(self) -> Ids:
        return self.thing.astype(np.int64) * self.width + self.role


def held_values(records: Records) -> Holdings:
    return Holdings(pl.concat(records.in_batches(_values)), records, terms.GRAINS)


def _values(records: Records) -> pl.DataFrame:
    role = pl.col("property") * terms.GRAINS + pl.col("grain")
    return terms.value_keys(records.values).select("entity", role=role, thing="term")


def held_words(records: Records) -> Holdings:
    return Holdings(pl.concat(records.in_batches(_words)), records, 1, MAX_WORD_USES)


def _words(records: Records) -> pl.DataFrame:
    texts = records.values.filter(pl.col("year").is_null())
    found = pl.concat([terms.words(texts.filter(pl.col("number").is_null())), terms.codes(texts)])
    return found.select("entity", role="property", thing="term")


def held_neighbours(records: Records) -> Holdings:
    return Holdings(records.neighbours.rename({"neighbour": "thing"}), records, 2)
