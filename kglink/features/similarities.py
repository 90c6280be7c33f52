"""Attribute similarities, each from 0 to 1, over two equally long columns of values."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, JaroWinkler, Levenshtein
from rapidfuzz.process import cpdist

from kglink.core.arrays import Floats, Ids, ratio
from kglink.core.execution import current, in_chunks
from kglink.core.groups import Groups, best_of, combinations
from kglink.core.pairs import Pairs

Texts = NDArray[np.object_]
SAME_WORD = 0.88  # Jaro-Winkler similarity from which generalised Jaccard takes two words for one
MAX_WORDS = 8
_AT_ONCE = 65_536


def _scores(left: Texts, right: Texts, scorer: Callable[..., float], **options: Any) -> Floats:
    run = current().run
    return in_chunks(
        lambda rows: run(cpdist, left[rows], right[rows], scorer=scorer, dtype=np.float32, **options),
        len(left),
        _AT_ONCE,
    )


def levenshtein(left: Texts, right: Texts) -> Floats:
    return _scores(left, right, Levenshtein.normalized_similarity)


def dice(left: Texts, right: Texts) -> Floats:
    """Twice the characters that both have in the same order, over the sum of their lengths."""
    return _scores(left, right, Indel.normalized_similarity)


def word_set(left: Texts, right: Texts) -> Floats:
    """High where the words of one text are among those of the other."""
    return _scores(left, right, fuzz.token_set_ratio) / 100


def containment(parts: Texts, wholes: Texts) -> Floats:
    """How well each part fits the best place in its whole."""
    return _scores(parts, wholes, fuzz.partial_ratio, score_cutoff=50) / 100


class Words:
    """The words of each of some texts."""

    def __init__(self, texts: pl.Series) -> None:
        split = texts.str.split(" ").to_frame("word").with_row_index().explode("word")
        self.words = split["word"].to_numpy()
        self.codes = split["word"].hash().to_numpy()
        # Only words that start alike can be nearly equal, and a word with digits has to be exactly equal.
        word = pl.col("word")
        self.starts = split.select(pl.when(word.str.contains(r"\d")).then(word).otherwise(word.str.head(1)).hash())[
            "word"
        ].to_numpy()
        self.groups = Groups(split["index"], len(texts), MAX_WORDS)


def generalised_jaccard(left: Words, right: Words, rows: Pairs) -> Floats:
    """Jaccard's index of the words, where a nearly equal word counts as much as it is similar."""
    pair, ours, theirs = combinations(left.groups, right.groups, rows)
    alike = left.starts[ours] == right.starts[theirs]
    pair, ours, theirs = pair[alike], ours[alike], theirs[alike]
    similar = np.ones(len(pair), np.float32)
    differ = left.codes[ours] != right.codes[theirs]
    similar[differ] = _scores(
        left.words[ours[differ]], right.words[theirs[differ]], JaroWinkler.normalized_similarity, score_cutoff=SAME_WORD
    )

    def matched(word: Ids, groups: Groups, texts: Ids) -> Floats:
        slot = pair * MAX_WORDS + word - groups.starts[texts][pair]
        total: Floats = best_of(slot, similar, len(rows) * MAX_WORDS).reshape(-1, MAX_WORDS).sum(axis=1)
        return total

    shared = np.minimum(matched(ours, left.groups, rows.source), matched(theirs, right.groups, rows.target))
    return ratio(shared, left.groups.counts[rows.source] + right.groups.counts[rows.target] - shared)


def numbers(left: Floats, right: Floats) -> Floats:
    """1 when equal; then less with each tenfold growth of the relative difference."""
    difference = ratio(np.abs(left - right), np.maximum(np.abs(left), np.abs(right)))
    return np.where(left == right, 1, np.clip(-np.log10(difference + 1e-9) / 3, 0, 0.85))


def dates(left: Floats, right: Floats) -> Floats:
    """Rows of year, month and day, NaN where not given. Dates that agree as far as both go are the same."""
    years = np.abs(left[:, 0] - right[:, 0])
    is_new_year = (left[:, 1:] == 1).all(axis=1) | (right[:, 1:] == 1).all(axis=1)  # often means the year alone
    clashes = (np.abs(left - right) > 0).any(axis=1)
    compatible = (years == 0) & (~clashes | is_new_year)
    return np.select([compatible, years == 0, years == 1, years <= 5], [1.0, 0.6, 0.4, 0.2], 0.0)


def nearness(left: Floats, right: Floats) -> Floats:
    """Rows of latitude and longitude: 1 within ten metres, falling to 0 at a thousand kilometres."""
    (north, east), (other_north, other_east) = np.radians(left).T, np.radians(right).T
    haversine = np.sin((north - other_north) / 2) ** 2
    haversine += np.cos(north) * np.cos(other_north) * np.sin((east - other_east) / 2) ** 2
    kilometres = 2 * 6371 * np.arcsin(np.sqrt(np.minimum(haversine, 1)))
    near: Floats = np.clip((3 - np.log10(kilometres + 1e-9)) / 5, 0, 1).astype(np.float32)
    return near
