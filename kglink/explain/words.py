"""The tokens of a value, and the script of token edits that turns one value into another."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from rapidfuzz import fuzz, process
from rapidfuzz.distance import Indel

from kglink.core.text.normalize import MAX_TEXT_LENGTH
from kglink.linker.matcher.record import Value

_GRAM = 3
_MAX_WORD = 100  # characters by which tokens are compared
_MAX_WORDING = 20 * MAX_TEXT_LENGTH


def words_of(value: Value) -> list[str]:
    """A number, a date, and a text that is longer than the matcher reads, are each one token."""
    is_text = value.datatype.endswith("tring") and len(value.text) <= MAX_TEXT_LENGTH
    return value.text.split() if is_text else [value.text]


def bare(text: str) -> str:
    return "".join(filter(str.isalnum, text[:MAX_TEXT_LENGTH].casefold()))


class Wording:
    """All the text of a record, however it is spaced."""

    def __init__(self, values: Iterable[Value]) -> None:
        self._text = " ".join(bare(value.text) for value in values)[:_MAX_WORDING]

    def share(self, word: str) -> float:
        """How much of the word is in the record, from 0 to 1."""
        word = bare(word)
        if word in self._text:
            return 1.0
        grams = [word[start : start + _GRAM] for start in range(len(word) - _GRAM + 1)]
        return sum(gram in self._text for gram in grams) / (len(grams) + 1)


class TokenEdit(NamedTuple):
    place: int  # of the token that goes, or before which one comes
    old: str | None
    new: str | None


def script(ours: list[str], theirs: list[str]) -> list[TokenEdit]:
    """Edits from left to right that turn `ours` into `theirs`. Any part of them can be applied without the rest."""
    alike = process.cdist(ours, theirs, scorer=fuzz.ratio, processor=lambda word: word[:_MAX_WORD], dtype=np.int16)
    # A word that has only moved is not traded for another, since that edit would both help and harm.
    alike[[word in theirs for word in ours]] = alike[:, [word in ours for word in theirs]] = -1

    def between(left: range, right: range) -> Iterator[TokenEdit]:
        gap = alike[left.start : left.stop, right.start : right.stop]
        if not gap.size or gap.max() < 0:
            yield from (TokenEdit(left.start, None, theirs[place]) for place in right)
            yield from (TokenEdit(place, ours[place], None) for place in left)
            return
        down, along = divmod(int(gap.argmax()), len(right))
        yield from between(left[:down], right[:along])
        yield TokenEdit(left[down], ours[left[down]], theirs[right[along]])
        yield from between(left[down + 1 :], right[along + 1 :])

    edits: list[TokenEdit] = []
    done = 0, 0
    for same in Indel.opcodes(ours, theirs).as_matching_blocks():
        edits += between(range(done[0], same.a), range(done[1], same.b))
        done = same.a + same.size, same.b + same.size
    return edits


def edited(words: list[str], edits: Iterable[TokenEdit]) -> str | None:
    """The text after these edits, of which no two take the same token. None if no word is left."""
    kept: list[str | None] = list(words)
    for place, old, new in sorted(edits, key=lambda edit: (edit.place, edit.old is not None))[::-1]:
        kept[place : place + (old is not None)] = [new]
    return " ".join(word for word in kept if word is not None) or None
