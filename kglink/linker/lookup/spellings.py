"""The source's names, and how the target would likely write them, to judge by a sample of its own."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from string import ascii_uppercase
from typing import NamedTuple, Self

import polars as pl
from anyascii import anyascii

from kglink.core.records import PATH_STEP, Records
from kglink.core.text.names import QUALIFIER, life_dates, nicknames, turned
from kglink.core.text.normalize import repaired
from kglink.features.values import YEAR
from kglink.io.read.remote.holders import Example, Path
from kglink.prepare.describe.name_roles import FAMILY, GIVEN, GUESSED, PARTS

MOST_NAMES = 12  # of one entity
LONGEST_PERSONAL = 5  # words
USUAL = 0.02  # of a property's values: from this share on, a way of writing is tried
_MOST_TAGS, _MOST_ENDINGS, _MOST_ACCENTS, _MOST_GUESSES = 3, 4, 8, 3
_LIFE = {"birth": r"(?i)birth|born|\bdob\b|/P569$", "death": r"(?i)death|died|/P570$"}
_PLAIN = r"[A-Za-z]{3,}(?:,? [A-Za-z]{3,})*"
_VARYING = {" & ": " and ", " and ": " & ", '[",]': "", "^The ": "", "’": "'", "'": "’", r"(?<=\w)-(?=\w)": " "}
_GENERATION = r",? (?:[JS]r\.?|II|III|IV)$"


class Name(NamedTuple):
    """One way to read a name. `family` is empty for the name as it stands."""

    given: str
    family: str = ""
    language: str = ""
    birth: str = ""
    death: str = ""

    @property
    def whole(self) -> str:
        return f"{self.given} {self.family}".strip()

    @property
    def first(self) -> str:
        return self.given.split()[0]

    def other_given_names(self) -> set[str]:
        """Without middle names, with their initials, and the nicknames or full forms of the first."""
        first, *middle = self.given.split()
        return {first, " ".join([first, *(f"{word[0]}." for word in middle)]), *_nicknames().get(first.lower(), ())}


def names_of(records: Records) -> set[Name]:
    stated = _stated(records, records.name_roles).sort("role", "raw", "language")
    given, family = (stated.filter(role=role).select("entity", "raw", "language") for role in (GIVEN, FAMILY))
    parts = given.join(family.select("entity", family="raw"), on="entity")
    shown = (
        records.entities.with_row_index("entity").filter("linkable").select("entity", raw="label", language=pl.lit(""))
    )
    whole = pl.concat([stated.filter(~pl.col("role").is_in(PARTS)).select(shown.columns), shown.drop_nulls()])
    whole = whole.filter(pl.int_range(pl.len()).over("entity") < MOST_NAMES)
    bare = life_dates(whole["raw"])["name"].fill_null(whole["raw"]).str.replace(QUALIFIER, "")
    whole = whole.with_columns(bare=bare, turned=turned(bare))
    lives = _lives(records)
    names = {Name(given, family, language, *lives[entity]) for entity, given, language, family in parts.rows()}
    for entity, raw, language, bare_name, turned_name in whole.rows():
        readings = [(raw, ""), (bare_name, ""), (turned_name or "", ""), *_splits(bare_name, turned_name is not None)]
        readings += [(re.sub(mark, other, bare_name), "") for mark, other in _VARYING.items()]
        names |= {Name(given, family, language, *lives[entity]) for given, family in readings}
    return {name for name in names if name.given.strip()}


def _splits(name: str, is_inverted: bool) -> Iterator[tuple[str, str]]:
    """Given and family names. Without a comma, the family name may be the last word or the last two."""
    if is_inverted:
        family, given, *_ = name.split(",")
        yield given.strip(), family
    elif len(words := re.sub(_GENERATION, "", name).split()) <= LONGEST_PERSONAL:
        yield from ((" ".join(words[:-last]), " ".join(words[-last:])) for last in (1, 2))


def _lives(records: Records) -> defaultdict[int, list[str]]:
    lives: defaultdict[int, list[str]] = defaultdict(lambda: ["", ""])
    for place, words in enumerate(_LIFE.values()):
        own = records.values.filter(pl.lit(records.properties.str.contains(words)).gather("property"))
        for entity, year in own.select("entity", YEAR.cast(pl.Int32)).drop_nulls().rows():
            lives[entity][place] = str(year)
    return lives


def _stated(records: Records, roles: pl.DataFrame) -> pl.DataFrame:
    """The linkable entities' values of these properties, with the `raw` text and the language's whole `tag`."""
    values = records.values.filter(pl.lit(records.entities["linkable"]).gather("entity"))
    values = values.join(roles.select("property", "role"), on="property", maintain_order="left")
    literals = records.literals[values["literal"]]
    raw = repaired(literals["text"]).str.replace_all(r"\s+", " ").str.strip_chars()
    return values.with_columns(raw=raw, tag=literals["language"]).filter(pl.col("raw") != "")


@dataclass(frozen=True, eq=False)
class Habits:
    """How the target writes the values of one property that gives names."""

    path: Path
    role: int
    example: Example
    tags: list[str]  # the languages, the commonest first
    inverted: float  # the share of the values that are `Family, Given`
    qualified: float  # and of those that end in dates or a qualifier
    initialled: float  # and of those with a middle initial
    endings: list[str]  # of headings, such as `, {birth}-{death}`
    cases: list[str]  # the methods of `str` that leave many of the values as they are
    accents: list[str]  # letters
    words: dict[str, str]  # the usual spelling of each word, by its lower-case ASCII

    @classmethod
    def of(cls, sample: Records) -> list[Self]:
        """The property with the most values comes first."""
        guesses = sample.properties.is_in(list(sample.name_candidates)[:_MOST_GUESSES]).arg_true().to_frame("property")
        guesses = guesses.join(sample.name_roles, on="property", how="anti").with_columns(role=GUESSED)
        roles = pl.concat([sample.name_roles.select(guesses.columns), guesses])
        parts = _stated(sample, roles).partition_by("property")
        return [cls._of(sample, part) for part in sorted(parts, key=lambda part: (-len(part), part["property"][0]))]

    @classmethod
    def _of(cls, sample: Records, values: pl.DataFrame) -> Self:
        texts, dated = values["raw"], life_dates(values["raw"])
        bare = dated["name"].fill_null(texts).str.replace(QUALIFIER, "")
        endings = Counter(
            text.removeprefix(name).replace(birth or "\0", "{birth}").replace(death or "\0", "{death}")
            for text, (name, birth, death) in zip(texts, dated.rows(), strict=True)
            if name and text.startswith(name)
        )
        words = Counter(bare.str.extract_all(r"\w+").explode(empty_as_null=False).drop_nulls())
        letters = Counter(re.findall(r"[^\W\x00-\x7f]", bare.str.join("").item()))
        long = [text for text in bare if " " in text] or list(bare)
        entity, text = max(values.select("entity", "raw").rows(), key=lambda row: bool(re.fullmatch(_PLAIN, row[1])))
        path = tuple(sample.properties[values["property"][0]].split(PATH_STEP))
        return cls(
            path=path,
            role=values["role"][0],
            example=(sample.entities["node"][entity], path, text),
            tags=[tag for tag, _ in Counter(values["tag"].sort()).most_common()],
            inverted=turned(bare).count() / len(texts),
            qualified=int((bare != texts).sum()) / len(texts),
            initialled=int(bare.str.contains(r"\w\w [A-Z]\.").sum()) / len(texts),
            endings=[ending for ending, _ in endings.most_common(_MOST_ENDINGS)],
            cases=[
                case
                for case in ("upper", "lower", "capitalize")
                if sum(getattr(text, case)() == text for text in long) >= 5 * USUAL * len(long)
            ],
            accents=[letter for letter, _ in letters.most_common(_MOST_ACCENTS) if len(anyascii(letter)) == 1],
            words={anyascii(word).lower(): word for word, _ in reversed(words.most_common())},
        )

    def tags_for(self, *languages: str | None) -> set[str]:
        """The commonest, those of these languages, and the one for names that are the same in all."""
        wanted = {"mul", *filter(None, languages)}
        return {*self.tags[:_MOST_TAGS], *(tag for tag in self.tags if tag.partition("-")[0] in wanted)}

    def spelt(self, text: str, *, guess_accents: bool = True) -> set[str]:
        """As it is, in the target's letters and case, and with one accent where it has none."""
        text = unicodedata.normalize("NFC", text)
        cased = text.title() if text.isupper() or text.islower() else text
        usual = re.sub(r"\w+", lambda word: self.words.get(anyascii(word[0]).lower(), word[0]), cased)
        found = {text, cased, usual, anyascii(cased)}
        if guess_accents and cased.isascii() and cased.count(" ") < LONGEST_PERSONAL:
            found |= {
                usual[:place] + accent + usual[place + 1 :]
                for accent in self.accents
                for place, letter in enumerate(usual)
                if letter == anyascii(accent)
            }
        return found | {getattr(one, case)() for one in (text, usual) for case in self.cases}

    def written(self, name: Name) -> set[str]:
        """As a whole name, in the orders that the target uses."""
        if not name.family:
            found = self.spelt(name.given)
        else:
            forms = ["{} {}"] * (self.inverted < 1 - USUAL) + ["{1}, {0}"] * (self.inverted >= USUAL)
            found = {one for form in forms for one in self.spelt(form.format(name.given, name.family))}
            letters = ascii_uppercase * (self.initialled >= USUAL and name.given == name.first)
            others = name.other_given_names() | {f"{name.first} {letter}." for letter in letters}
            for other in (form.format(given, name.family) for form in forms for given in others):
                found |= self.spelt(other, guess_accents=False)
        years = {"{birth}": name.birth, "{death}": name.death}
        endings = [
            ending.replace("{birth}", name.birth).replace("{death}", name.death)
            for ending in self.endings
            if all(year for mark, year in years.items() if mark in ending)
        ]
        return {one + ending for one in found for ending in ("", *endings)}


@cache
def _nicknames() -> dict[str, list[str]]:
    pairs = nicknames()
    both = pl.concat([pairs, pairs.select(name1="name2", name2="name1")])
    return dict(both.group_by("name1").agg(pl.col("name2").str.to_titlecase()).rows())
