"""From ids as people type or paste them to the entities that they mean."""

import re
import unicodedata
from itertools import compress
from typing import NoReturn

import polars as pl

from kglink.core.bases import default_bases, retagged, tagged
from kglink.core.errors import InputError
from kglink.core.links import row_ids
from kglink.io.read.pair_tables import DEFUSED
from kglink.project.decisions import INVERSES, PAIR
from kglink.project.entities import Entities

Bases = tuple[str | None, str | None]


def unbracketed(typed: str) -> str:
    return typed.strip().removeprefix("<").removesuffix(">")


def meant(entities: Entities, typed: pl.DataFrame, bases: Bases) -> pl.DataFrame:
    """The `source`, `target` and `verdict` that each row means. An error starts with the row's `place`."""
    rows, is_exact = typed.to_dicts(), entities.has(typed)
    for row in compress(rows, ~is_exact):
        try:
            if row["target"] is None:
                row["source"] = meant_source(entities, row["source"], bases)
                continue
            source = _name(entities, "source", row["source"], bases[0])
            row["source"], row["target"] = meant_pair(entities, (row["source"], row["target"]), bases)
        except InputError as error:
            raise InputError(f"{row['place']}{error}") from None
        if row["source"] != source:  # the ids came in the other order
            row["verdict"] = INVERSES.get(row["verdict"], row["verdict"])
    return entities.oriented(pl.DataFrame(rows, typed.schema))


def meant_source(entities: Entities, typed: str, bases: Bases) -> str:
    return _name(entities, "source", typed, bases[0]) or _missing(entities, "source", typed)


def meant_pair(entities: Entities, typed: tuple[str, str], bases: Bases) -> tuple[str, str]:
    """The source's name and the target's. `bases` are those under which the rows of tables are published."""

    def names(ids: tuple[str, str]) -> list[str | None]:
        return [_name(entities, *end) for end in zip(PAIR, ids, bases, strict=True)]

    found, turned = names(typed), names(typed[::-1])
    if turned.count(None) < found.count(None):
        if not all(entities.are_rows):
            typed, found = typed[::-1], turned
        elif None not in turned:  # with two tables, this may as well be a slip that happens to name other rows
            raise InputError(f"'{typed[0]}' and '{typed[1]}' fit only the other way round. Give the source's id first.")
    source, target = found
    if source is None or target is None:
        _missing(entities, PAIR[found.index(None)], typed[found.index(None)])
    return source, target


def _missing(entities: Entities, side: str, name: str) -> NoReturn:
    place = "project" if entities.is_pool else side
    raise InputError(f"The {place} has no entity '{name}'. {_hint(entities.sides[PAIR.index(side)], name)}")


def _name(entities: Entities, side: str, typed: str, base: str | None) -> str | None:
    """An id that is there exactly as typed comes first."""
    bare = unbracketed(typed)
    spellings = [typed, bare, re.sub(DEFUSED, r"\1\2", bare)]
    if base:
        spellings += row_ids(pl.Series([bare]), base).values()
    for given in default_bases(pl.Series([bare])) if entities.is_pool else ():  # its tag may be another, or left out
        nodes = entities.sides[0]["node"]
        first_row = nodes.slice(nodes.search_sorted(tagged(given, "")), 1)
        spellings += retagged(pl.Series([bare]), default_bases(first_row)).to_list()
    spellings += [unicodedata.normalize("NFC", bare), unicodedata.normalize("NFD", bare)]
    return next(iter(entities.look_up(side, pl.Series(spellings))["node"].drop_nulls()), None)


def _hint(table: pl.DataFrame, name: str) -> str:
    from rapidfuzz import process
    from rapidfuzz.distance import Levenshtein

    table = table.filter("linkable")
    # A spreadsheet drops leading zeros.
    has_the_end = pl.col("node").str.extract(r"([^/#:]+)$").str.strip_chars_start("0") == name.lstrip("0")
    if len(meant := table.filter((pl.col("label") == name) | has_the_end)["node"]):
        return f"Did you mean '{meant[0]}'?"
    nearest = process.extractOne(name, table["node"].to_list(), scorer=Levenshtein.distance)
    return f"The nearest id is '{nearest[0]}'." if nearest else "Check the id."
