"""Dates as tables hold them: spread over columns for year, month and day, or filled in with a zero."""

import polars as pl

from kglink.core.records import PATH_STEP
from kglink.core.text.normalize import term_words

_PARTS = {
    "year": r"year|jahr|annee|jaar|\b(?:yr|yyyy|anno|ano)\b",
    "month": r"month|monat|maand|\b(?:mon|mo|mm|mois|mes|mese)\b",
    "day": r"day|tag\b|\b(?:dd|jour|dia|giorno|dag)\b",
}
_DATE_WORDS = (
    rf"(?:{_PARTS['year']}|date|datum|\b(?:born|died|birth|death|founded|established))(?: of \w+)?$|^(?:year|date)\b"
)
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NO_YEARS = [0, 9999]


class Dates:
    """Reads dates from the values of these properties."""

    def __init__(self, properties: pl.Series) -> None:
        words = term_words(properties.str.split(PATH_STEP).list.last())
        self._is_dated = words.str.contains(_DATE_WORDS)
        named = pl.DataFrame(
            {"words": words, "owner": properties.str.replace(f"[^{PATH_STEP}]*$", "")}
        ).with_row_index()
        year, month, day = (
            named.filter(pl.col("words").str.contains(pattern))
            .select("owner", pl.col("index").alias(part), stem=pl.col("words").str.replace(pattern, "*"))
            .unique(["owner", "stem"], keep="none")
            for part, pattern in _PARTS.items()
        )
        key = ["owner", "stem"]
        self._spread = year.join(month, on=key).join(day, on=key, how="left").select(*_PARTS).sort("year").rows()

    def are_missing(self, values: pl.DataFrame) -> pl.Series:
        is_dated = pl.lit(self._is_dated).gather("property")
        year = pl.coalesce("year", pl.when(is_dated).then("number"))
        return values.select(year.is_in([float(year) for year in _NO_YEARS]).fill_null(False)).to_series()

    def joined(self, values: pl.DataFrame) -> tuple[pl.Series, pl.DataFrame]:
        """The rows of `values` that are parts of dates, and those dates: `entity`, `text` and the year's `property`."""
        used = [pl.Series(dtype=pl.UInt32)]
        dates = [pl.DataFrame(schema={"entity": pl.UInt32, "property": pl.UInt32, "text": pl.String})]
        present = set(values["property"].unique()) if self._spread else set()
        for properties in (own for own in self._spread if present.issuperset(own[:2])):
            years, months, days = (_part(values, *each) for each in zip(_PARTS, properties, strict=True))
            found = years.filter(pl.col("year").is_between(100, 2999)).join(months, on="entity")
            found = found.filter(pl.col("month").is_between(1, 12)).join(days, on="entity", how="left")
            parts = (pl.col(part).cast(pl.String).str.zfill(4 if part == "year" else 2) for part in _PARTS)
            text = pl.concat_str(parts, separator="-", ignore_nulls=True)
            dates.append(found.select("entity", property=pl.lit(properties[0], pl.UInt32), text=text))
            used += [found[f"{part}_row"].drop_nulls() for part in _PARTS]
        return pl.concat(used), pl.concat(dates)


def _part(values: pl.DataFrame, part: str, number: int | None) -> pl.DataFrame:
    """`entity`, the part of its date, and the row that holds it."""
    rows = values["property"].eq_missing(number).arg_true()
    text = pl.col("text")
    by_name = text.str.head(3).replace_strict(_MONTHS, range(1, 13), default=None, return_dtype=pl.Int32)
    read = (
        text.cast(pl.Int32, strict=False).fill_null(by_name) if part == "month" else text.cast(pl.Int32, strict=False)
    )
    found = values[rows, ["entity", "text"]].select("entity", read.alias(part), rows.alias(f"{part}_row"))
    return found.filter(pl.col("entity").is_unique(), pl.col(part).is_not_null())
