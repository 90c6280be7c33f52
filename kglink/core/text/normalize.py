"""Text folded to lower-case ASCII words, and the words that an IRI holds."""

from collections.abc import Callable
from functools import lru_cache
from html import unescape
from urllib.parse import unquote

import polars as pl
from anyascii import anyascii

MAX_TEXT_LENGTH = 1000  # what follows adds cost and hardly any evidence
_DIGEST_LENGTH = 21
LATIN, HAN = 1, 2  # what `script` gives for Latin letters, and for Chinese and Japanese
# Short words in which alone two folded names may differ, and then mostly name two things.
MARKS = r"\d+|\b(?:[a-z]|[ivx]{2,4}|plus|minus|sharp|left|right|upper|lower|north|south|east|west|male|female)\b"

_TRAILING_BYTE = r"[\x80-¿€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]"  # of UTF-8, as Windows-1252 shows it
_GARBLED = rf"[Â-ß]{_TRAILING_BYTE}|[à-ï]{_TRAILING_BYTE}{{2}}|Ã |√[^\x00-\x7f]|&(?:#\w+|[a-zA-Z]{{2,8}});"
_WRITTEN_WITHOUT_SPACES = r"([\p{Han}\p{Hangul}])"
# Signs that tell things apart, as in CD4+, (-)-limonene, C# and -80 C.
_SIGNS = {
    r"([\w(])\++($|[\s),/])": "$1 plus $2",
    r"(\(|\b[A-Z]{1,3}|[A-Za-z]\d+)-($|[\s),/])": "$1 minus $2",
    r"(^|\()-(\d)": "$1 minus $2",
    r"\b([A-Za-z])#": "$1 sharp ",
}
_SCRIPTS = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}]",
    r"\p{Hangul}",
    r"\p{Arabic}",
    r"\p{Cyrillic}{2}",
    r"\p{Greek}{2}",  # a single letter is a symbol, as in a chemical's name
    r"[\p{L}&&[^\p{Latin}\p{Greek}\p{Cyrillic}\p{Common}]]",
)


def fold(texts: pl.Series) -> pl.Series:
    """Transliterate, lower the case, and leave single spaces between runs of letters and digits."""
    texts = where(texts, texts.str.len_bytes() > MAX_TEXT_LENGTH, shortened)
    texts = where(texts, texts.str.len_bytes() > texts.str.len_chars(), _transliterated)
    texts = where(texts, texts.str.contains("[+#-]"), _with_signs_as_words)
    return texts.str.to_lowercase().str.replace_all(r"['`]", "").str.replace_all(r"[^a-z0-9]+", " ").str.strip_chars()


def repaired(texts: pl.Series) -> pl.Series:
    """As they were before UTF-8 was read as a Western code page, and before HTML escaped their characters."""

    def mended(suspects: pl.Series) -> pl.Series:
        from ftfy import fix_encoding  # most inputs never need it

        distinct = suspects.unique()
        return suspects.replace(distinct, [fix_encoding(unescape(text) if ";" in text else text) for text in distinct])

    is_plain = (texts.str.len_bytes() == texts.str.len_chars()) & ~texts.str.contains("&", literal=True)
    return where(texts, ~is_plain, lambda some: where(some, some.str.contains(_GARBLED), mended))


def shortened(texts: pl.Series) -> pl.Series:
    """The start of each long text, and one word that stands for the rest, so that texts that differ still do."""
    text = pl.first()
    rest = text.str.slice(MAX_TEXT_LENGTH - _DIGEST_LENGTH).str.to_lowercase().str.replace_all(r"\W", "")
    digest = rest.hash().cast(pl.String).str.replace_many(list("0123456789"), list("bcdfghjkmn"))
    short = text.str.head(MAX_TEXT_LENGTH - _DIGEST_LENGTH) + " " + digest
    return (
        texts.to_frame().select(pl.when(text.str.len_chars() > MAX_TEXT_LENGTH).then(short).otherwise(text)).to_series()
    )


def where(texts: pl.Series, applies: pl.Series, change: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Spares the many texts that a costly change would leave as they are."""
    rows = applies.arg_true()
    return texts.clone().scatter(rows, change(texts.gather(rows))) if len(rows) else texts


def _transliterated(texts: pl.Series) -> pl.Series:
    texts = texts.str.normalize("NFKC")
    foreign = texts.str.extract_all(r"[^\x00-\x7f]").explode().drop_nulls().unique().to_list()
    spaced = texts.str.replace_all(_WRITTEN_WITHOUT_SPACES, " $1 ")
    return spaced.str.replace_many(foreign, [anyascii(character) for character in foreign]) if foreign else texts


def _with_signs_as_words(texts: pl.Series) -> pl.Series:
    for sign, word in _SIGNS.items():
        texts = texts.str.replace_all(sign, word)
    return texts


def script(text: pl.Expr) -> pl.Expr:
    """One bit that stands for the writing system. Text that mixes Latin with another belongs to the other."""
    found = (pl.when(text.str.contains(pattern)).then(2 << place) for place, pattern in enumerate(_SCRIPTS))
    return pl.coalesce(*found, LATIN).cast(pl.UInt8)


def in_order(words: pl.Series) -> pl.Series:
    """Each list of words, sorted and joined. This is faster than `list.sort`."""
    return words.list.eval(pl.element().sort()).list.join(" ")


def local_names(iris: pl.Series) -> pl.Series:
    """What follows each IRI's namespace, with percent-escapes decoded."""
    names = iris.str.strip_chars_end("/#").str.extract(r"([^/#]*)$")
    names = where(names, ~iris.str.contains("[/#]"), lambda whole: whole.str.extract(r"([^:]*)$"))
    return unescaped(names)


def unescaped(texts: pl.Series) -> pl.Series:
    escaped = texts.filter(texts.str.contains("%", literal=True)).unique()
    return texts.replace(escaped, [unquote(text) for text in escaped]) if len(escaped) else texts


def term_words(names: pl.Series) -> pl.Series:
    """The folded words of property, class or column names: `ex:birthDate` gives `birth date`."""
    return _term_words(tuple(names)).alias(names.name)


@lru_cache(16)  # each reader of values asks about the same few properties
def _term_words(terms: tuple[str, ...]) -> pl.Series:
    names = pl.Series(terms, dtype=pl.String)
    names = local_names(names).zip_with(names.str.contains(r"^\w+:\S+$"), names)
    return fold(split_words(names))


def split_words(names: pl.Series) -> pl.Series:
    """With a space wherever a capital follows a small letter."""
    return names.str.replace_all(r"(\p{Ll})(\p{Lu})", "$1 $2")
