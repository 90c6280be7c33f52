"""Names for the kinds of array that stages pass, and the few operations that they all need."""

from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import DTypeLike, NDArray
from scipy.sparse import csr_matrix

Flags: TypeAlias = NDArray[np.bool_]
Ids: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Sparse: TypeAlias = Any  # a SciPy CSR matrix; SciPy ships no types
Features: TypeAlias = dict[str, Floats]  # a column for each feature, a row for each pair
Rows: TypeAlias = slice | Ids

EVERY_ROW = slice(None)
_SHORT = 1000
_ENTRIES = 2**22  # of a sparse matrix at once


def of_rows(features: Features, rows: Rows) -> Features:
    """A column that takes no memory, being constant, stays so."""
    size = len(range(*rows.indices(len(next(iter(features.values()), ()))))) if isinstance(rows, slice) else len(rows)
    return {
        name: column[rows] if column.strides != (0,) or size > len(column) else column[:size]
        for name, column in features.items()
    }


def row_range(matrix: Sparse, rows: slice) -> Sparse:
    """`matrix[rows]`, for which SciPy would look at each entry twice."""
    starts = matrix.indptr[rows.start : rows.stop + 1]
    own = slice(starts[0], starts[-1])
    return csr_matrix((matrix.data[own], matrix.indices[own], starts - starts[0]), (len(starts) - 1, matrix.shape[1]))


