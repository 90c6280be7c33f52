"""Changes to a record, in a form that a program can apply to its own data."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from kglink.core.settings import Side
from kglink.core.vocabulary import STRING
from kglink.linker.matcher.record import Record, Relation, Value


@dataclass(frozen=True, kw_only=True)
class Edit:
    """`before` is None for something added, and `after` for something removed.

    They are whole texts for a value, and neighbours for a relation. For a link they are the target entities that
    `neighbour` is linked to. An entity is a rival that is taken out of its input.
    """

    side: Side = "source"
    property: str
    before: str | None = None
    after: str | None = None
    kind: Literal["value", "relation", "link", "entity"] = "value"
    language: str = ""
    datatype: str = STRING
    inward: bool = False  # the neighbour is the subject
    neighbour: str | None = None


def rewriting(value: Value, before: str | None, after: str | None) -> Edit:
    return Edit(property=value.property, before=before, after=after, language=value.language, datatype=value.datatype)


def apply_edits(record: Record, edits: Iterable[Edit]) -> Record:
    values, relations = dict.fromkeys(record.values), dict.fromkeys(record.relations)
    linked, unlinked, added = set(record.linked), set(record.unlinked), []
    absent = set(record.absent)
    for edit in edits:
        if edit.before is not None:
            if edit.kind == "value":
                values.pop(Value(edit.property, edit.before, edit.language, edit.datatype), None)
            elif edit.kind == "relation":
                relations.pop(Relation(edit.property, edit.before, edit.inward), None)
            elif edit.kind == "entity":
                absent.add((edit.side, edit.before))
            else:
                unlinked.add((str(edit.neighbour), edit.before))
        if edit.after is not None:
            if edit.kind == "value":
                added.append(Value(edit.property, edit.after, edit.language, edit.datatype))
            elif edit.kind == "relation":
                relations[Relation(edit.property, edit.after, edit.inward)] = None
            else:
                linked.add((str(edit.neighbour), edit.after))
    values |= dict.fromkeys(added)
    return Record(tuple(values), tuple(relations), frozenset(linked), frozenset(unlinked), frozenset(absent))
