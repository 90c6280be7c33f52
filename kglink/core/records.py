"""A graph as the matcher sees it: entities with values, names and neighbours, and no helper nodes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Sparse, binary, incidence
from kglink.core.cache import Cacheable, cached
from kglink.core.frames import changes, renumbered
from kglink.core.text.identifiers import as_isbn_13
from kglink.core.vocabulary import terms_with_role

BATCH = 100_000  # values
BYTES_PER_FACT = 80  # that a step on all the facts of an input takes


@dataclass(frozen=True, eq=False)
class Records(Cacheable):
    # One row for each entity, whose id is its position: node, label, linkable, the KINDS of links.py, latitude,
    # longitude, and iri_name, the readable end of its IRI.
    entities: pl.DataFrame
    # The steps from an entity to a value or neighbour, joined by PATH_STEP; a property's id is its position.
    properties: pl.Series
    values: pl.DataFrame  # entity, property, text, language, number, year, month, day, scheme, literal
    literals: pl.DataFrame  # the values as they were typed, by their `literal`: text, datatype, language
    # entity, text, language, script, is_main, is_bare (a qualifier was cut off), is_related (a related synonym, which
    # may name something close by), written (a hash of it before folding).
    names: pl.DataFrame  # each entity's best names come first
    name_roles: pl.DataFrame  # property, role, merit, is_plural, in_cells (of a table): the properties that give names
    relations: pl.DataFrame  # subject, property, object
    types: pl.DataFrame  # entity, type (an entity)
    # Where the name had to be guessed: the properties that could be it, and how much each behaves like one.
    name_candidates: dict[str, float] = field(default_factory=dict)
    placeholders: tuple[str, ...] = ()
    unreadable_values: int = 0
    stands_for: pl.Series | None = None  # where only an excerpt was read: how many entities each counts for

    def __len__(self) -> int:
        return len(self.entities)

    @property
    def graph_size(self) -> int:
        """How many entities there are to be a neighbour or a type."""
        return len(self)

    @property
    def step_size(self) -> int:
        """About how many bytes it takes to make one part of their index. A stored one need not load its values."""
        return BYTES_PER_FACT * (int(self.property_uses["count"].sum()) + len(self.relations))

    @property
    def unread(self) -> int:
        """How many more entities the whole input has."""
        return 0 if self.stands_for is None else round(self.stands_for.sum()) - len(self)

    def only(self, keep: Flags) -> "Records":
        """These entities, numbered anew, and the facts among them."""

        def kept(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
            rows = np.logical_and.reduce([keep[frame[column].to_numpy()] for column in columns])
            return renumbered(frame.filter(rows), keep, *columns)

        return replace(
            self,
            entities=self.entities.filter(keep),
            stands_for=None if self.stands_for is None else self.stands_for.filter(keep),
            values=kept(self.values, "entity"),
            names=kept(self.names, "entity"),
            relations=kept(self.relations, "subject", "object"),
            types=kept(self.types, "entity", "type"),
        )

    def in_batches(self, work: Callable[["Records"], pl.DataFrame]) -> Iterator[pl.DataFrame]:
        """The rows that `work` gives for each `entity`, for a run of entities at a time, which bounds its memory.

        It sees their values, names and types, but no relations.
        """
        if len(self.values) <= BATCH:
            yield work(self)
            return
        size = max(len(self) * BATCH // len(self.values), 1)

        def own(frame: pl.DataFrame, start: int) -> pl.DataFrame:
            first, last = np.searchsorted(frame["entity"].to_numpy(), np.array([start, start + size], np.uint32))
            return frame[first:last].with_columns(pl.col("entity") - start)

        for start in range(0, len(self), size):
            frames: dict[str, Any] = {name: own(getattr(self, name), start) for name in ("values", "names", "types")}
            batch = replace(self, entities=self.entities.slice(start, size), relations=self.relations.clear(), **frames)
            yield work(batch).with_columns(pl.col("entity") + start)

    @cached_property
    def linkable(self) -> Flags:
        return self.entities["linkable"].to_numpy()

    @cached_property
    def is_property(self) -> Flags:
        """An ontology's properties. They are not `linkable`, since the classifier does not score them."""
        return self.entities["is_property"].to_numpy()

    @property
    def can_link(self) -> Flags:
        return self.linkable | self.is_property

    @cached_property
    def is_term(self) -> Flags:
        """The classes and concepts that can be linked."""
        return (self.entities["linkable"] & (self.entities["is_class"] | self.entities["is_concept"])).to_numpy()

    @cached_property
    def size(self) -> int:
        """How many entities can be linked."""
        return int(np.count_nonzero(self.linkable))

    @cached_property
    @cached
    def is_described(self) -> Flags:
        """Whether the graph says more of an entity than its class. Of the others it only mentions the IRI."""
        facts = self.relations.join(self.types, left_on=["subject", "object"], right_on=["entity", "type"], how="anti")
        subjects = pl.concat([facts["subject"], self.values["entity"]]).to_numpy()
        return np.bincount(subjects, minlength=len(self)) > 0

    @cached_property
    @cached
    def is_stub(self) -> Flags:
        """Whether the input only cites an entity, with a name and a type at most, where it says more of others."""
        is_name = pl.col("property").is_in(self.name_roles["property"].implode())
        is_name |= pl.lit(self.properties.is_in(terms_with_role("Gloss"))).gather("property")
        facts = self.relations.join(self.types, left_on=["subject", "object"], right_on=["entity", "type"], how="anti")
        subjects = pl.concat([facts["subject"], self.values.filter(~is_name)["entity"]]).to_numpy()
        says_more = np.bincount(subjects, minlength=len(self)) > 0
        is_cited = np.bincount(self.relations["object"].to_numpy(), minlength=len(self)) > 0
        others = says_more[says_more | ~is_cited & self.is_described]
        return np.asarray(is_cited & ~says_more & (2 * others.sum() > len(others)))

    @cached_property
    @cached
    def property_uses(self) -> pl.DataFrame:
        """Each `property` that has values, and their `count`, the most used first."""
        return self.values["property"].value_counts().sort("count", "property", descending=[True, False])

    @cached_property
    @cached
    def identifiers(self) -> pl.DataFrame:
        """`entity`, `scheme` and `term`, which is the same for every spelling of an identifier.

        The scheme is empty where it is not known. Equal terms of two different known schemes agree by accident.
        """
        found = self.values.filter(pl.col("scheme").is_not_null())
        # Ten bare digits may be an ISBN, so they get its term. A telephone number still equals only itself.
        term = as_isbn_13(found["text"].str.replace_all(" ", "", literal=True)).hash()
        found = found.select("entity", pl.col("scheme").cast(pl.String), term=term)
        return found.sort("entity", "term", "scheme", descending=[False, False, True]).filter(changes("entity", "term"))

    @cached_property
    @cached
    def neighbours(self) -> pl.DataFrame:
        """Each relation from both ends: entity, role, neighbour. An even role points out, an odd one in."""
        role = pl.col("property") * 2
        outward = self.relations.select(entity="subject", role=role, neighbour="object")
        return pl.concat([outward, self.relations.select(entity="object", role=role + 1, neighbour="subject")])

    @cached_property
    @cached
    def adjacent(self) -> Sparse:
        """Which entities are related, whatever the property and direction."""
        return binary(incidence(self.neighbours["entity"], self.neighbours["neighbour"], (len(self), self.graph_size)))


