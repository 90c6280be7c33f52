"""The terms that texts and values are compared by. A term is a 64-bit code, the same in any input."""

from functools import cache

import numpy as np
import polars as pl

from kglink.core.frames import coded
from kglink.core.text.normalize import in_order
from kglink.core.text.values import LIKE_A_YEAR, spell_date

GRAM_TEXT_LENGTH = 160  # the start of a long text is enough for spelling
GRAINS = 6  # exact, year, month, and three roundings

UNSPACED = pl.col("text").str.replace_all(" ", "", literal=True)  # as an ISBN is written with or without hyphens
_CODE_PATTERNS = (
    r"[1-9]\d{3,}",
    r"[a-z]*\d[a-z\d]*",
    r"\b[a-z]{1,4} [a-z]*\d[a-z\d]*",
    r"[a-z]*\d[a-z\d]* (?:[a-z]{1,3}\b|[a-z]*\d[a-z\d]*)",
)
_CODES = pl.concat_list(pl.col("text").str.extract_all(pattern) for pattern in _CODE_PATTERNS).list.eval(
    pl.element().str.replace(" ", "", literal=True)
)


def words(rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` with one row for each word of `text`, in `term`."""
    return _exploded(rows, rows["text"].str.split(" "))


def codes(rows: pl.DataFrame) -> pl.DataFrame:
    """What looks like an identifier: words with digits, also joined with their neighbours, and long runs of digits."""
    rows = rows.filter(pl.col("text").str.contains(r"\d"))
    texts, places = coded(rows["text"])  # dates and numbers recur
    return _exploded(rows, texts.to_frame("text").select(_CODES).to_series().gather(places))


def grams(rows: pl.DataFrame, size: int, *, spaces: bool) -> pl.DataFrame:
    """`entity` and `term` for each run of `size` characters, 4 at most. Folded text is ASCII, a byte for each."""
    text = pl.col("text").str.slice(0, GRAM_TEXT_LENGTH)
    texts = rows.select(" " + (text if spaces else text.str.replace_all(" ", "", literal=True)) + " ").to_series()
    characters = np.frombuffer((texts.str.join("\0").item() + "\0" * size).encode("ascii"), np.uint8)
    starts = len(characters) - size
    terms, whole = np.zeros(starts, np.uint32), np.ones(starts, bool)
    for offset in range(size):
        terms <<= 8
        terms |= characters[offset : offset + starts]
        whole &= characters[offset : offset + starts] > 0
    owners = np.repeat(rows["entity"].to_numpy(), texts.str.len_bytes().to_numpy() + 1)[:starts]
    return pl.DataFrame({"entity": owners[whole], "term": terms[whole].astype(np.uint64)})


def name_keys(names: pl.DataFrame) -> pl.DataFrame:
    """Whole names, whatever the order of their words and the spaces between them."""
    spellings = (in_order(names["text"].str.split(" ")), names["text"])
    return pl.concat(names.select("entity", term=text.str.replace_all(" ", "").hash()) for text in spellings)


def value_keys(values: pl.DataFrame) -> pl.DataFrame:
    """`entity`, `property`, `grain` and `term`: each value exactly, and dates and numbers also more coarsely."""
    keys = values.select(_keys())
    rows = [np.flatnonzero(key.is_not_null().to_numpy()) for key in keys]
    terms = pl.concat([key.drop_nulls().hash().rename("term") for key in keys])
    grains = np.repeat(np.arange(GRAINS, dtype=np.uint32), [len(own) for own in rows])
    return values[np.concatenate(rows), ["entity", "property"]].hstack([pl.Series("grain", grains), terms])


@cache
def _keys() -> list[pl.Expr]:
    is_new_year = (pl.col("month") == 1) & (pl.col("day") == 1)  # which often stands for the year alone
    has_month, has_day = (pl.col(part).is_not_null() & ~is_new_year.fill_null(False) for part in ("month", "day"))
    number = pl.col("number")
    year = pl.coalesce("year", pl.when(LIKE_A_YEAR).then(number.floor().cast(pl.Int32, strict=False)))
    is_measure = ~LIKE_A_YEAR & ((number != number.floor()) | (number.abs() >= 1000))
    is_exact = (pl.col("year").is_null() | has_day) & (~LIKE_A_YEAR | (number != number.floor()))
    keys = [
        pl.when(is_exact).then(UNSPACED),
        year.cast(pl.String),
        pl.when(has_month).then(spell_date("year", "month")),
        *(pl.when(is_measure).then(f"~{n} " + number.round_sig_figs(n).cast(pl.String)) for n in (5, 3, 2)),
    ]
    return [key.alias(str(grain)) for grain, key in enumerate(keys)]


def _exploded(rows: pl.DataFrame, lists: pl.Series) -> pl.DataFrame:
    owners = np.repeat(np.arange(len(rows)), lists.list.len().fill_null(0).to_numpy())
    terms = lists.explode(empty_as_null=False, keep_nulls=False).hash().rename("term")
    return rows[owners, [name for name in ("entity", "property") if name in rows.columns]].hstack([terms])
