"""Embeddings for traits that the two sides express differently, such as classes, properties or scripts.

Canonical correlation analysis of the links finds which traits of one side go with which of the other.
"""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, eigh, solve_triangular
from scipy.sparse import hstack

from kglink.core.arrays import Floats, Ids, Sparse, binary, column_counts, incidence, row_range, scale, unit_rows
from kglink.core.cache import cached, recall
from kglink.core.execution import current, in_chunks
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.records import Records
from kglink.core.views import Embeddings, as_bytes
from kglink.features.comparison import PseudoLabels
from kglink.features.overlap import Cosine
from kglink.index.index import Index, Inputs
from kglink.index.terms import TermTable

MIN_USES = 3  # among the links; a rarer trait would only recognise the links that it was learned from
LINKS_PER_TRAIT = 8
MIN_TRAITS = 16
RIDGE = 2.0
MOST_LINKS = 40_000  # more add nothing


class Correlated(Cosine):
    least_links: int
    traits: int  # how many are used
    width: int  # of the vectors
    links = NO_PAIRS  # that it was last learned from
    _found: "tuple[Projection, Embeddings] | None" = None

    @staticmethod
    @abstractmethod
    def traits_of(batch: Index, whole: Index) -> Sparse:
        """In the columns of the `whole` input that the batch belongs to."""

    def fit(self, labels: PseudoLabels) -> None:
        if len(labels.sure) > 1.5 * len(self.links):  # a few more links would change little
            self.learn(labels.sure)

    def learn(self, links: Pairs) -> None:
        self.links, self._found = links, None
        if len(links) >= self.least_links and not self.inputs.are_one:  # within one, each trait goes with itself
            links = links[:: len(links) // MOST_LINKS + 1]
            self._found = recall(_learned, self.inputs, type(self), links.source, links.target)

    def place(self, batch: Index) -> Embeddings | None:
        if self._found is None:
            return None
        project, whole = self._found
        if batch is self.inputs.source:
            return whole
        return Embeddings(project(self.traits_of(batch, self.inputs.source)), whole.target)


def _learned(inputs: Inputs, kind: type[Correlated], ours: Ids, theirs: Ids) -> "tuple[Projection, Embeddings] | None":
    source, target = (current().kept(kind.traits_of(side, side)) for side in (inputs.source, inputs.target))
    found = correlated(source[ours], target[theirs], kind.traits, kind.width)
    return found and (found[0], Embeddings(found[0](source), found[1](target)))


class Spelling(Correlated):
    """Which runs of letters in one side's names go with which in the other's."""

    least_links, traits, width = 300, 1200, 128

    @staticmethod
    def traits_of(batch: Index, whole: Index) -> Sparse:
        return _terms(batch, whole, "name_grams")


class Kind(Correlated):
    """What sort of thing each entity is: its properties, classes, number of relations and words."""

    least_links, traits, width = 20, 400, 48

    @staticmethod
    def traits_of(batch: Index, whole: Index) -> Sparse:
        return hstack([_structure(batch.records), _terms(batch, whole, "words")], "csr", np.int8)


@cached
def _structure(records: Records) -> Sparse:
    size, width, edges = len(records), len(records.properties), records.neighbours
    degree = np.log2(np.bincount(edges["entity"].to_numpy(), minlength=size) + 1).astype(int)
    parts = [
        incidence(records.values["entity"], records.values["property"], (size, width)),
        incidence(edges["entity"], edges["role"], (size, 2 * width)),
        incidence(records.types["entity"], records.types["type"], (size, records.graph_size)),
        incidence(np.arange(size), degree, (size, 32)),
    ]
    return binary(hstack(parts, "csr")).astype(np.int8)


def _terms(batch: Index, whole: Index, view: str) -> Sparse:
    return batch.part(TermTable.of, view).in_columns_of(whole.part(TermTable.of, view))


@dataclass(frozen=True, eq=False)
class Projection:
    """From one side's traits to vectors that can be compared with the other side's."""

    chosen: Sparse  # picks the traits that are used
    axes: Floats
    centre: Floats

    def __call__(self, traits: Sparse) -> Floats:
        return in_chunks(lambda rows: self._vectors(_kept(row_range(traits, rows), self.chosen)), traits.shape[0])

    def _vectors(self, kept: Sparse) -> Floats:
        return as_bytes(unit_rows((kept @ self.axes - self.centre) * (np.diff(kept.indptr) > 0)[:, None]))


def correlated(source: Sparse, target: Sparse, traits: int, width: int) -> tuple[Projection, Projection] | None:
    """Vectors of `width` from the commonest `traits` of each side, whose rows are the two ends of each link.

    None while the links are too few to tell.
    """
    traits = min(traits, max(MIN_TRAITS, source.shape[0] // LINKS_PER_TRAIT))
    ours, theirs = _commonest(source, traits), _commonest(target, traits)
    left, right = _kept(source, ours), _kept(target, theirs)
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

    def projection(chosen: Sparse, linked: Sparse, lower: Floats, axes: Floats) -> Projection:
        axes = np.ascontiguousarray(solve_triangular(lower.T, axes * correlations**2), np.float32)
        return Projection(chosen, axes, np.asarray(linked.mean(axis=0)) @ axes)

    return (
        projection(ours, left, lower_left, directions),
        projection(theirs, right, lower_right, cross @ directions / correlations),
    )


def _commonest(linked: Sparse, traits: int) -> Sparse:
    uses = column_counts(linked)
    frequent = np.flatnonzero(uses >= MIN_USES)
    commonest = frequent[np.argsort(-uses[frequent], kind="stable")[:traits]]
    return incidence(commonest, np.arange(len(commonest)), (len(uses), len(commonest)))


def _kept(traits: Sparse, chosen: Sparse) -> Sparse:
    kept = traits @ chosen
    return scale(kept, rows=np.maximum(np.diff(kept.indptr), 1) ** -0.5)


def _covariance(left: Sparse, right: Sparse) -> Floats:
    left, right = left.astype(np.float64), right.astype(np.float64)  # rounding could make it indefinite
    means = np.outer(left.mean(axis=0), right.mean(axis=0))
    covariance: Floats = ((left.T @ right).toarray() - left.shape[0] * means).astype(np.float32)
    return covariance
