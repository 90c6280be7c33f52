"""Literals read as what they are: text, numbers or dates."""

import polars as pl

from kglink.core.text.normalize import MAX_TEXT_LENGTH, fold
from kglink.core.vocabulary import XSD

_DATE_TYPES = [XSD + name for name in ("date", "dateTime", "dateTimeStamp", "gYear", "gYearMonth")]
_ZONE = r"(?:Z|[+-]\d\d:\d\d)?"
_DATE = rf"^(?<year>[+-]?\d{{3,4}})-(?<month>\d\d)(?:-(?<day>\d\d))?(?:[T ]\d\d:\d\d[\d:.]*)?{_ZONE}$"
_YEAR = rf"^([+-]?\d{{1,4}}){_ZONE}$"
_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?$"
_IDENTIFIER = r"^(?:0\d+|\+\d+|\d+[eE]\d+)$"  # reading these as numbers would lose what tells them apart
_EXACT_INTEGERS = 2.0**53
LIKE_A_YEAR = pl.col("number").is_between(1000, 2100).fill_null(False)
IS_DATED = pl.col("year").is_not_null() | LIKE_A_YEAR


def parse_literals(literals: pl.DataFrame) -> pl.DataFrame:
    """For each `text`, `datatype` and `language`: its comparable forms, in the same order.

    `raw` is the text as typed and `text` its canonical spelling, which is empty for a missing value. `number` is set
    for numbers, and `year`, `month` and `day` as far as a date gives them. An `unreadable` date stays text.
    """
    raw, datatype = pl.col("raw"), pl.col("datatype")
    year, month, day, number = pl.col("year"), pl.col("month"), pl.col("day"), pl.col("number")
    is_typed_date = datatype.is_in(_DATE_TYPES)
    is_identifier = datatype.str.ends_with("tring") & raw.str.contains(_IDENTIFIER)
    is_code = ~is_typed_date & day.is_null() & ~year.is_between(1500, 2100)  # such as 978-03
    last_day = month.replace_strict({2: 29, 4: 30, 6: 30, 9: 30, 11: 30}, default=31).fill_null(31)
    is_date = (month.fill_null(0) <= 12) & (day.fill_null(0) <= last_day) & ~is_code
    frame = (
        literals.select("datatype", "language", raw=pl.col("text").str.slice(0, MAX_TEXT_LENGTH).str.strip_chars())
        .with_columns(raw.str.extract_groups(_DATE).struct.unnest())
        .with_columns(year.fill_null(pl.when(is_typed_date).then(raw.str.extract(_YEAR))))
        .with_columns(pl.col("year", "month", "day").cast(pl.Int32, strict=False))
        .with_columns(pl.when(is_date).then(pl.col("year", "month", "day")))
        .with_columns(
            pl.col("month", "day").replace(0, None),  # Wikidata writes an unknown month or day as 00
            number=pl.when(raw.str.contains(_NUMBER) & ~is_identifier & ~is_typed_date)
            .then(raw.cast(pl.Float64, strict=False))
            .pipe(lambda value: pl.when(value.abs() < _EXACT_INTEGERS).then(value)),
        )
    )
    is_text = year.is_null() & number.is_null()
    folded = fold(frame.select(pl.when(is_text).then(raw).otherwise(pl.lit(""))).to_series())
    return frame.select(
        "raw",
        "number",
        "year",
        "month",
        "day",
        text=pl.when(is_text)
        .then(folded)
        .otherwise(pl.coalesce(spell_number(number), spell_date("year", "month", "day"))),
        language=pl.col("language").str.extract(r"^([a-z]*)").replace({"und": "", "mul": "", "zxx": ""}),
        unreadable=is_typed_date & year.is_null() & (raw != ""),
    )


def spell_number(number: pl.Expr) -> pl.Expr:
    whole = number.cast(pl.Int64, strict=False).cast(pl.String)
    return pl.when(number == number.floor()).then(whole).otherwise(number.round_sig_figs(12).cast(pl.String))


def spell_date(*parts: str) -> pl.Expr:
    return pl.concat_str(parts, separator="-", ignore_nulls=True)
