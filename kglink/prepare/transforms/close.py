"""Step 1: the records that are close by TF-IDF cosine."""

import numpy as np
import polars as pl
from sparse_dot_topn import sp_matmul_topn

from kglink.core.arrays import Cheapest, binary, column_counts, incidence, scale, unit_sparse_rows

_MAX_PAIRS = 5_000  # enough to see every spelling that recurs often enough to matter
_PRODUCTS_PER_RECORD = 3_000


def close_pairs(left: pl.DataFrame, right: pl.DataFrame, min_cosine: float) -> pl.DataFrame:
    """`source` and `target`: subjects that are each other's nearest. Each frame has `subject` and folded `text`."""
    words = [side.select("subject", word=pl.col("text").str.split(" ")).explode("word") for side in (left, right)]
    ids = (pl.concat(side["word"].hash() for side in words).rank("dense") - 1).to_numpy()
    subjects = [side["subject"].to_numpy() for side in words]
    one, other = (
        binary(incidence(rows, columns, (int(rows.max(initial=0)) + 1, int(ids.max(initial=0)) + 1)))
        for rows, columns in zip(subjects, np.split(ids, [len(words[0])]), strict=True)
    )
    records = left["subject"].n_unique() + right["subject"].n_unique()
    rarity = np.log1p(records / np.maximum(column_counts(one) + column_counts(other), 1))
    sources = left["subject"].unique()
    asked = sources.gather(sources.hash().arg_sort()[:_MAX_PAIRS]).sort().to_numpy()
    one, other = unit_sparse_rows(scale(one[asked], columns=rarity)), unit_sparse_rows(scale(other, columns=rarity))

    # The rarer words find the neighbours, and then all the words measure them.
    found = sp_matmul_topn(Cheapest(column_counts(other)).within(one, _PRODUCTS_PER_RECORD), other.T.tocsr(), 2).tocoo()
    cosines = np.asarray(one[found.row].multiply(other[found.col]).sum(axis=1)).ravel()
    pairs = pl.DataFrame({"source": asked[found.row], "target": found.col.astype(np.uint32), "cosine": cosines})
    cosine = pl.col("cosine")
    # A tie is left out: the differences from either rival could be what tells the two apart.
    is_best = [(cosine.rank("max", descending=True) == 1).over(side) for side in ("source", "target")]
    return pairs.filter(*is_best, cosine >= min_cosine).drop("cosine")
