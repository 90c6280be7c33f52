"""One entity as a person would list it, in its input's own words."""

from dataclasses import dataclass
from typing import NamedTuple

from kglink.core.settings import Side
from kglink.core.vocabulary import STRING

NAME_IN_IRI = "@id"  # the property under which a readable end of the IRI is listed


class Value(NamedTuple):
    property: str  # a predicate or column, or a path of them through helper nodes, joined by PATH_STEP
    text: str
    language: str = ""
    datatype: str = STRING


class Relation(NamedTuple):
    property: str
    neighbour: str
    inward: bool = False  # the neighbour is the subject


@dataclass(frozen=True)
class Record:
    values: tuple[Value, ...] = ()
    relations: tuple[Relation, ...] = ()
    # A neighbour is linked as it was in the run, except for these pairs of a neighbour and a target entity.
    linked: frozenset[tuple[str, str]] = frozenset()
    unlinked: frozenset[tuple[str, str]] = frozenset()
    absent: frozenset[tuple[Side, str]] = frozenset()  # rivals that are supposed not to be in their input
