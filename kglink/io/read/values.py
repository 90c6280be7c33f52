"""Bring a column's numbers and dates to one spelling, where the column allows only one reading."""

import re
from collections.abc import Callable

import polars as pl

Doubt = Callable[[str], None]

# This share of a column's distinct cells must look like numbers or dates. The others, such as "n/a", stay as typed.
_MAJORITY = 0.5

ROUNDED = r"^[1-9](?:[.,][0-9]{1,14})?E\+[12][0-9]$"  # how a spreadsheet writes a number whose last digits it drops

_GAP = r"[ \u00A0\u202F'’]"
_NUMBER_LIKE = rf"^[+\-−]?[0-9](?:[0-9.,]|{_GAP})*$"
_WITH_POINT = rf"^[+\-−]?(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:,|{_GAP})[0-9]{{3}})+)(?:\.[0-9]+)?$"
_WITH_COMMA = rf"^[+\-−]?(?:[0-9]+|[1-9][0-9]{{0,2}}(?:(?:\.|{_GAP})[0-9]{{3}})+)(?:,[0-9]+)?$"

_TIME = r"[ T]([0-9]{1,2}:[0-9:.]+(?: [AaPp][Mm])?)(Z|[+-][0-9:]+)?$"
_CLOCKS = ("%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p")
_DAY, _MONTH = r"[0-3]?[0-9](?:st|nd|rd|th)?", r"\pL{3,10}"
_DATE_LIKE = (
    r"^(?:[0-9]{4}[/.-][0-9]{1,2}[/.-][0-9]{1,2}"
    rf"|(?:{_DAY}[/. -]{{1,2}}(?:{_DAY}|{_MONTH})|{_MONTH}\.? {_DAY})[/., -]{{1,2}}(?:[0-9]{{2}}){{1,2}})$"
)
_DATE_COLUMN = re.compile(r"(?<![a-z])(date|born|died|dob)|date$", re.IGNORECASE)
_DAY_COUNT = r"^[1-5][0-9]{4}(\.[0-9]+)?$"
_SURE_DATES = ("%Y %m %d", "%d %B %Y", "%B %d %Y")


def plain_values(column: str, cells: pl.Series, doubt: Doubt) -> pl.Series:
    """The cells with numbers as `-1234.5` and dates as ISO 8601. Where two readings fit, as typed, with a `doubt`."""
    distinct = cells.drop_nulls().unique(maintain_order=True)
    if not _mostly(distinct.str.contains("[0-9]")):
        return cells
    if _DATE_COLUMN.search(column) and _mostly(distinct.str.contains(_DAY_COUNT)):
        doubt("it seems to hold a spreadsheet's counts of days. Format it as dates and save it again")
    if len(rounded := distinct.filter(distinct.str.contains(ROUNDED))):
        doubt(f"'{rounded[0]}' seems to be a long number that a spreadsheet rounded. If it is a code, store it as text")
    plain = _plain_dates(_plain_numbers(distinct, doubt), doubt)
    return cells if plain.equals(distinct) else cells.replace(distinct, plain)


def _mostly(fits: pl.Series) -> bool:
    return fits.any() and fits.sum() >= _MAJORITY * len(fits)


def _plain_numbers(cells: pl.Series, doubt: Doubt) -> pl.Series:
    is_number = cells.str.contains(_NUMBER_LIKE)
    numbers = cells.filter(is_number)
    if not _mostly(is_number) or _is_code(numbers):
        return cells
    fits_point, fits_comma = (numbers.str.contains(pattern).all() for pattern in (_WITH_POINT, _WITH_COMMA))
    if fits_point and fits_comma and len(marked := numbers.filter(numbers.str.contains("[.,]"))):
        # Measurements may all have three decimals, but then no whole number stands among them.
        if "," in marked[0] or numbers.str.contains("^[1-9][0-9]{0,2}$").any():
            doubt(f"'{marked[0]}' may have decimals or thousands. Write the numbers with no thousands marks")
        return cells
    if not (fits_point or fits_comma):
        return cells
    plain = cells.str.replace_all(f"{_GAP}|" + ("," if fits_point else r"\."), "").str.replace_many(
        {",": ".", "−": "-"}
    )
    return plain.zip_with(is_number, cells)


def _is_code(numbers: pl.Series) -> bool:
    """Groups of digits with no comma and all of one length, as in `912 345 678`, are phone or register numbers."""
    return not numbers.str.contains(",").any() and numbers.str.len_chars().n_unique() == 1


def _plain_dates(cells: pl.Series, doubt: Doubt) -> pl.Series:
    days = cells.str.replace(_TIME, "")
    is_date = days.str.contains(_DATE_LIKE)
    if not _mostly(is_date):
        return cells
    days = days.set(~is_date | ~days.str.contains("[0-9]{4}"), None)
    sure = _dates(days, *_SURE_DATES)
    days = days.set(sure.is_not_null(), None)
    day_first, month_first = _dates(days, "%d %m %Y"), _dates(days, "%m %d %Y")
    needs_day = (day_first.is_not_null() & month_first.is_null()).any()
    needs_month = (month_first.is_not_null() & day_first.is_null()).any()
    differing = days.filter(day_first != month_first)
    is_dotted = differing.str.contains(r"\.").all()  # nobody puts the month first with dots
    if len(differing) and needs_day == needs_month and (needs_day or not is_dotted):
        doubt(f"'{differing[0]}' may have the day or the month first. Write the dates as YYYY-MM-DD")
        return cells
    readings = (month_first, day_first) if needs_month else (day_first, month_first)
    dates = pl.select(pl.coalesce(sure, *readings)).to_series().dt.to_string("%Y-%m-%d")
    if len(unread := cells.filter(is_date & dates.is_null() & ~cells.str.contains("^[0-9]{4}"))):
        doubt(f"a date such as '{unread[0]}' has no sure century, month or day. Write the dates as YYYY-MM-DD")
    return (dates + _times(cells)).fill_null(cells)


def _dates(days: pl.Series, *formats: str) -> pl.Series:
    words = days.str.replace_all(r"[/., -]+", " ").str.replace_all(r"(?i)([0-9])(?:st|nd|rd|th)|(sep)t\b", "$1$2")
    return pl.select(pl.coalesce(words.str.to_date(format, strict=False) for format in formats)).to_series()


def _times(cells: pl.Series) -> pl.Series:
    """What follows each ISO date: its time, nothing, or null where the time is unreadable."""
    clock, zone = (cells.str.extract(_TIME, group) for group in (1, 2))
    times = pl.select(pl.coalesce(clock.str.to_time(format, strict=False) for format in _CLOCKS)).to_series()
    suffixes = times.dt.to_string("T%H:%M:%S%.f") + zone.fill_null("")
    return suffixes.replace("T00:00:00", "").set(clock.is_null(), "")  # a spreadsheet gives every date that time
