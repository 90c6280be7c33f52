"""Texts read once for all that compares columns: as numbers, as dates and as words."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Floats, Ids
from kglink.core.text.normalize import fold
from kglink.prepare.schema.keys import Keys, View

_MAX_LENGTH, _MAX_WORDS = 200, 16

# A number may carry a currency sign, thousands separators, a short unit, or further numbers after it.
_NUMBER = (
    r"^[$€£¥]? ?([-+]?(?:[0-9]{1,3}(?:,[0-9]{3})+|[0-9]+|\.[0-9]+)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?)"
    r"(?: ?%| [a-zµа-я²/.]{1,5}|, [-0-9].*)?$"
)
# The other patterns are for folded text.
_PACKED_DATE = r"^((?:19|20)[0-9]{2})(0[1-9]|1[0-2])([0-3][0-9])$"
_TIME = r"^([0-9]{4} [0-9]{2} [0-9]{2}|[0-9]{1,2} [0-9a-z]+ [0-9]{4})[ t][0-9]{1,2} [0-9]{2}(?: .*|z)?$"
_PADDING = r"( )0+([0-9])|( [0-9]{1,2})(?:st|nd|rd|th|er)( )"
_DATE = r" (?:[0-9]{4} [0-9]{1,2} [0-9]{1,2}|[0-9]{1,2} [0-9]{1,2} (?:[0-9]{2}|[0-9]{4})) "
_YEAR = r" (1[6-9][0-9]{2}|20[0-9]{2}) "
_MONTH_NAMES = (
    "jan january januar januari janvier janv enero ene gennaio janeiro",
    "feb february februar februari fevrier fevr febrero febbraio fevereiro",
    "mar march marz maart mars marzo marco",
    "apr april avril avr abril abr aprile",
    "may mai mei mayo maggio maio",
    "jun june juni juin junio giugno junho",
    "jul july juli juillet juil julio luglio julho",
    "aug august augustus aout agosto",
    "sep sept september septembre septiembre settembre setembro",
    "oct october okt oktober octobre octubre ottobre outubro",
    "nov november novembre noviembre novembro",
    "dec december dez dezember decembre diciembre dic dicembre dezembro",
)
_MONTHS = {f" {name} ": f" {month} " for month, names in enumerate(_MONTH_NAMES, 1) for name in names.split()}


@dataclass(frozen=True, eq=False)
class Values:
    """Each field has an entry for each text."""

    text: pl.Series
    folded: pl.Series  # with a space at each end
    spelled: pl.Series  # likewise, and with one spelling for a number and for the parts of a date
    number: Floats  # NaN where there is none
    year: Floats
    length: Floats
    is_date: Flags
    is_words: Flags

    @classmethod
    def of(cls, texts: pl.Series) -> Self:
        texts = texts.str.slice(0, _MAX_LENGTH)
        frame = pl.DataFrame({"text": texts, "folded": fold(texts)}).lazy()
        for step in _STEPS:
            frame = frame.with_columns(**step)
        read = frame.collect(engine="in-memory", optimizations=pl.QueryOptFlags.none())
        return cls(**{column.name: column if column.dtype == pl.String else column.to_numpy() for column in read})  # type: ignore[arg-type]

    def __len__(self) -> int:
        return len(self.text)

    @cached_property
    def words(self) -> dict[str, Ids]:
        """For each word: the `value` that has it, hashes of the `word`, its `stem` and `initial`, and `has_letter`."""
        words = self.spelled.to_frame().lazy().select(word=_SPLIT).with_row_index("value").explode("word")
        found = words.filter(_WORD != "").select("value", **_OF_WORD)
        return {column.name: column.to_numpy() for column in found.collect(engine="in-memory")}

    def keys(self) -> Keys:
        owners, firsts = self.words["value"], np.flatnonzero(np.diff(self.words["value"], prepend=-1))
        measured = np.flatnonzero(np.abs(self.number) > 0)
        logarithms = np.log10(np.abs(self.number[measured]))
        views = {
            "words": (owners, self.words["word"]),
            "stems": (owners, self.words["stem"]),
            "size": _buckets(measured, 10 * logarithms),
            "values": (np.arange(len(self)), np.arange(len(self))),
            "initial": (owners[firsts], self.words["initial"][firsts]),
            "digits": _buckets(measured, 40 * (logarithms % 1)),  # the same in metres as in kilometres
        }
        return Keys.of(views, len(self))


def numbers(text: pl.Expr) -> pl.Expr:
    """The number that each text states, or null."""
    digits = text.str.strip_chars().str.extract(_NUMBER).str.replace_all(",", "", literal=True)
    return digits.cast(pl.Float64, strict=False).clip(-1e38, 1e38)


def _buckets(owners: Ids, scaled: Floats) -> View:
    """Two grids, half a step apart, so that near numbers share a key on at least one."""
    return np.tile(owners, 2), np.concatenate([np.floor(scaled + shift) + shift for shift in (0.0, 0.5)])


def _steps() -> list[dict[str, pl.Expr]]:
    text, folded, spelled, number = map(pl.col, ("text", "folded", "spelled", "number"))
    as_number = number.round_sig_figs(9).cast(pl.String).str.strip_suffix(".0")
    either = as_number.fill_null(folded.str.replace(_TIME, "$1")).str.replace(_PACKED_DATE, "$1 $2 $3")
    is_code = text.str.contains(r"^[^ ]*[0-9/@_][^ ]*$")
    return [
        {"number": numbers(text)},
        {
            "spelled": (" " + either + " ").str.replace_all(_PADDING, "$1$2$3$4").str.replace_many(_MONTHS),
            "folded": " " + folded + " ",
            "is_words": text.str.contains(r"[\p{Ll}\p{Lo}]{2}|\p{Lu}{5}") & ~is_code,
            "length": text.str.len_bytes(),
        },
        {"is_date": spelled.str.contains(_DATE), "year": spelled.str.extract(_YEAR).cast(pl.Float64)},
    ]


# To build these takes as long as to run them on a small table.
_STEPS, _WORD = _steps(), pl.col("word")
_SPLIT = pl.col("spelled").str.split(" ").list.head(_MAX_WORDS + 1)
_OF_WORD = {
    "word": _WORD.hash(),
    "stem": _WORD.str.slice(0, 3).hash(),
    "initial": _WORD.str.slice(0, 1).hash(),
    "has_letter": _WORD.str.contains("[a-z]"),
}
