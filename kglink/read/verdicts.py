"""Columns that say whether a pair is a match."""

from collections.abc import Iterator
from typing import Literal

import polars as pl

from kglink.errors import InputError

Wanted = Literal["matches", "rejected", "all"]

VERDICT_NAMES = ("label", "match", "ismatch", "matching", "same", "gold", "correct", "verdict", "decision", "judgement")

_YES = r"(?i)^(1([.,]0+)?|true|t|yes|y|match|same|accept(ed)?|correct|positive)$"
_NO = r"(?i)^((0|-1)([.,]0+)?|false|f|no|n|(no|non|not)[ _-]?match|different|reject(ed)?|wrong|incorrect|negative)$"
_VERDICT = rf"{_YES}|{_NO}|^(\?|unsure|unknown|maybe|skip(ped)?)$"
_NEVER_VERDICTS = ("label", "name", "id", "index", "column 1")


def is_verdict(column: pl.Series) -> bool:
    return column.str.contains(_VERDICT).all()


def standing_rows(table: str, columns: dict[str, pl.Series], wanted: Wanted) -> Iterator[pl.Series]:
    """For each column that judges the rows, those with the `wanted` verdict. A column that may judge is an error."""
    if wanted == "all":
        return
    if wanted == "rejected" and not columns.keys() & {*VERDICT_NAMES, "predicatemodifier"}:
        raise InputError(f"{table} does not say which pairs match. Add a column 'label' with 1 or 0.")
    for name, column in columns.items():
        if name == "predicatemodifier":  # SSSOM's "Not"
            yield column.is_null() == (wanted == "matches")
        elif name in VERDICT_NAMES and not (name == "label" and _holds_names(column)):
            if not is_verdict(column):
                odd = column.filter(~column.str.contains(_VERDICT))[0]
                raise InputError(f"{table}: cannot tell if '{odd}' in the column '{name}' means a match. Use 1 or 0.")
            yield column.str.contains(_YES if wanted == "matches" else _NO).fill_null(False)
        elif _denies(column) and not name.endswith(_NEVER_VERDICTS):
            advice = "If it says which rows are matches, name it 'match'; if not, remove it."
            raise InputError(f"{table}: the column '{name}' says no to some rows. {advice}")


def _holds_names(column: pl.Series) -> bool:
    is_categorical = column.n_unique() <= 3 < column.count()
    return not (is_verdict(column) or is_categorical or _denies(column))


def _denies(column: pl.Series) -> bool:
    return column.str.contains(_NO).any() and 2 * column.str.contains(_VERDICT).sum() > column.count()
