"""Reads what an entity's values say. It looks at no other entity, so a query is read as a whole input is."""

from typing import NamedTuple

import polars as pl

from kglink.core.text.names import life_dates, spelt
from kglink.core.text.normalize import fold, where
from kglink.core.text.values import parse_literals
from kglink.core.vocabulary import KGLINK, STRING, XSD
from kglink.prepare.describe.dates import Dates
from kglink.prepare.describe.identifiers import Schemes
from kglink.prepare.describe.name_roles import ACRONYM, ALIAS, RELATED
from kglink.prepare.describe.names import entity_names
from kglink.prepare.describe.placeholders import are_fillers

LIFE_DATES = {"birth": KGLINK + "born", "death": KGLINK + "died"}  # the properties of a heading's years
_ENDS_IN_A_YEAR = r"[0-9]{3}[-–—?.,) ]*$"
_BARE_COMMA = r"([^\d\s]),([^\d\s])"  # a heading has a space after its comma, and a chemical has digits around it


class Reading(NamedTuple):
    values: pl.DataFrame  # entity, property, literal, and what `parse_literals` gives
    literals: pl.DataFrame  # those given, and then those made from them
    names: pl.DataFrame  # as `entity_names` gives them


class Reader:
    """The last of `properties` stands for any that they lack. `roles` are the `name_roles` of Records."""

    def __init__(self, properties: pl.Series, roles: pl.DataFrame) -> None:
        self._dates, self._schemes = Dates(properties), Schemes(properties)
        every = properties.to_frame().with_row_index("property")
        self._roles = every.join(roles, on="property", how="left", maintain_order="left").select("role", "merit")
        self._is_name = self._roles["role"].is_not_null()
        cells = roles.filter("in_cells")
        self._plurals = cells.filter("is_plural")["property"].to_list()
        self._lists = (
            self._plurals + cells.filter(pl.col("role").is_in([ALIAS, ACRONYM, RELATED]))["property"].to_list()
        )
        places = {part: properties.index_of(name) for part, name in LIFE_DATES.items()}
        self._life = {part: len(properties) - 1 if place is None else place for part, place in places.items()}

    def __call__(self, values: pl.DataFrame, literals: pl.DataFrame, in_iris: pl.Series) -> Reading:
        values = self._schemes.applied(values)
        is_name = self._is_name.gather(values["property"])
        parts, dates = self._dates.joined(values)
        is_kept = (~is_name & ~self._dates.are_missing(values)).scatter(parts, False)
        named, found = values.filter(is_name), [values.filter(is_kept)]
        if len(dates):
            dates, literals = _added(dates, XSD + "date", literals)
            found.append(dates)

        if (is_list := self._are_lists(named)).any():
            listed, literals = _added(self._split(named.filter(is_list)), STRING, literals)
            named = pl.concat([named.filter(~is_list), listed.filter(~are_fillers(listed))])

        named = named.with_columns(label="raw")
        rows = named["raw"].str.contains(_ENDS_IN_A_YEAR).arg_true()
        if len(rows) and len(cut := life_dates(named["raw"].gather(rows)).with_columns(row=rows).drop_nulls("name")):
            years, literals = _added(self._years(cut, named), XSD + "gYear", literals)
            found.append(years)
            changed = {"raw": cut["name"], "text": fold(cut["name"]), "scheme": None}
            named = named.with_columns(named[name].clone().scatter(cut["row"], new) for name, new in changed.items())

        # A name that is a number, a date or an identifier keeps that spelling as a value.
        is_text = named.select(pl.all_horizontal(pl.col("number", "year", "scheme").is_null())).to_series()
        name = spelt(named["raw"], named["text"].zip_with(is_text, where(named["raw"], ~is_text, fold)))
        found.append(named.with_columns(text=name.zip_with(is_text, named["text"])).select(values.columns))
        named = named.select("entity", "literal", "raw", "label", "language", text=name).hstack(
            self._roles[named["property"]]
        )
        return Reading(pl.concat(found), literals, entity_names(named, in_iris))

    def _are_lists(self, named: pl.DataFrame) -> pl.Series:
        raw, own = pl.col("raw"), pl.col("property")
        is_list = own.is_in(self._lists) & raw.str.contains("[;|]")
        return named.select(is_list | own.is_in(self._plurals) & raw.str.contains(_BARE_COMMA)).to_series()

    def _split(self, cells: pl.DataFrame) -> pl.DataFrame:
        raw, is_plural = pl.col("raw"), pl.col("property").is_in(self._plurals)
        with_bars = pl.when(is_plural).then(raw.str.replace_all(_BARE_COMMA, "$1|$2")).otherwise(raw)
        listed = cells.select("entity", "property", "language", text=with_bars.str.extract_all("[^;|]+"))
        return listed.explode("text", empty_as_null=False).with_columns(pl.col("text").str.strip_chars())

    def _years(self, cut: pl.DataFrame, named: pl.DataFrame) -> pl.DataFrame:
        cut = cut.with_columns(entity=named["entity"].gather(cut["row"]))
        return pl.concat(
            cut.drop_nulls(part).select("entity", property=pl.lit(number, pl.UInt32), text=part)
            for part, number in self._life.items()
        )


def _added(texts: pl.DataFrame, datatype: str, literals: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """`entity`, `property` and `text` as parsed values, and `literals` with theirs after them."""
    language = pl.col("language") if "language" in texts.columns else pl.lit("")
    texts = texts.sort("entity", "property", "text").with_columns(datatype=pl.lit(datatype), language=language)
    own = texts.select(literals.columns).unique(maintain_order=True).with_row_index("literal", len(literals))
    values = texts.join(own, on=literals.columns, maintain_order="left").select("entity", "property", "literal")
    values = values.hstack(parse_literals(own).drop("unreadable")[values["literal"] - len(literals)])
    return values.filter(pl.col("text") != ""), pl.concat([literals, own.drop("literal")])
