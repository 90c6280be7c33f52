"""Pairs of nodes that share rare values. They stand in for links when there are none."""

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Ids, column_counts, incidence, scale
from kglink.prepare.schema.keys import Keys, View
from kglink.prepare.schema.values import Values

_MAX_PAIRS_PER_KEY = 6
_MAX_CELL_PAIRS = 4 * _MAX_PAIRS_PER_KEY  # a node may have one value under several properties
_MIN_SCORE = 0.5  # a value that one node on each side has gives 1
# Short numbers, such as ranks, coincide too easily.
_IS_TELLING = (pl.first().str.len_bytes() > 6) | pl.first().cast(pl.Float32, strict=False).is_null()


def find_anchors(source: View, target: View, texts: pl.Series, values: Values | None) -> tuple[Ids, Ids]:
    """The source and target nodes that are each other's best match by the rare values that they share.

    Each side is given as nodes and their values, which are positions in `texts`. With `values`, words count too.
    """
    sides, is_wanted, views = [source, target], np.ones(len(texts), bool), {}
    if values is None:
        cell_pairs = np.bincount(source[1], minlength=len(texts)) * np.bincount(target[1], minlength=len(texts))
        is_wanted = (cell_pairs > 0) & (cell_pairs <= _MAX_CELL_PAIRS)
        sides = [_among(side, is_wanted) for side in sides]
    else:
        has_letter = values.words["has_letter"]
        views["words"] = values.words["value"][has_letter], values.words["word"][has_letter]
    whole = np.flatnonzero(is_wanted)
    whole = whole[texts.gather(whole).to_frame().select(_IS_TELLING).to_series().to_numpy()]
    views["whole"] = whole, whole
    keys = Keys.of(views, len(texts))
    keys.counts.data = keys.as_shares(keys.counts.data)
    left, right = (incidence(*side, (int(side[0].max(initial=0)) + 1, len(texts))) @ keys.counts for side in sides)
    left.data, right.data = (np.sqrt(np.minimum(held.data, 1)) for held in (left, right))
    pairs = column_counts(left) * column_counts(right)
    left = scale(left, columns=(pairs <= _MAX_PAIRS_PER_KEY) / np.maximum(pairs, 1))
    left.eliminate_zeros()
    scores = (left @ right.T).tocoo()
    likely = np.flatnonzero(scores.data >= _MIN_SCORE)
    order = likely[np.lexsort((scores.col[likely], scores.row[likely], scores.data[likely].round(3)))[::-1]]
    firsts = [np.unique(nodes[order], return_index=True)[1] for nodes in (scores.row, scores.col)]
    best = order[firsts[0][np.isin(firsts[0], firsts[1])]]
    return scores.row[best], scores.col[best]


def _among(held: View, is_wanted: Flags) -> View:
    rows = np.flatnonzero(is_wanted.take(held[1]))
    return held[0][rows], held[1][rows]
