"""Values as hashed keys, under several views, and how much two columns' keys have in common."""

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix

from kglink.model.arrays import Sparse
from kglink.schema.kinds import numbers
from kglink.text.normalize import fold

_MAX_WORDS = 16
_MAX_PRODUCTS = 3_000_000


def plain_keys(texts: pl.Series) -> pl.Series:
    """A key that is cheap enough to make for every value of a large input."""
    return texts.str.to_lowercase().hash()


def view_keys(texts: pl.Series, values: pl.Series) -> dict[str, pl.DataFrame]:
    """For each view, the `key`s of each of the `values`, which are positions in `texts`."""
    values = values.unique()
    raw = texts.gather(values)
    frame = pl.DataFrame({"value": values, "text": raw}).with_columns(number=numbers(pl.col("text")))
    spelled = pl.col("number").round_sig_figs(9).cast(pl.String).str.strip_suffix(".0")
    frame = frame.with_columns(text=spelled.fill_null(fold(raw))).filter(pl.col("text") != "")
    words = frame.select("value", key=pl.col("text").str.split(" ").list.head(_MAX_WORDS)).explode("key")
    logarithms = frame.filter(pl.col("number") != 0).select("value", key=pl.col("number").abs().log10())
    key = pl.col("key")
    views = {
        "words": words,
        "stems": words.with_columns(key.str.slice(0, 3)),
        "initial": frame.select("value", key=pl.col("text").str.slice(0, 1)),
        "size": _buckets(logarithms, 10),
        "digits": _buckets(logarithms.with_columns(key % 1), 40),  # the same in metres as in kilometres
    }
    return {name: keys.with_columns(key.hash()) for name, keys in views.items()}


def _buckets(frame: pl.DataFrame, steps: int) -> pl.DataFrame:
    """Two grids, half a step apart, so that near numbers share a key on at least one."""
    scaled = pl.col("key") * steps
    return pl.concat(frame.with_columns((scaled + shift).floor() + shift) for shift in (0.0, 0.5))


def key_matrices(*frames: tuple[pl.DataFrame, int]) -> list[Sparse]:
    """Frames of `column`, `key` and `weight`, each with its number of columns, as matrices over the same keys."""
    keys, ids = np.unique(np.concatenate([frame["key"].to_numpy() for frame, _ in frames]), return_inverse=True)
    parts = np.split(ids, np.cumsum([len(frame) for frame, _ in frames]))
    return [
        csr_matrix((frame["weight"].to_numpy(), (frame["column"].to_numpy(), part)), (count, len(keys)), np.float32)
        for (frame, count), part in zip(frames, parts, strict=False)
    ]


def shared_weight(left: Sparse, right: Sparse) -> tuple[Sparse, Sparse]:
    """For each left and right row, the weight of the keys that both have: in the left row, and in the right."""
    right = right.T.tocsr()
    return left @ right.sign(), left.sign() @ right


def containments(left: tuple[pl.DataFrame, int], right: tuple[pl.DataFrame, int]) -> tuple[Sparse, Sparse]:
    """The share of a left column's keys that a right column has, and the reverse. A rare key counts for more."""
    one, other = key_matrices(*((frame.with_columns(weight=1.0), count) for frame, count in (left, right)))
    holders = [np.bincount(matrix.indices, minlength=matrix.shape[1]) for matrix in (one, other)]
    rarity = 1 / np.log2(np.maximum(holders[0] + holders[1], 2))
    costs = holders[0] * holders[1]
    ordered = np.sort(costs[costs > 0])
    affordable = costs < min(ordered[ordered.cumsum() > _MAX_PRODUCTS][:1], default=np.inf)
    for matrix in (one, other):
        matrix.data = (np.sqrt(matrix.data) * rarity[matrix.indices]).astype(np.float32)
        matrix.data /= np.repeat(np.asarray(matrix.sum(axis=1)).ravel(), np.diff(matrix.indptr))
        matrix.data *= (affordable & (costs > 0))[matrix.indices]
        matrix.eliminate_zeros()
    return shared_weight(one, other)
