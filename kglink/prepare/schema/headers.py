"""The names of columns and properties as words, and how alike two names are."""

import re
from functools import cache
from pathlib import Path
from urllib.parse import unquote

import numpy as np
from anyascii import anyascii
from rapidfuzz.distance import Indel, LCSseq, Prefix
from rapidfuzz.process import cpdist

from kglink.core.arrays import Features, Ids
from kglink.prepare.schema.keys import Keys, View

GLOSSARY = Path(__file__).with_name("glossary.txt")

_MAX_LENGTH = 100
# Exports cut IRIs short, as in rdf-schema#label.
_LOCAL_NAME = re.compile(r"^\w+:(?:\S*[/#:])?([^\s/#:]+)[/#]*$|^\S+#([^\W\d]\S*)$")
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[#%]")
_PLACEHOLDER = re.compile(r"(?:[a-z]|column|col|field|unnamed|var) \d+")


def header_words(name: str) -> list[str]:
    """`ex:birthDate` gives `birth` and `date`. A name that says nothing, such as `column 3`, gives none."""
    if local := _LOCAL_NAME.match(name[-10 * _MAX_LENGTH :]):
        name = unquote(local[1] or local[2])
    words = [word.lower() for word in _WORD.findall(anyascii(name[:_MAX_LENGTH]))]
    return [] if _PLACEHOLDER.fullmatch(" ".join(words)) else words


def in_plain_words(words: list[str]) -> list[str]:
    """With abbreviations, synonyms and other languages replaced by the glossary's English words."""
    known, plain, start = glossary(), [], 0
    while start < len(words):
        for end in range(min(start + 3, len(words)), start, -1):
            joined = "".join(words[start:end])
            if (found := known.get(joined, known.get(joined.removesuffix("s")))) is not None:
                break
        plain += [joined.removesuffix("s") or joined] if found is None else found
        start = end
    return plain or words


@cache
def glossary() -> dict[str, list[str]]:
    """From each variant, without its spaces, to the plain words."""
    lines = (line.split(":") for line in GLOSSARY.read_text("utf-8").splitlines() if line[:1] not in "#")
    return {
        variant.replace(" ", ""): plain.replace("-", "").split()
        for plain, variants in lines
        for variant in (plain, *variants.split(","))
    }


class Headers:
    def __init__(self, names: list[str]) -> None:
        self._written = [header_words(name) for name in names]
        self._plain = [in_plain_words(words) for words in self._written]

    def keys(self) -> Keys:
        padded = [f" {' '.join(words)} " for words in self._written]
        trigrams = [[name[start : start + 3] for start in range(len(name) - 2)] for name in padded]
        return Keys.of({"name_words": _view(self._plain), "name_letters": _view(trigrams)}, len(padded))

    def profile(self) -> Features:
        """What each name says of its column."""
        return {
            "named": np.array([bool(words) for words in self._plain], np.float32),
            "name_is_label": np.array([not {"name", "title"}.isdisjoint(words) for words in self._plain], np.float32),
            # Two names that the glossary knows, and that still differ, are unlikely to be translations of each other.
            "name_is_known": np.array([bool(own) and set(own) <= glossary().keys() for own in self._plain], np.float32),
            "name_length": np.array([sum(map(len, words)) for words in self._written], np.float32),
        }

    def compare(self, one: Ids, other: Ids) -> Features:
        """For pairs of columns. Each feature is 0 where either has no name."""
        ends = np.stack([one, other])
        written, plain, initials, digits = (
            np.array(["".join(words) for words in names], object)[ends]
            for names in (
                self._written,
                map(sorted, self._plain),
                ([word[0] for word in words] for words in self._written),
                (filter(str.isdigit, words) for words in self._written),
            )
        )
        shorter = np.array([sum(map(len, words)) for words in self._written])[ends].min(axis=0)
        common, start = (cpdist(*written, scorer=measure.similarity) for measure in (LCSseq, Prefix))
        features = {
            "name_same": written[0] == written[1],
            "name_same_plain": plain[0] == plain[1],
            "name_spelling": cpdist(*written, scorer=Indel.normalized_similarity),
            "name_spelling_plain": cpdist(*plain, scorer=Indel.normalized_similarity),
            # An abbreviation starts as the whole name does, and keeps the order of its letters.
            "name_abbreviated": (start > 0) * common / (shorter + 0.5),
            "name_acronym": (written == initials[::-1]).any(axis=0) & (shorter > 1),
            "name_other_number": (digits[0] != digits[1]) & (digits != "").all(axis=0),
        }
        return {name: (values * (shorter > 0)).astype(np.float32) for name, values in features.items()}


def _view(keys: list[list[str]]) -> View:
    owners = np.repeat(np.arange(len(keys)), list(map(len, keys)))
    return owners, np.array([key for own in keys for key in own], str)
