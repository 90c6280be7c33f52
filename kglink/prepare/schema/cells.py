"""The cells of columns as plain arrays. A table's are too few to repay the fixed cost of a call to polars."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Ids


@dataclass(frozen=True, eq=False)
class Cells:
    subject: Ids
    column: Ids
    value: Ids

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, rows: Ids | Flags) -> Self:
        return type(self)(self.subject[rows], self.column[rows], self.value[rows])

    def followed_by(self, other: Self, first_column: int) -> Self:
        """Both in one, with the other's columns numbered from `first_column`."""
        fields = (self.subject, other.subject), (self.column, other.column + first_column), (self.value, other.value)
        return type(self)(*map(np.concatenate, fields))

    def sample(self, budget: int, most: int) -> Self:
        """About `budget` cells, shared evenly among the columns: a few at least for each, and `most` at most."""
        sizes = np.bincount(self.column)
        if len(self) <= budget and sizes.max(initial=0) <= most:
            return self
        caps = np.unique(np.geomspace(3, most, 24).round().astype(int))
        cap = max([caps[0], *caps[np.minimum(sizes, caps[:, None]).sum(axis=1) <= budget]])
        order = hashes(self.subject.astype(np.uint64) * 1_000_003 + self.value)
        # Sorting every cell would be slow, so a coin first leaves about twice what is wanted.
        likely = np.flatnonzero(order / 2.0**64 < ((2 * cap + 16) / np.maximum(sizes, 1))[self.column])
        return self[likely[lowest_per_group(self.column[likely], order[likely], cap)]]


def hashes(numbers: Ids) -> Ids:
    return pl.Series(numbers).hash().to_numpy()


def lowest_per_group(groups: Ids, hashed: Ids, count: int) -> Ids:
    """The positions of each group's `count` lowest hashes."""
    order = np.argsort(groups.astype(np.uint64) << 32 | hashed >> 32, kind="stable")
    ordered = groups[order]
    return np.concatenate([order[:count], order[count:][ordered[count:] != ordered[:-count]]])
