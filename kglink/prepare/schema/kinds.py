"""The kind of a column, inferred from its values, and the arrays that each kind's encoder reads."""

from enum import IntEnum

import numpy as np
import polars as pl
from numpy.typing import NDArray

from kglink.core.arrays import Ids
from kglink.prepare.schema.values import Values

Floats = NDArray[np.float32]
Ints = NDArray[np.int64]

NUMBER_WIDTH = 48
SUBWORD_BUCKETS = 1 << 14
_WORD_BYTES = 32
_STRING_BYTES = 20


class Kind(IntEnum):
    NUMBER = 0
    WORDS = 1
    STRING = 2


def infer_kinds(values: Values, column: Ids, value: Ids, count: int, weights: Floats | None = None) -> Ints:
    """The `Kind` of each of `count` columns, from the `column` and `value` of their cells."""
    weights = np.ones(len(column), np.float32) if weights is None else weights
    sizes = np.maximum(np.bincount(column, weights, count), 1)
    kinds = np.full(count, Kind.STRING, dtype=np.int64)
    kinds[np.bincount(column, weights * values.is_words[value], count) / sizes >= 0.6] = Kind.WORDS
    kinds[np.bincount(column, weights * ~np.isnan(values.number[value]), count) / sizes >= 0.7] = Kind.NUMBER
    return kinds


def number_bits(values: Floats) -> Floats:
    """(values, NUMBER_WIDTH): the 32 bits of each float, its magnitude at six scales, and its decimal places.

    The rest follows from the bits, but a small network is slow to learn it.
    """
    bits = np.unpackbits(values.astype(">f4").view(np.uint8).reshape(-1, 4), axis=1)
    magnitudes = np.arcsinh(values)[:, None]
    phases = magnitudes * np.array([0.5, 1, 2, 4, 8], dtype=np.float32)
    shifted = values[:, None] * 10.0 ** np.arange(5)
    ends_there = np.abs(shifted - np.round(shifted)) <= 1e-7 * np.abs(shifted)
    return np.hstack([bits - np.float32(0.5), magnitudes / 4, np.sin(phases), np.cos(phases), ends_there])


def word_bytes(values: Values, rows: Ids) -> NDArray[np.uint8]:
    return _bytes(values.folded.gather(rows), _WORD_BYTES)


def string_bytes(values: Values, rows: Ids) -> NDArray[np.uint8]:
    return _bytes(values.text.gather(rows), _STRING_BYTES)


def subwords(characters: NDArray[np.uint8]) -> tuple[Ints, Ints]:
    """The hashed 3- and 4-grams of each row of `word_bytes`, as the ids and row offsets of a CSR matrix."""
    codes = characters.astype(np.uint32)
    three = codes[:, :-2] << 16 | codes[:, 1:-1] << 8 | codes[:, 2:]
    grams = np.hstack([three, three[:, :-1] << 8 | codes[:, 3:]])
    present = grams & 0xFF != 0
    ids = (grams[present] * np.uint32(2654435761) >> 16) % SUBWORD_BUCKETS
    return ids.astype(np.int64), np.concatenate([[0], present.sum(axis=1).cumsum()])


def _bytes(texts: pl.Series, width: int) -> NDArray[np.uint8]:
    """(texts, width): UTF-8, cut or padded with zeros."""
    return np.array(texts.cast(pl.Binary).to_list(), dtype=f"S{width}").view(np.uint8).reshape(-1, width)
