"""Embeddings for traits that the two sides express differently, such as classes, properties or scripts.

Canonical correlation analysis of the links finds which traits of one side go with which of the other.
"""

import numpy as np
import polars as pl
from scipy.linalg import cholesky, eigh, solve_triangular
from scipy.sparse import hstack

from kglink.model.arrays import Floats, Sparse, binary, column_counts, incidence, scale, unit_rows
from kglink.model.pairs import Pairs
from kglink.model.records import Records
from kglink.model.views import Embeddings

MIN_USES = 3  # among the links; a rarer trait would only recognise the links that it was learned from
LINKS_PER_TRAIT = 8
MIN_TRAITS = 16
RIDGE = 2.0


def kind_traits(records: Records, words: Sparse) -> Sparse:
    """What sort of thing each entity is: its properties, classes, number of relations and words."""
    size, width = len(records), len(records.properties)
    edges = records.neighbours
    degree = np.log2(np.bincount(edges["entity"].to_numpy(), minlength=size) + 1).astype(int)
    parts = [
        incidence(records.values["entity"], records.values["property"], (size, width)),
        incidence(edges["entity"], edges["role"], (size, 2 * width)),
        incidence(records.types["entity"], records.types["type"], (size, size)),
        incidence(pl.int_range(size, eager=True), degree, (size, 32)),
        words,
    ]
    return binary(hstack(parts, "csr"))


def correlated(source: Sparse, target: Sparse, links: Pairs, traits: int, width: int) -> Embeddings | None:
    """Vectors of `width` from the commonest `traits` of each side; None while the links are too few to tell."""
    traits = min(traits, max(MIN_TRAITS, len(links) // LINKS_PER_TRAIT))
    source, target = _common(source, source[links.source], traits), _common(target, target[links.target], traits)
    left, right = source[links.source], target[links.target]
    if not (left.nnz and right.nnz):
        return None
    lower_left, lower_right = (
        cholesky(_covariance(side, side) + RIDGE * np.eye(side.shape[1], dtype=np.float32), lower=True)
        for side in (left, right)
    )
    cross = solve_triangular(
        lower_right, solve_triangular(lower_left, _covariance(left, right), lower=True).T, lower=True
    )
    size = cross.shape[1]
    strengths, directions = eigh(cross.T @ cross, subset_by_index=(max(0, size - width), size - 1))
    correlations = np.sqrt(np.clip(strengths, 1e-12, None))
    if correlations.max() < 0.1:
        return None

    def embedded(matrix: Sparse, linked: Sparse, lower: Floats, axes: Floats) -> Floats:
        projection = solve_triangular(lower.T, axes * correlations**2).astype(np.float32)
        vectors = matrix @ projection - np.asarray(linked.mean(axis=0)) @ projection
        return unit_rows(vectors * (np.diff(matrix.indptr) > 0)[:, None])

    return Embeddings(
        embedded(source, left, lower_left, directions),
        embedded(target, right, lower_right, cross @ directions / correlations),
    )


def _common(matrix: Sparse, linked: Sparse, traits: int) -> Sparse:
    uses = column_counts(linked)
    commonest = np.argsort(-uses, kind="stable")[:traits]
    kept = matrix[:, commonest[uses[commonest] >= MIN_USES]]
    return scale(kept, rows=np.maximum(np.diff(kept.indptr), 1) ** -0.5)


def _covariance(left: Sparse, right: Sparse) -> Floats:
    means = np.outer(left.mean(axis=0), right.mean(axis=0))
    covariance: Floats = ((left.T @ right).toarray() - left.shape[0] * means).astype(np.float32)
    return covariance