@dataclass(frozen=True, eq=False, kw_only=True)
class Drafts(Records):
    """Records that are not in the source, such as edits of one of its entities. Their neighbours are in it."""

    graph: Records
    original: int | None  # the entity of `graph` that they are edits of
    edges: pl.DataFrame  # entity, role, neighbour
    links: pl.DataFrame  # entity, neighbour, partner, probability: what each takes its neighbours to be linked to

    @property
    def graph_size(self) -> int:
        return len(self.graph)

    @cached_property
    def neighbours(self) -> pl.DataFrame:
        return self.edges


AnyRecords = TypeVar("AnyRecords", bound=Records)


def distinct_values(values: pl.DataFrame) -> pl.DataFrame:
    """The `values` of Records, in order. Of literals that read the same, the first stands for all."""
    key = ["entity", "property", "text", "language"]
    values = values.select(*key, "number", "year", "month", "day", "scheme", "literal")
    # Most cells hold one value, and numbers sort much faster than texts.
    cells = values["entity"].to_numpy().astype(np.int64) << 32 | values["property"].to_numpy()
    order = np.argsort(cells, kind="stable")
    follows = np.diff(cells[order], prepend=-1, append=-1) == 0
    shared = np.flatnonzero(follows[:-1] | follows[1:])
    tied = values[order[shared]].with_columns(row=order[shared]).sort(*key, "literal")
    order[shared] = np.where(tied.select(changes(*key)).to_series().to_numpy(), tied["row"].to_numpy(), -1)
    return values[order[order >= 0]]


PATH_STEP = "\t"
INVERSE_STEP = "^"
