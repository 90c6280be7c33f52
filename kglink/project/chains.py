"""What follows from links through chains, by name. Edges and pairs have a `source` and a `target`."""

import numpy as np
import polars as pl

from kglink.core.pairs import Pairs
from kglink.resolve.guard import accepted, clashes, pair_rules
from kglink.resolve.partition import components


class Chains:
    """The groups that `edges` make when they are joined in turn, though never so that one holds a `rejected` pair."""

    def __init__(self, edges: pl.DataFrame, rejected: pl.DataFrame) -> None:
        self._names = pl.concat([ends_of(edges), ends_of(rejected)]).unique().sort()
        links, size = self._numbered(edges), len(self._names)
        self._rules = pair_rules(self._numbered(rejected), "rejected")
        self.is_kept = accepted(links, -np.arange(len(links), dtype=float), self._rules, size)  # for each edge
        self._group = components(links[self.is_kept], size)

    def group(self, names: pl.Series) -> pl.Series:
        """The number of each name's group. Each must be in an edge or a rejected pair."""
        return pl.Series(self._group).gather(self._names.search_sorted(names))

    def are_joined(self, pairs: pl.DataFrame) -> pl.Series:
        rows, ends = self._among_names(pairs)
        is_joined = self._group[ends.source] == self._group[ends.target]
        return pl.repeat(False, len(pairs), eager=True).scatter(rows, pl.Series(is_joined))

    def clashes(self, pairs: pl.DataFrame) -> pl.Series:
        """For each pair, the position of a rejected pair that joining it would imply, or null."""
        rows, ends = self._among_names(pairs)
        found = clashes(ends, self._group, self._rules)["rule"]
        return pl.repeat(None, len(pairs), dtype=pl.Int64, eager=True).scatter(rows, found)

    def _among_names(self, pairs: pl.DataFrame) -> tuple[pl.Series, Pairs]:
        """The rows of the pairs that a chain can bear on, and their ends."""
        is_known = pl.all_horizontal(pl.col("source", "target").is_in(self._names.implode()))
        rows = pairs.select(is_known).to_series().arg_true()
        return rows, self._numbered(pairs[rows])

    def _numbered(self, pairs: pl.DataFrame) -> Pairs:
        return Pairs(*(self._names.search_sorted(pairs[end]).cast(pl.Int64).to_numpy() for end in ("source", "target")))


def ends_of(edges: pl.DataFrame) -> pl.Series:
    return pl.concat([edges["source"], edges["target"]])


def reached(edges: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    """The edges to which a chain leads from one of `names`, in their order."""
    found = edges.clear()
    while len(more := edges.filter(pl.any_horizontal(pl.col("source", "target").is_in(names.implode())))) > len(found):
        found, names = more, ends_of(more)
    return found
