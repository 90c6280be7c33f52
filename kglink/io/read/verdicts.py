"""Whether a pair is a match. Readers give each pair a `label`: true, false, or null for neither."""

from typing import Literal

import polars as pl

from kglink.core.errors import InputError
from kglink.progress import Progress

Wanted = Literal["matches", "judged", "all"]

VERDICT_NAMES = ("label", "match", "ismatch", "matching", "same", "gold", "correct", "verdict", "decision", "judgement")

_YES = r"(?i)^(1([.,]0+)?|true|t|yes|y|x|ok|match|same|accept(ed)?|approved|confirmed|correct|positive)$"
_REJECTION = r"(?i)^((no|non|not)[ _-]?match|not|different|reject(ed)?|wrong|incorrect)$"
_NO = rf"{_REJECTION}|^((0|-1)([.,]0+)?|false|f|no|n|negative)$"
_VERDICT = rf"{_YES}|{_NO}|^(\?|unsure|unknown|maybe|skip(ped)?)$"
_NEVER_VERDICTS = ("label", "name", "id", "index", "column 1")


def is_verdict(column: pl.Series) -> bool:
    return column.str.contains(_VERDICT).all()


def selected(name: str, pairs: pl.DataFrame, wanted: Wanted, progress: Progress) -> pl.DataFrame:
    if wanted == "all":
        return pairs
    kept = pairs.filter("label") if wanted == "matches" else pairs.drop_nulls("label")
    if len(kept) < len(pairs):
        reason = "are not marked as a match" if wanted == "matches" else "say neither yes nor no"
        progress.note(f"Left out {len(pairs) - len(kept):,} of {len(pairs):,} pairs in {name}, which {reason}.")
    return kept


def label_from(table: str, columns: dict[str, pl.Series], wanted: Wanted) -> pl.Expr:
    """What all the columns that judge the rows agree on. A column that only may judge them is an error."""
    verdicts = []
    for name, column in columns.items() if wanted != "all" else ():
        if name in VERDICT_NAMES and not (name == "label" and _holds_names(column)):
            if not is_verdict(column):
                odd = column.filter(~column.str.contains(_VERDICT))[0]
                raise InputError(f"{table}: cannot tell if '{odd}' in the column '{name}' means a match. Use 1 or 0.")
            verdicts.append(column)
        elif _denies(column) and not name.endswith(_NEVER_VERDICTS):
            advice = "If it says which rows are matches, name it 'match'; if not, remove it."
            raise InputError(f"{table}: the column '{name}' says no to some rows. {advice}")
    if wanted == "judged" and not verdicts:
        raise InputError(f"{table} does not say which pairs match. Add a column 'label' with 1 or 0.")
    yes, no = (pl.all_horizontal(True, *(column.str.contains(word) for column in verdicts)) for word in (_YES, _NO))
    return pl.when(yes).then(True).when(no).then(False)


def _holds_names(column: pl.Series) -> bool:
    is_categorical = column.n_unique() <= 3 < column.count()
    return not (is_verdict(column) or is_categorical or _denies(column))


def _denies(column: pl.Series) -> bool:
    """A rejection in words, a no among verdicts, or ticks on only some rows."""
    has_no = column.str.contains(_NO).any() and 2 * column.str.contains(_VERDICT).sum() > column.count()
    has_gaps = 0 < column.count() < len(column) and column.str.contains(_YES).all()
    return has_no or has_gaps or column.str.contains(_REJECTION).any()
