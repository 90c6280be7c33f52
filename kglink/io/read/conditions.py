"""Choose a table's rows by an SQL condition.

Cells are text. Each mention of a column is read as text, numbers, dates or truth values, as its place in the
condition demands. So `zip = '007'` compares text, and `zip > 7` numbers.
"""

import re
from contextlib import suppress
from itertools import islice, product

import polars as pl

from kglink.core.errors import InputError

_TOKEN = re.compile(r"""'[^']*'|"(?P<quoted>(?:[^"]|"")*)"|(?P<word>[^\W\d]\w*+)(?! *[('])|\w+""")
# polars would open a file that a subquery names, by a function such as read_csv. No quoting hides one from this.
_READS_A_FILE = re.compile(r"\bread_(csv|ipc|json|ndjson|parquet)|\(\s*select\s", re.IGNORECASE)
_UNCLEAR_NUMBER = r"^-?\d+[.,][\d.,]+$|^\d{4}-\d\d-\d\d"
_MOST_TRIALS = 256
_ROW = "row"


def rows_meeting(condition: str, flag: str, name: str, columns: dict[str, pl.DataFrame], ids: pl.Series) -> pl.Series:
    """The `ids` of the rows where some choice among the values holds. Each column has `subject` and `object`."""
    try:
        test, mentions = _parsed(condition, flag, name, list(columns))
        cells = ids.to_frame(_ROW)
        for column in dict.fromkeys(mentions.values()):
            own = {mention: "object" for mention, meant in mentions.items() if meant == column}
            cells = cells.join(columns[column].select(**{_ROW: "subject"}, **own), on=_ROW, how="left")
        typed = typed_for(test, cells, cells)
        kept = typed.filter(test)[_ROW].unique()
    except pl.exceptions.PolarsError as error:
        advice = """For a table it is SQL, such as: land = 'DE' AND "year of birth" > 1900"""
        raise InputError(f"Cannot use {flag}: {str(error).splitlines()[0]}. {advice}") from None
    for mention, column in mentions.items():
        if len(unclear := unclear_numbers(cells[mention], typed[mention])):
            advice = "Write numbers with no thousands marks, and compare a date with one such as '1900-01-01'."
            raise InputError(f"{flag} cannot tell which number '{unclear[0]}' is, in '{column}' of {name}. {advice}")
    if kept.is_empty():
        raise InputError(f"No row of {name} meets {flag}. Check the condition: text must match exactly.")
    return kept


def expression(condition: str, flag: str) -> pl.Expr:
    if _READS_A_FILE.search(condition):
        raise InputError(f"{flag} takes a condition on one row, not a query. Leave out the SELECT.")
    return pl.sql_expr(f"({condition}) AND TRUE")  # in brackets, a stray word is no alias


def unclear_numbers(text: pl.Series, typed: pl.Series) -> pl.Series:
    return text.filter(typed.is_null() & text.str.contains(_UNCLEAR_NUMBER) & typed.dtype.is_numeric())


def _parsed(condition: str, flag: str, name: str, columns: list[str]) -> tuple[pl.Expr, dict[str, str]]:
    """The condition with a name of its own for each mention of a column, and the column that each name stands for."""
    named = expression(condition, flag).meta.root_names()
    known = {column.casefold(): column for column in columns} | {column: column for column in columns}
    meanings = {word: known.get(word) or known.get(word.casefold(), "") for word in named}
    if not named or not all(meanings.values()):
        found = next((f"'{word}', which is no column" for word in named if not meanings[word]), "no column")
        advice = f"""Put text in 'single' quotes. The columns are: {", ".join(columns[:30])}."""
        raise InputError(f"{flag} names {found} of {name}. {advice}")
    mentions: dict[str, str] = {}

    def rewritten(token: re.Match[str]) -> str:
        if (word := token["word"] or (token["quoted"] or "").replace('""', '"')) not in meanings:
            return token[0]
        mentions[mention := f"{re.sub(r'[^ 0-9A-Za-z]', '_', word)} ({len(mentions) + 1})"] = meanings[word]
        return f'"{mention}"'

    return expression(_TOKEN.sub(rewritten, condition), flag), mentions


def typed_for(test: pl.Expr, cells: pl.DataFrame, typed: pl.DataFrame) -> pl.DataFrame:
    """`typed`, with the first readings of the `cells` under which each part of `test` can be computed."""
    parts = test.meta.pop()
    for part in parts:
        typed = typed_for(part, cells, typed)
    compares_columns = sum(part.meta.is_column() for part in parts) > 1
    choices = []
    for mention in (name for name in dict.fromkeys(test.meta.root_names()) if cells[name].dtype == pl.String):
        numbers, *others = _readings(cells[mention])
        prefers_numbers = compares_columns and 2 * numbers.count() > cells[mention].count()
        choices.append([numbers] * prefers_numbers + [typed[mention], numbers, *others])
    for readings in islice(product(*choices), _MOST_TRIALS):
        with suppress(pl.exceptions.PolarsError):
            if _compares_like_with_like(test, parts, trial := typed.with_columns(readings)):
                return trial
    return typed


def _compares_like_with_like(test: pl.Expr, parts: list[pl.Expr], typed: pl.DataFrame) -> bool:
    """polars would compare 9.5 with text as text, and a number with a date as a count of days."""
    if typed.select(test).dtypes != [pl.Boolean] or len(parts) != 2:
        return True
    sides = [typed.select(part).dtypes[0] for part in parts]
    kinds = {(side.is_numeric(), side.is_temporal(), side == pl.Boolean) for side in sides if not side.is_nested()}
    return len(kinds) < 2


def _readings(text: pl.Series) -> list[pl.Series]:
    numbers, whole = read_as(text, pl.Float64()), read_as(text, pl.Int64())
    is_too_long = whole.count() == numbers.count() and (numbers.abs() >= 2**53).any()  # for a float's digits
    return [whole if is_too_long else numbers, read_as(text, pl.Date()), read_as(text, pl.Boolean())]


def read_as(text: pl.Series, kind: pl.DataType) -> pl.Series:
    """Null where a text is not of that kind."""
    if kind == pl.Date:
        return text.str.head(10).str.to_date("%Y-%m-%d", strict=False)
    if kind == pl.Boolean:
        return text.str.to_lowercase().replace_strict({"true": True, "false": False}, default=None)
    return text.cast(kind, strict=False).fill_nan(None) if kind.is_float() else text.cast(kind, strict=False)