def row_sums(matrix: Sparse, weights: Floats) -> Floats:
    """`matrix @ weights`, without a copy of all its entries as floats."""
    step = max(matrix.shape[0] * _ENTRIES // max(matrix.nnz, 1), 1)
    if matrix.shape[0] <= step:
        return np.asarray(matrix @ weights)
    return np.concatenate([row_range(matrix, slice(n, n + step)) @ weights for n in range(0, matrix.shape[0], step)])


def incidence(rows: Ids | pl.Series, columns: Ids | pl.Series, shape: tuple[int, int]) -> Sparse:
    """A matrix that counts how often each (row, column) occurs."""
    return csr_matrix((np.ones(len(rows), np.float32), (np.asarray(rows), np.asarray(columns))), shape=shape)


def binary(matrix: Sparse, dtype: DTypeLike = np.float32) -> Sparse:
    return csr_matrix((np.ones(matrix.nnz, dtype), matrix.indices, matrix.indptr), shape=matrix.shape)


def column_counts(matrix: Sparse) -> Floats:
    counts, step = np.zeros(matrix.shape[1], np.float32), max(_ENTRIES, 2 * matrix.shape[1])
    for start in range(0, matrix.nnz, step):  # NumPy first copies what it counts into wider numbers
        counts += np.bincount(matrix.indices[start : start + step], minlength=len(counts))
    return counts


def only_columns(matrix: Sparse, is_wanted: Flags) -> Sparse:
    """Of the same shape, with the other columns empty."""
    kept = np.flatnonzero(is_wanted[matrix.indices]).astype(matrix.indptr.dtype)
    return csr_matrix((matrix.data[kept], matrix.indices[kept], np.searchsorted(kept, matrix.indptr)), matrix.shape)


def held_by(holders: Sparse, things: Ids) -> Sparse:
    """From a row of holders for each thing, to a row for each holder of these `things`, by their positions."""
    return holders[things].T.tocsr()


def moved(matrix: Sparse, columns: Ids, width: int) -> Sparse:
    """With each column at its place in `columns`, or left out where that is negative."""
    places = columns.take(matrix.indices)
    kept = np.flatnonzero(places >= 0)
    parts = matrix.data.take(kept), places.take(kept), np.searchsorted(kept, matrix.indptr)
    return csr_matrix(parts, (matrix.shape[0], width))


def scale(matrix: Sparse, rows: Floats | None = None, columns: Floats | None = None) -> Sparse:
    data = matrix.data.astype(np.float32)
    if rows is not None:
        data *= np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        data *= columns[matrix.indices]
    return csr_matrix((data, matrix.indices, matrix.indptr), shape=matrix.shape)


class Cheapest:
    """Thins out matrices whose columns have these costs."""

    def __init__(self, cost: Floats | Ids) -> None:
        self._order = np.argsort(cost, kind="stable").astype(np.int32)
        self._cost, self._rank = cost[self._order], np.empty_like(self._order)
        self._rank[self._order] = np.arange(len(cost))

    def within(self, matrix: Sparse, budget: int, *, by_count: bool = False) -> Sparse:
        """Keep each row's cheapest entries while their total cost, or their count, is within the budget."""
        ranked = csr_matrix((matrix.data.copy(), self._rank[matrix.indices], matrix.indptr), shape=matrix.shape)
        ranked.sort_indices()
        counts = np.minimum(np.diff(ranked.indptr), budget) if by_count else affordable(ranked, self._cost, budget)[0]
        kept = first_entries(ranked, counts)
        return csr_matrix((kept.data, self._order[kept.indices], kept.indptr), shape=matrix.shape)


def affordable(matrix: Sparse, cost: Floats | Ids, *budgets: float) -> list[Ids]:
    """How many of each row's first entries each budget pays for, given the `cost` of each column."""
    spent, first, last = offsets(cost.take(matrix.indices).astype(np.int64)), matrix.indptr[:-1], matrix.indptr[1:]
    return [np.minimum(np.searchsorted(spent, spent[first] + int(own), "right") - 1, last) - first for own in budgets]


def first_entries(matrix: Sparse, counts: Ids) -> Sparse:
    kept = spans(matrix.indptr[:-1], counts)
    return csr_matrix((matrix.data.take(kept), matrix.indices.take(kept), offsets(counts)), shape=matrix.shape)


def are_first(ordered: Ids) -> Flags:
    """The numbers that differ from the one before."""
    flags = np.ones(len(ordered), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=flags[1:])
    return flags


def offsets(counts: Ids) -> Ids:
    """Where each of some runs starts, and where the last one ends."""
    return np.concatenate([[0], np.cumsum(counts)]).astype(np.int64)


def spans(starts: Ids, counts: Ids) -> Ids:
    """The `counts` numbers from each of `starts` on, joined."""
    ends = np.cumsum(counts)
    joined: Ids = np.repeat(starts - (ends - counts), counts) + np.arange(ends[-1] if len(ends) else 0)
    return joined


def spread(chosen: Flags, most: int) -> Ids:
    """The positions of the `chosen`, thinned out evenly where there are more than `most`."""
    rows = np.flatnonzero(chosen)
    return rows[:: len(rows) // most + 1]


def found_at(ordered: Ids, wanted: Ids) -> tuple[Ids, Flags]:
    """Where each of `wanted` stands in the sorted array `ordered`, and whether it is there at all."""
    if min(len(ordered), len(wanted)) > _SHORT and (wanted[1:] < wanted[:-1]).any():
        order, places = np.argsort(wanted), np.empty(len(wanted), np.intp)  # searching in order is ten times as fast
        places[order] = np.searchsorted(ordered, wanted.take(order))
    else:
        places = np.searchsorted(ordered, wanted)
    if not len(ordered):
        return places, np.zeros(len(wanted), bool)
    return places, ordered.take(places, mode="clip") == wanted


def looked_up(ordered: Ids, values: Floats | Ids, wanted: Ids, default: Floats | float) -> Floats:
    """The value that goes with each of `wanted` in the sorted array `ordered`, or else the default."""
    places, is_there = found_at(ordered, wanted)
    result = np.full(len(wanted), default, np.float32)
    result[is_there] = values[places[is_there]]
    return result


def unit_rows(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    unit: Floats = (vectors / np.maximum(lengths, 1e-9)).astype(np.float32, copy=False)
    return unit


def unit_sparse_rows(matrix: Sparse) -> Sparse:
    return scale(matrix, rows=np.maximum(np.asarray(matrix.power(2).sum(axis=1)).ravel(), 1e-12) ** -0.5)


def ratio(part: Floats, whole: Floats) -> Floats:
    """`part / whole`, and 0 where there is no whole."""
    share: Floats = np.divide(part, whole, out=np.zeros(np.shape(part), np.float32), where=whole > 1e-9)
    return share
