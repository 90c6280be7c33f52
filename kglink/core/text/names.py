"""The spellings of one name: with or without its qualifier and life dates, turned round, and in canonical words."""

import polars as pl

from kglink.core.text.legal_forms import with_short_legal_forms
from kglink.core.text.normalize import fold

QUALIFIER = r"\s*[(（][^()]*[)）]$"
LIFETIME = (15, 110)  # outside it, two years after a name are more likely a war's or a reign's

_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"]
_ROMAN = {"x" * (number // 10) + _UNITS[number % 10]: str(number) for number in range(1, 40)}
_NUMERAL = r"(?i)\b(?:[ivx]{2,6}|(?:ii|iii|iv)[abc])\b"
_COUNTED = (
    "type|typ|tipo|subtype|class|classe|klasse|grade|stage|phase|factor|group|complex|level|layer|nerve|lobule|"
    "division|series|part|partie|teil|volume|vol|tome|book|livre|buch|chapter|act|episode|war|century|no|mk"
)
# A single letter or `xi` is a numeral after a word that is counted, unless a full stop makes it an initial there.
_COUNTED_LETTER = rf"(?i)\b((?:{_COUNTED})\.?[ -])%s($|\.$|[ ,;:)/-])"
_LAST_LETTER = r"^([^,]*\w\w )%s$"

_ABOUT = r"(?:(?:ca?\.|circa|approximately|approx\.|um|vers) ?)?"
_YEAR = r"(?:[12]\d{3}|[1-9]\d\d)"
_SPAN = rf"(?:{_ABOUT}(?<birth>{_YEAR})\??|\?+)? ?[-–—] ?(?:{_ABOUT}(?<death>{_YEAR})\??|\?+|\.{{4}})?"
_BORN = rf"(?:b\.|born|geb\.|née? en|\*) ?{_ABOUT}(?<born>{_YEAR})\??"
_DIED = rf"(?:d\.|died|gest\.|morte? en|†) ?{_ABOUT}(?<died>{_YEAR})\??"
_DATED_HEADING = rf"^(?<name>.*?\p{{L}}[.)]?)(?<opening>,? ?\(|, ?)(?:{_SPAN}|{_BORN}|{_DIED})(?<closing>\)?)[.,]?$"

_FEW_WORDS = r"[^,\s\d():;&/]+(?: [^,\s\d():;&/]+){0,3}"
_GENERATION = r"(?i:jr|sr|jnr|snr|junior|senior|ii|iii|iv|the (?:elder|younger))\.?"
_TITLE = rf"{_FEW_WORDS}(?:\.| of| de| von)|Sir|Saint|Lady|Lord|Dame|Miss|Baron|Graf|Freiherr"
_INVERTED = (
    rf"^(?<family>{_FEW_WORDS}), ?(?<given>{_FEW_WORDS})(?:, ?(?:(?<after>{_GENERATION})|(?<before>{_TITLE})))?$"
)
_NO_GIVEN_NAME = rf"^(?:{_GENERATION}|(?i:inc|incorporated|ltd|limited|llc|l\.l\.c|llp|plc|corp|gmbh)\.?)$"


def spelt(names: pl.Series, folded: pl.Series | None = None) -> pl.Series:
    """Folded, with Arabic numerals for Roman ones and with legal forms cut short. `folded` saves folding them again."""
    folded = fold(names) if folded is None else folded
    rows = names.str.contains(f"{_NUMERAL}|{_COUNTED_LETTER % '[ivx]'}").arg_true()
    if len(rows):
        folded = folded.clone().scatter(rows, fold(_with_counted_letters(_with_arabic_numerals(names.gather(rows)))))
    return with_short_legal_forms(folded, names)


def _with_arabic_numerals(names: pl.Series) -> pl.Series:
    word, numeral = pl.col("word"), pl.col("word").str.to_lowercase().str.strip_chars_end("abc")
    is_first = pl.col("index").is_first_distinct()
    is_syllable = word.is_in(["xi", "Xi", "Vi", "Ii", "Ix"]) | is_first & numeral.is_in(["xi", "vi"])
    number = numeral.replace_strict(_ROMAN, default=None) + word.str.extract(r"(?i)([abc]?)$")
    words = names.str.extract_all(r"\w+|\W+").to_frame("word").with_row_index().explode("word", empty_as_null=True)
    read = pl.when(word.str.contains(_NUMERAL) & ~is_syllable).then(number).fill_null(word)
    return words.with_columns(word=read).group_by("index", maintain_order=True).agg(word.str.join(""))["word"]


def _with_counted_letters(names: pl.Series) -> pl.Series:
    for letter in ("i", "v", "x", "xi"):
        names = names.str.replace_all(_COUNTED_LETTER % letter, f"${{1}}{_ROMAN[letter]}${{2}}")
    return names


def numbered(name: pl.Expr) -> pl.Expr:
    """A name that ends in I or V, with the number instead; null for others. It may be an initial, so both count."""
    return pl.coalesce(
        pl.when(name.str.contains(_LAST_LETTER % letter)).then(name.str.head(-1) + _ROMAN[letter.lower()])
        for letter in "IV"
    )


def turned(names: pl.Series) -> pl.Series:
    """`Given Family` for each `Family, Given`, and null for other names."""
    parts = names.str.extract_groups(_INVERTED).struct.unnest()
    whole = pl.concat_str("before", "given", "family", "after", separator=" ", ignore_nulls=True)
    return parts.select(pl.when(~pl.col("given").str.contains(_NO_GIVEN_NAME)).then(whole)).to_series()


def life_dates(headings: pl.Series) -> pl.DataFrame:
    """The `name`, `birth` and `death` in each heading. They are all null where it does not end in life dates."""
    name, birth, death = pl.col("name"), pl.col("birth"), pl.col("death")
    parts = headings.str.extract_groups(_DATED_HEADING).struct.unnest()
    years = death.cast(pl.Int32) - birth.cast(pl.Int32)
    is_inverted = name.str.contains(rf"^{_FEW_WORDS}, ?\p{{Lu}}") & ~name.str.contains("--", literal=True)
    is_personal = name.str.contains(rf"^\p{{Lu}}\S* ?(?:{_FEW_WORDS})?(?: ?\(.*)?$") & ~name.str.contains("--")
    is_life = (
        pl.col("born").is_not_null()
        | pl.col("died").is_not_null()
        | (birth.is_not_null() | death.is_not_null())
        & (is_inverted | is_personal)
        & years.is_between(*LIFETIME).fill_null(True)
    )
    # The dates may end a longer qualifier, as in `(footballer, born 1950)`.
    closing = pl.when(pl.col("opening").str.ends_with("(")).then(pl.lit("")).otherwise("closing")
    found = {"name": name + closing, "birth": birth.fill_null(pl.col("born")), "death": death.fill_null(pl.col("died"))}
    return parts.select(pl.when(is_life).then(part).alias(column) for column, part in found.items())


def nicknames() -> pl.DataFrame:
    """English given names in `name1`, each beside a nickname in `name2`."""
    from nicknames import with_names_csv_path

    with with_names_csv_path() as path:
        return pl.read_csv(path).select("name1", "name2")
