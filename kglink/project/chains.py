"""What follows from links through chains, by name. Edges and pairs have a `source` and a `target`."""

import numpy as np
import polars as pl

from kglink.cluster.guard import accepted, clashes, pair_rules
from kglink.cluster.partition import components
from kglink.model.graph import positions
from kglink.model.pairs import Pairs


class Groups:
    """The groups that `edges` make when they are joined in turn, though never so that one holds a `rejected` pair."""

    def __init__(self, edges: pl.DataFrame, rejected: pl.DataFrame) -> None:
        self._names = pl.concat([ends_of(edges), ends_of(rejected)]).unique().sort()
        links, size = self._numbered(edges), len(self._names)
        self._rules = pair_rules(self._numbered(rejected), "rejected")
        self.is_kept = accepted(links, -np.arange(len(links), dtype=float), self._rules, size)  # for each edge
        self._group = components(links[self.is_kept], size)

    def of(self, names: pl.Series) -> pl.Series:
        """The number of each name's group. A name that is in no edge and no rejected pair has none."""
        return pl.Series(self._group).gather(self._ids(names))

    def are_joined(self, pairs: pl.DataFrame) -> pl.Series:
        return (self.of(pairs["source"]) == self.of(pairs["target"])).fill_null(False)

    def clashes(self, pairs: pl.DataFrame) -> pl.Series:
        """For each pair, the position of a rejected pair that joining it would imply, or null."""
        known = (self._ids(pairs["source"]).is_not_null() & self._ids(pairs["target"]).is_not_null()).arg_true()
        found = clashes(self._numbered(pairs[known]), self._group, self._rules)["rule"]
        return pl.repeat(None, len(pairs), dtype=pl.Int64, eager=True).scatter(known, found)

    def _ids(self, names: pl.Series) -> pl.Series:
        return names.to_frame("name").select(positions("name", self._names).cast(pl.Int64)).to_series()

    def _numbered(self, pairs: pl.DataFrame) -> Pairs:
        return Pairs(self._ids(pairs["source"]).to_numpy(), self._ids(pairs["target"]).to_numpy())


def ends_of(edges: pl.DataFrame) -> pl.Series:
    return pl.concat([edges["source"], edges["target"]])


def reached(edges: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    """The edges to which a chain leads from one of `names`, in their order."""
    found = edges.clear()
    while len(more := edges.filter(pl.any_horizontal(pl.col("source", "target").is_in(names.implode())))) > len(found):
        found, names = more, ends_of(more)
    return found
