"""Literals read as what they are: text, numbers or dates."""

import polars as pl

from kglink.core.text.identifiers import read_identifiers, shows_scheme
from kglink.core.text.normalize import fold, repaired
from kglink.core.vocabulary import XSD

_DATE_TYPES = [XSD + name for name in ("date", "dateTime", "dateTimeStamp", "gYear", "gYearMonth")]
_ZONE = r"(?:Z|[+-]\d\d:\d\d)?"
_DATE = rf"^(?<year>[+-]?\d{{3,4}})-(?<month>\d\d)(?:-(?<day>\d\d))?(?:[T ]\d\d:\d\d[\d:.]*)?{_ZONE}$"
_YEAR = rf"^([+-]?\d{{1,4}}){_ZONE}$"
_NUMBER = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d{1,2})?$"
_IDENTIFIER = r"^(?:0\d+|\+\d+|\d+[eE]\d+)$"  # reading these as numbers would lose what tells them apart
_PERIOD = r"^(?:[a-z]+ )*(?:1\d|20)\d\d(?: (?:[a-z]+|\d\d|(?:1\d|20)\d\d))+$"
_FRACTIONS = r"(?:^|[ (])-?\d{1,3}\.\d+[ ,]+-?\d{1,3}\.\d+\)?$"  # a point on the map
_EXACT_INTEGERS = 2.0**53
LIKE_A_YEAR = pl.col("number").is_between(1000, 2100).fill_null(False)
IS_DATED = pl.col("year").is_not_null() | LIKE_A_YEAR


def parse_literals(literals: pl.DataFrame) -> pl.DataFrame:
    """For each `text`, `datatype` and `language`: its comparable forms, in the same order.

    `raw` is the text as typed and `text` its canonical spelling, which is empty for a missing value. `number` is set
    for numbers, and `year`, `month` and `day` as far as a date gives them. An `unreadable` date stays text.
    `scheme` is set for an identifier, and is empty where its form does not tell which kind it is.
    """
    raw, datatype = pl.col("raw"), pl.col("datatype")
    year, month, day, number = pl.col("year"), pl.col("month"), pl.col("day"), pl.col("number")
    is_typed_date = datatype.is_in(_DATE_TYPES)
    is_identifier = datatype.str.ends_with("tring") & raw.str.contains(_IDENTIFIER)
    is_code = ~is_typed_date & day.is_null() & ~year.is_between(1500, 2100)  # such as 978-03
    last_day = month.replace_strict({2: 29, 4: 30, 6: 30, 9: 30, 11: 30}, default=31).fill_null(31)
    is_date = (month.fill_null(0) <= 12) & (day.fill_null(0) <= last_day) & ~is_code
    frame = (
        literals.select("datatype", "language", raw=repaired(literals["text"]).str.strip_chars())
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
    parsed = frame.select(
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
    return _with_identifiers(parsed)


def _with_identifiers(parsed: pl.DataFrame) -> pl.DataFrame:
    text, number = pl.col("text"), pl.col("number")
    # Too many digits to agree by chance, as in a telephone number. Round numbers, fractions and periods have few.
    digits = text.str.strip_chars_end("0 ").str.count_matches("[0-9]")
    is_code = (digits >= 6) & (2 * digits > text.str.len_bytes() - text.str.count_matches(" ", literal=True))
    is_code &= ~text.str.contains(_PERIOD) & ~pl.col("raw").str.contains(_FRACTIONS)
    rows = parsed.select(pl.arg_where(pl.col("year").is_null() & text.str.contains(r"(?:[0-9].*){6}"))).to_series()
    if len(rows):
        rows = rows.filter(parsed[rows].select(is_code & (number == number.floor()).fill_null(True)).to_series())
    scheme = pl.repeat(None, len(parsed), dtype=pl.Categorical, eager=True).scatter(rows, "").rename("scheme")
    rows = parsed.select(pl.arg_where(shows_scheme(pl.col("raw")))).to_series()
    if rows.is_empty():
        return parsed.with_columns(scheme)
    read = read_identifiers(parsed["raw"].gather(rows))
    return parsed.with_columns(
        scheme.scatter(rows, read["scheme"].cast(pl.Categorical)),
        parsed["text"].clone().scatter(rows, read["text"]),
        parsed["number"].clone().scatter(rows, None),
    )


def spell_number(number: pl.Expr) -> pl.Expr:
    whole = number.cast(pl.Int64, strict=False).cast(pl.String)
    return pl.when(number == number.floor()).then(whole).otherwise(number.round_sig_figs(12).cast(pl.String))


def spell_date(*parts: str) -> pl.Expr:
    return pl.concat_str(parts, separator="-", ignore_nulls=True)
