"""What a look-up asks. Namesakes are read with the partner, since they show how little the name proves."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from anyascii import anyascii

from kglink.core.records import PATH_STEP, Records
from kglink.core.settings import ReadOptions
from kglink.core.vocabulary import STRING
from kglink.io.read.remote.holders import ANY, START, Question, containing, equal_to, with_given_name
from kglink.io.sparql.terms import literal
from kglink.linker.lookup.spellings import Habits, Name
from kglink.prepare.describe.name_roles import FAMILY, GIVEN, PARTS

MOST_NAMESAKES = 500
MOST_ALIKE = 20  # of those that share some words of a name
_MOST_LANGUAGES = 60


def for_names(names: set[Name], habits: list[Habits], options: ReadOptions) -> list[Question]:
    whole = [own for own in habits if own.role not in PARTS]
    if whole and not (options.entity_class or options.where or options.name):
        # Other classes than those in the sample may have other properties.
        whole.append(replace(whole[0], path=ANY))
    asked = []
    for own in whole:
        terms = (_literals(own.written(name), own.tags_for(name.language, options.language)) for name in names)
        # A name without a tag may be in any language, so as it stands it is tried in all.
        as_given = _literals({name.whole for name in names}, set(own.tags[:_MOST_LANGUAGES]))
        asked.append(equal_to(own.path, as_given.union(*terms), MOST_NAMESAKES))
    for family in (own for own in habits if own.role == FAMILY):
        starts: dict[str, set[str]] = defaultdict(set)
        for name in (name for name in names if name.family):
            for given in (given for own in habits if own.role == GIVEN for given in own.spelt(name.first)):
                for term in _literals(family.spelt(name.family), family.tags_for(name.language)):
                    starts[term] |= {one[:START].lower() for one in (given, f"{given[:1]}.", *name.other_given_names())}
        asked += [with_given_name(family.path, own.path, starts, MOST_NAMESAKES) for own in habits if own.role == GIVEN]
    return asked


def for_words(names: set[Name], habits: list[Habits], has_text_index: bool) -> list[Question]:
    """Some of those with the family name alone show how common it is, and all of them are read where it is rare."""
    families = {name.family for name in names if name.family}
    asked = []
    for own in habits:
        if own.role == FAMILY:
            lone = {name.given for name in names if " " not in name.whole}
            spellings = set().union(*map(own.spelt, families | lone))
            asked.append(equal_to(own.path, _literals(spellings, own.tags_for()), MOST_ALIKE))
        elif has_text_index and own.role not in PARTS:
            full = {f"{name.first} {name.family}" if name.family else name.whole for name in names}
            for texts, most in ((full, MOST_NAMESAKES), (families, MOST_ALIKE)):
                asked.append(containing(own.path, {*texts, *map(anyascii, texts)}, most))
    return asked


def for_identifiers(terms: set[str], sample: Records) -> list[Question]:
    """Under any property, and in the helper nodes where the sample has identifiers."""
    used = sample.properties.gather(sample.values.drop_nulls("scheme")["property"].unique().sort())
    paths = [ANY, *(tuple(path.split(PATH_STEP)) for path in used if PATH_STEP in path)]
    return [equal_to(path, terms, MOST_ALIKE) for path in paths]


def _literals(texts: Iterable[str], tags: set[str]) -> set[str]:
    """Older stores, Virtuoso among them, hold a plain literal and a string apart."""
    found = {literal(text, tag) for text in texts for tag in tags}
    return found | {literal(text, datatype=STRING) for text in texts if "" in tags}
