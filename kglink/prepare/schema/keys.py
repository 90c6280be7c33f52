"""Values as keys, under several views. All views share one matrix, so that one product compares them all."""

from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, hstack

from kglink.core.arrays import Floats, Ids, Sparse, incidence

View: TypeAlias = tuple[Ids, NDArray[Any]]  # owners, and a key of each


@dataclass(frozen=True, eq=False)
class Keys:
    counts: Sparse  # owners by keys
    view: Ids  # of each key, as a position in `names`; sorted
    names: list[str]

    @classmethod
    def of(cls, views: dict[str, View], owners: int) -> Self:
        coded = [np.unique(keys, return_inverse=True) for _, keys in views.values()]
        sizes = [len(distinct) for distinct, _ in coded]
        keys = np.concatenate([ids + start for (_, ids), start in zip(coded, np.cumsum([0, *sizes]), strict=False)])
        counts = incidence(np.concatenate([own for own, _ in views.values()]), keys, (owners, sum(sizes)))
        return cls(counts, np.repeat(np.arange(len(sizes)), sizes), list(views))

    @classmethod
    def beside(cls, *parts: Self) -> Self:
        """The views of several, which have the same owners."""
        starts = np.cumsum([0, *(len(part.names) for part in parts)])
        view = np.concatenate([part.view + start for part, start in zip(parts, starts, strict=False)])
        return cls(hstack([part.counts for part in parts], "csr"), view, [name for own in parts for name in own.names])

    def pooled(self, groups: Ids, owners: Ids, count: int, weights: Floats | None = None) -> Self:
        """The keys of `count` groups of owners, such as the columns that hold values. `groups` are sorted."""
        weights = np.ones(len(owners)) if weights is None else weights
        starts = np.searchsorted(groups, np.arange(count + 1))
        members = csr_matrix((weights, owners, starts), (count, self.counts.shape[0]), np.float32)
        return replace(self, counts=members @ self.counts)

    def up_to(self, last: str) -> Self:
        """Without the views that follow `last`."""
        names = self.names[: self.names.index(last) + 1]
        view = self.view[self.view < len(names)]
        return type(self)(self.counts[:, : len(view)], view, names)

    def entries(self) -> tuple[Ids, Ids, Ids]:
        """The owner, key and view of each of the counts."""
        owners = np.repeat(np.arange(self.counts.shape[0]), np.diff(self.counts.indptr))
        return owners, self.counts.indices, self.view[self.counts.indices]

    def as_shares(self, weights: Floats) -> Floats:
        """A weight for each of the `entries`, scaled so that an owner's keys of each view weigh 1 in all."""
        owners, _, views = self.entries()
        groups = owners * len(self.names) + views
        return np.asarray(weights / np.bincount(groups, weights)[groups], np.float32)
