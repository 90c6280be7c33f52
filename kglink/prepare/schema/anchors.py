"""Pairs of nodes that share rare values. They stand in for links when there are none."""

import numpy as np
import polars as pl

from kglink.core.arrays import Ids, Sparse, column_counts, scale
from kglink.core.graph import Graph
from kglink.core.text.normalize import fold
from kglink.prepare.schema.columns import node_names
from kglink.prepare.schema.keys import Keys, View, plain_keys
from kglink.prepare.schema.kinds import numbers

_MAX_PAIRS_PER_KEY = 6
_MAX_TEXTS_FOR_WORDS = 20_000  # larger inputs have enough whole values in common, and words would be slow
_MAX_WORDS = 12
_MIN_SCORE = 0.5  # a value that one node on each side has gives 1


def find_anchors(source: Graph, target: Graph) -> pl.DataFrame:
    """`source` and `target` ids of nodes that are each other's best match by the rare values they share."""
    held = _held_keys(source, target)
    left, right = held[: len(source.nodes)], held[len(source.nodes) :]
    pairs = column_counts(left) * column_counts(right)
    left = scale(left, columns=(pairs <= _MAX_PAIRS_PER_KEY) / np.maximum(pairs, 1))
    left.eliminate_zeros()
    scores = (left @ right.T).tocoo()
    order = np.lexsort((scores.col, scores.row, scores.data.round(3)))[::-1]
    order = order[scores.data[order] >= _MIN_SCORE]
    firsts = [np.unique(nodes[order], return_index=True)[1] for nodes in (scores.row, scores.col)]
    best = order[firsts[0][np.isin(firsts[0], firsts[1])]]
    return pl.DataFrame({"source": scores.row[best].astype(np.uint32), "target": scores.col[best].astype(np.uint32)})


def _held_keys(source: Graph, target: Graph) -> Sparse:
    """The source's nodes and then the target's, by keys: the root of the share that a key has in a node's values."""
    texts: list[pl.Series] = []
    holders: list[Ids] = []
    values: list[Ids] = []
    for side, graph in enumerate((source, target)):
        attributes = graph.attributes
        parts = [(attributes["subject"].to_numpy(), attributes["literal"].to_numpy(), graph.literals["text"])]
        if not graph.is_table:
            nodes = np.arange(len(graph.nodes))
            parts.append((nodes, nodes, node_names(graph, side)))
        for subject, value, own in parts:
            holders.append(subject + side * len(source.nodes))
            values.append(value + sum(map(len, texts)))
            texts.append(own)
    with_words = len(source.literals) + len(target.literals) <= _MAX_TEXTS_FOR_WORDS
    keys = Keys.of(_views(pl.concat(texts), with_words=with_words), sum(map(len, texts)))
    keys.counts.data = keys.as_shares(keys.counts.data)
    held = keys.pooled(np.concatenate(holders), np.concatenate(values), len(source.nodes) + len(target.nodes)).counts
    held.data = np.sqrt(np.minimum(held.data, 1))
    return held


def _views(texts: pl.Series, *, with_words: bool) -> dict[str, View]:
    text = pl.col("text")
    # Short numbers, such as ranks, coincide too easily.
    short = texts.to_frame("text").select(numbers(pl.when(text.str.len_bytes() <= 6).then(text)))
    values = np.flatnonzero(np.isnan(short["text"].to_numpy()))
    texts = texts.gather(values)
    views: dict[str, View] = {"whole": (values, plain_keys(texts).to_numpy())}
    if with_words:
        words = fold(texts).to_frame("text").select(text.str.extract_all(r"\w*[a-z]\w*").list.head(_MAX_WORDS))
        words = words.with_row_index().explode("text").drop_nulls()
        views["words"] = values[words["index"].to_numpy()], words["text"].hash().to_numpy()
    return views
