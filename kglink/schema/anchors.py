"""Pairs of nodes that share rare values. They stand in for links when there are none."""

import polars as pl

from kglink.model.graph import Graph
from kglink.schema.columns import node_names
from kglink.schema.keys import plain_keys
from kglink.schema.kinds import numbers
from kglink.text.normalize import fold

_MAX_PAIRS_PER_KEY = 6
_MAX_TEXTS_FOR_WORDS = 20_000  # larger inputs have enough whole values in common, and words would be slow
_MIN_SCORE = 0.5  # a value that one node on each side has gives 1


def find_anchors(source: Graph, target: Graph) -> pl.DataFrame:
    """`source` and `target` ids of nodes that are each other's best match by the rare values they share."""
    with_words = len(source.literals) + len(target.literals) <= _MAX_TEXTS_FOR_WORDS
    left, right = _holders(source, "source", with_words), _holders(target, "target", with_words)
    pairs = pl.col("holders") * pl.col("holders_right")
    shared = left.join(right, on="key").filter(pairs <= _MAX_PAIRS_PER_KEY)
    # Whole numbers, so that the sums do not depend on the order of the rows.
    evidence = (1000 * (pl.col("weight") * pl.col("weight_right")).sqrt() / pairs).cast(pl.Int64)
    scores = shared.group_by("source", "target").agg(score=evidence.sum()).filter(pl.col("score") >= 1000 * _MIN_SCORE)
    best = scores.sort("score", "source", "target", descending=True)
    best = best.filter(pl.col("source").is_first_distinct(), pl.col("target").is_first_distinct())
    return best.select("source", "target").sort(pl.all())


def _holders(graph: Graph, side: str, with_words: bool) -> pl.DataFrame:
    """The nodes that have each rare key, its `weight` in their value, and how many `holders` it has."""
    texts = graph.literals["text"]
    cells = graph.attributes.select("subject", value="literal")
    if not graph.is_table:
        nodes = pl.int_range(len(graph.nodes), dtype=pl.UInt32, eager=True)
        cells = pl.concat([cells, pl.DataFrame({"subject": nodes, "value": nodes + len(texts)})])
        texts = pl.concat([texts, node_names(graph, side == "target")])
    text = pl.col("text")
    # Short numbers, such as ranks, coincide too easily.
    values = texts.rename("text").to_frame().with_row_index("value")
    values = values.filter(
        (text.str.len_bytes() > 6) | numbers(pl.when(text.str.len_bytes() <= 6).then(text)).is_null()
    )
    keys = values.select("value", key=plain_keys(values["text"]), weight=1.0)
    if with_words:
        words = values.select("value", key=fold(values["text"]).str.extract_all(r"\w*[a-z]\w*").list.head(12))
        words = words.with_columns(weight=1 / pl.col("key").list.len()).explode("key").drop_nulls()
        keys = pl.concat([keys, words.with_columns(pl.col("key").hash(1))])
    held = cells.join(keys, on="value").group_by("subject", "key").agg(pl.col("weight").max())
    held = held.with_columns(holders=pl.len().over("key")).filter(pl.col("holders") <= _MAX_PAIRS_PER_KEY)
    return held.rename({"subject": side})
