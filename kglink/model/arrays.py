"""Names for the kinds of array that stages pass, and the few operations that they all need."""

from typing import Any, TypeAlias

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

Flags: TypeAlias = NDArray[np.bool_]
Ids: TypeAlias = NDArray[np.integer[Any]]
Floats: TypeAlias = NDArray[np.floating[Any]]
Sparse: TypeAlias = Any  # a SciPy CSR matrix; SciPy ships no types
Features: TypeAlias = dict[str, Floats]  # a column for each feature, a row for each pair


def incidence(rows: Ids | pl.Series, columns: Ids | pl.Series, shape: tuple[int, int]) -> Sparse:
    """A matrix that counts how often each (row, column) occurs."""
    return csr_matrix((np.ones(len(rows), np.float32), (np.asarray(rows), np.asarray(columns))), shape=shape)


def binary(matrix: Sparse) -> Sparse:
    return csr_matrix((np.ones(matrix.nnz, np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def column_counts(matrix: Sparse) -> Floats:
    return np.bincount(matrix.indices, minlength=matrix.shape[1]).astype(np.float32)


def scale(matrix: Sparse, rows: Floats | None = None, columns: Floats | None = None) -> Sparse:
    data = matrix.data.astype(np.float32)
    if rows is not None:
        data *= np.repeat(rows, np.diff(matrix.indptr))
    if columns is not None:
        data *= columns[matrix.indices]
    return csr_matrix((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def cheapest_columns(matrix: Sparse, cost: Floats, budget: float, *, by_count: bool = False) -> Sparse:
    """Keep each row's cheapest entries while their total cost, or their count, is within the budget."""
    order = np.argsort(cost, kind="stable")
    ranked = matrix[:, order]
    ranked.sort_indices()
    spent = (
        np.arange(ranked.nnz + 1) if by_count else np.r_[0, np.cumsum(cost[order][ranked.indices], dtype=np.float64)]
    )
    within = spent[1:] - np.repeat(spent[ranked.indptr[:-1]], np.diff(ranked.indptr)) <= budget
    starts = np.r_[0, np.cumsum(within)][ranked.indptr]
    return csr_matrix((ranked.data[within], order[ranked.indices[within]], starts), shape=matrix.shape)


def unit_rows(vectors: Floats) -> Floats:
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))[:, None]
    unit: Floats = (vectors / np.maximum(lengths, 1e-9)).astype(np.float32, copy=False)
    return unit


def ratio(part: Floats, whole: Floats) -> Floats:
    """`part / whole`, and 0 where there is no whole."""
    share: Floats = np.divide(part, whole, out=np.zeros(np.shape(part), np.float32), where=whole > 1e-9)
    return share
