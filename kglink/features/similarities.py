"""Attribute similarities, each from 0 to 1, over two equally long columns of values."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rapidfuzz import fuzz
from rapidfuzz.distance import Indel, Levenshtein
from rapidfuzz.process import cpdist

from kglink.core.arrays import Floats, ratio

Texts = NDArray[np.object_]


def scores(left: Texts, right: Texts, scorer: Callable[..., float], **options: Any) -> Floats:
    found: Floats = cpdist(left, right, scorer=scorer, dtype=np.float32, **options)
    return found


def levenshtein(left: Texts, right: Texts) -> Floats:
    return scores(left, right, Levenshtein.normalized_similarity)


def dice(left: Texts, right: Texts) -> Floats:
    """Twice the characters that both have in the same order, over the sum of their lengths."""
    return scores(left, right, Indel.normalized_similarity)


def word_set(left: Texts, right: Texts) -> Floats:
    """High where the words of one text are among those of the other."""
    return scores(left, right, fuzz.token_set_ratio) / 100


def containment(parts: Texts, wholes: Texts) -> Floats:
    """How well each part fits the best place in its whole."""
    return scores(parts, wholes, fuzz.partial_ratio, score_cutoff=50) / 100


def numbers(left: Floats, right: Floats) -> Floats:
    """1 when equal; then less with each tenfold growth of the relative difference."""
    difference = ratio(np.abs(left - right), np.maximum(np.abs(left), np.abs(right)))
    return np.where(left == right, 1, np.clip(-np.log10(difference + 1e-9) / 3, 0, 0.85))


def dates(left: Floats, right: Floats) -> Floats:
    """Rows of year, month and day, NaN where not given. Dates that agree as far as both go are the same."""
    years = np.abs(left[:, 0] - right[:, 0])
    is_new_year = (left[:, 1:] == 1).all(axis=1) | (right[:, 1:] == 1).all(axis=1)  # often means the year alone
    clashes, equal = (np.abs(left - right) > 0).sum(axis=1), (left == right).sum(axis=1)
    is_swapped = (years == 0) & (left[:, 1:] == right[:, :0:-1]).all(axis=1)
    is_slip = (equal == 2) & (clashes == 1) & ~is_new_year
    levels = {
        1.0: (years == 0) & ((clashes == 0) | is_new_year),
        0.85: is_swapped,
        0.75: is_slip & (years <= 1),
        0.62: (years == 0) | is_slip & (years <= 10),
        0.5: (years == 1) | is_slip,
        0.35: years <= 5,
        0.15: years <= 15,
    }
    return np.select(list(levels.values()), list(levels), 0.0)


def codes(left: Texts, right: Texts) -> Floats:
    """Two codes that are nearly equal mostly name two things, unless one is the other with more added."""
    return np.where(
        left == right, 1, np.maximum(0.8 * containment(left, right) ** 8, 0.7 * levenshtein(left, right) ** 4)
    )


def kilometres(left: Floats, right: Floats) -> Floats:
    """Between rows of latitude and longitude."""
    (north, east), (other_north, other_east) = np.radians(left).T, np.radians(right).T
    haversine = np.sin((north - other_north) / 2) ** 2
    haversine += np.cos(north) * np.cos(other_north) * np.sin((east - other_east) / 2) ** 2
    distance: Floats = 2 * 6371 * np.arcsin(np.sqrt(np.minimum(haversine, 1)))
    return distance
