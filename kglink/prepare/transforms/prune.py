"""Step 3: tell transformations from the differences between things that are merely alike."""

import polars as pl

from kglink.core.text.contrasts import CONTRASTING_PREFIX, NEGATIONS
from kglink.core.text.normalize import MARKS

_MIN_CONFIDENCE = 0.25
_MIN_INITIAL_CONFIDENCE = 0.5
_MIN_UNRELATED_CONFIDENCE = 0.15

_SMALL_WORDS = r"\b(?:of|the|and|for) "
_CARDINALS = "one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
_NUMERALS = {
    word: f"{number}{ending}"
    for words, ending in ((_CARDINALS, ""), (_ORDINALS, "th"))
    for number, word in enumerate(words.split(), 1)
}


def is_errant() -> pl.Expr:
    """True for a rule whose phrases are better read as two meanings than as two spellings."""
    confidences = [pl.col("support") / pl.col(uses) for uses in ("from_uses", "to_uses")]
    # `black` and `white` replace each other in sibling products, but each mostly stays itself.
    is_contrast = pl.max_horizontal(confidences) < _MIN_CONFIDENCE
    # An initial stands for many words, and a rule would make them all one.
    has_initial = pl.any_horizontal(pl.col("from", "to").str.len_bytes() == 1)
    mutual = pl.min_horizontal(confidences)
    # Within longer values, unrelated words are often dropped and added together.
    look_unrelated = ~pl.col("is_whole") & (pl.col("from").str.head(1) != pl.col("to").str.head(1))
    has_phrase = pl.any_horizontal(pl.col("from", "to").str.contains(" ", literal=True))
    is_chance = look_unrelated & ((mutual < _MIN_UNRELATED_CONFIDENCE) | has_phrase & (pl.col("support") < 3))
    is_ambiguous = has_initial & (mutual < _MIN_INITIAL_CONFIDENCE)
    return changes_meaning() | is_contrast | is_ambiguous | is_chance & ~is_evident()


def changes_meaning() -> pl.Expr:
    """True for a rule that changes a number, a negation or a word such as `left`."""
    digits = [pl.col(phrase).str.replace_all(r"\D", "") for phrase in ("from", "to")]
    changes_number = (digits[0] != "") & (digits[1] != "") & (digits[0] != digits[1])
    # Whole series of things differ in just `plus` and `minus`, or `left` and `right`.
    marks = [
        pl.col(phrase).str.extract_all(MARKS).list.filter(pl.element().str.contains("[a-z]{2}"))
        for phrase in ("from", "to")
    ]
    changes_mark = (marks[0].list.len() > 0) & (marks[1].list.len() > 0) & (marks[0] != marks[1])
    negations = [
        pl.col(phrase).str.split(" ").list.eval(pl.element().str.contains(NEGATIONS)).list.any()
        for phrase in ("from", "to")
    ]
    stems = [pl.col(phrase).str.replace(CONTRASTING_PREFIX, "$1") for phrase in ("from", "to")]
    is_opposite = (negations[0] != negations[1]) | (stems[0] == stems[1])
    return is_opposite | changes_mark | changes_number


def is_evident() -> pl.Expr:
    """True where one phrase is the other's acronym, abbreviation or numeral. One sighting is then enough."""
    return _shortens(pl.col("from"), pl.col("to")) | _shortens(pl.col("to"), pl.col("from"))


def _shortens(short: pl.Expr, long: pl.Expr) -> pl.Expr:
    not_initial = r"\B\w| "
    initials = [text.str.replace_all(not_initial, "") for text in (long, long.str.replace_all(_SMALL_WORDS, ""))]
    is_acronym = (short == initials[0]) | (short == initials[1])
    is_word, saved = long.str.contains("^[a-z]+$"), long.str.len_bytes().cast(pl.Int64) - short.str.len_bytes()
    is_clipped = is_word & long.str.starts_with(short) & (saved >= 3)
    lacks_vowels = is_word & (short == long.str.replace_all(r"\B[aeiou]", "")) & (saved >= 2)
    is_numeral = short.str.replace(r"^(\d+)(?:st|nd|rd|th)$", "${1}th") == long.replace_strict(_NUMERALS, default="")
    return short.str.contains("^[a-z]{3,}$") & (is_acronym | is_clipped) | lacks_vowels | is_numeral
