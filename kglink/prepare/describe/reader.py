"""Reads what an entity's values say. It looks at no other entity, so a query is read as a whole input is."""

from typing import NamedTuple

import numpy as np
import polars as pl

from kglink.core.text.names import life_dates, spelt
from kglink.core.text.values import parse_literals
from kglink.core.vocabulary import KGLINK, STRING, XSD
from kglink.prepare.describe.dates import Dates
from kglink.prepare.describe.identifiers import Schemes
from kglink.prepare.describe.name_roles import ACRONYM, ALIAS, PARTS, RELATED
from kglink.prepare.describe.names import entity_names
from kglink.prepare.describe.placeholders import are_fillers

LIFE_DATES = {"birth": KGLINK + "born", "death": KGLINK + "died"}  # the properties of a heading's years


class Reading(NamedTuple):
    values: pl.DataFrame  # entity, property, literal, and what `parse_literals` gives
    literals: pl.DataFrame  # those given, and then those made from them
    names: pl.DataFrame  # as `entity_names` gives them


class Reader:
    """The last of `properties` stands for any that they lack. `roles` are the `name_roles` of Records."""

    def __init__(self, properties: pl.Series, roles: pl.DataFrame) -> None:
        self._dates, self._schemes, self._roles = Dates(properties), Schemes(properties), roles
        self._is_name = pl.Series(np.isin(np.arange(len(properties)), roles["property"].to_numpy()))
        has_lists = pl.col("in_cells") & (pl.col("role").is_in([ALIAS, ACRONYM, RELATED]) | pl.col("is_plural"))
        self._lists = roles.filter(has_lists).select("property", "is_plural")
        places = {part: properties.index_of(name) for part, name in LIFE_DATES.items()}
        self._life = {part: len(properties) - 1 if place is None else place for part, place in places.items()}

    def __call__(self, values: pl.DataFrame, literals: pl.DataFrame, in_iris: pl.Series) -> Reading:
        values = self._schemes.applied(values)
        is_name = self._is_name.gather(values["property"])
        parts, dates = self._dates.joined(values)
        is_kept = (~is_name & ~self._dates.are_missing(values)).scatter(parts, False)
        named, values = values.filter(is_name), values.filter(is_kept)
        dates, literals = _added(dates.with_columns(datatype=pl.lit(XSD + "date"), language=pl.lit("")), literals)

        whole, listed = self._split(named)
        listed, literals = _added(listed, literals)
        named = pl.concat([whole, listed.filter(~are_fillers(listed))]).join(self._roles, on="property")
        named, years = self._without_life_dates(named)
        years, literals = _added(years, literals)

        is_text = pl.col("number").is_null() & pl.col("year").is_null() & pl.col("scheme").is_null()
        text = pl.when(is_text & ~pl.col("role").is_in(PARTS)).then(spelt(named["raw"])).otherwise("text")
        values = pl.concat([values, dates, years, named.with_columns(text=text).select(values.columns)])
        return Reading(values, literals, entity_names(named, in_iris))

    def _split(self, named: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The values that hold one name, and a literal's columns for each name in the cells that hold several."""
        raw = pl.col("raw")
        # A heading has a space after its comma, and a chemical has digits around it.
        with_bars = pl.when("is_plural").then(raw.str.replace_all(r"([^\d\s]),([^\d\s])", "$1|$2")).otherwise(raw)
        cells = named.with_row_index().join(self._lists, on="property").with_columns(raw=with_bars)
        cells = cells.filter(raw.str.contains("[;|]"))
        listed = cells.select("entity", "property", "language", text=raw.str.extract_all("[^;|]+"))
        listed = listed.explode("text", empty_as_null=False).with_columns(
            pl.col("text").str.strip_chars(), datatype=pl.lit(STRING)
        )
        return named.filter(~pl.int_range(pl.len(), dtype=pl.UInt32).is_in(cells["index"].implode())), listed

    def _without_life_dates(self, named: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
        """The names, with a `label` that keeps the dates, and a literal's columns for each year."""
        rows = named["raw"].str.contains(r"[0-9]{3}[-–—?.,) ]*$").arg_true()
        found = life_dates(named["raw"].gather(rows)).with_columns(row=rows, entity=named["entity"].gather(rows))
        found = found.drop_nulls("name")
        years = pl.concat(
            found.drop_nulls(part).select("entity", property=pl.lit(number, pl.UInt32), text=part)
            for part, number in self._life.items()
        )
        named = named.with_columns(label="raw", raw=named["raw"].clone().scatter(found["row"], found["name"]))
        return named, years.with_columns(datatype=pl.lit(XSD + "gYear"), language=pl.lit(""))


def _added(typed: pl.DataFrame, literals: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`typed` as parsed values, and `literals` with theirs after them."""
    typed = typed.sort("entity", "property", "text")
    own = typed.select(literals.columns)
    values = typed.with_row_index("literal", len(literals)).select("entity", "property", "literal")
    return values.hstack(parse_literals(own)).filter(pl.col("text") != ""), pl.concat([literals, own])
