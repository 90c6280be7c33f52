"""The cells of columns as plain arrays. A table's are too few to repay the fixed cost of a call to polars."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Floats, Ids


@dataclass(frozen=True, eq=False)
class Cells:
    subject: Ids
    column: Ids
    value: Ids

    def __len__(self) -> int:
        return len(self.value)

    def __getitem__(self, rows: Ids | Flags) -> Self:
        return type(self)(self.subject[rows], self.column[rows], self.value[rows])

    @classmethod
    def joined(cls, *parts: Self) -> Self:
        return cls(*map(np.concatenate, zip(*((own.subject, own.column, own.value) for own in parts), strict=True)))


@dataclass(frozen=True, eq=False)
class Counts:
    """The distinct values of each column, and how many cells each stands for. Sorted by column."""

    column: Ids
    value: Ids
    count: Floats

    @classmethod
    def of(cls, *parts: Cells) -> Self:
        codes = np.concatenate([cells.column for cells in parts], dtype=np.int64)
        codes <<= 32
        codes |= np.concatenate([cells.value for cells in parts])
        codes, counts = np.unique(codes, return_counts=True)
        return cls(codes >> 32, codes & 0xFFFFFFFF, counts.astype(np.float32))

    def sample(self, budget: int, most: int) -> Self:
        """About `budget` values, shared evenly among the columns: a few at least for each, and `most` at most.

        This is priority sampling: frequent values stay, and columns tend to keep the same rare ones.
        """
        sizes = np.bincount(self.column)
        if len(self.value) <= budget and sizes.max(initial=0) <= most:
            return self
        caps = np.geomspace(3, most, 24).round().astype(int)
        cap = max([caps[0], *caps[np.minimum(sizes, caps[:, None]).sum(axis=1) <= budget]])
        priority = uniform(self.value) / self.count
        kept = lowest_per_group(self.column, priority, cap)
        column, last = self.column[kept], np.full(len(sizes), 1e-9)
        np.maximum.at(last, column, priority[kept])
        return type(self)(column, self.value[kept], np.maximum(self.count[kept], ((sizes > cap) / last)[column]))


def uniform(numbers: Ids) -> Floats:
    """A fraction for each number that looks random and is always the same."""
    return np.asarray((pl.Series(numbers, dtype=pl.Int64).hash().to_numpy() >> 12) / 2.0**52)


def lowest_per_group(groups: Ids, fractions: Floats, count: int) -> Ids:
    """The positions of each group's `count` lowest fractions, in the order of the groups."""
    order = np.argsort(groups + fractions / 2)
    ordered = groups[order]
    return np.concatenate([order[:count], order[count:][ordered[count:] != ordered[:-count]]])
