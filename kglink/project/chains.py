"""What follows from links through chains, since sameness is transitive. Edges have a `source` and a `target`."""

from collections import defaultdict

import polars as pl


class Groups:
    """Names that are joined into groups, though never so that a group holds a rejected pair."""

    def __init__(self, rejected: pl.DataFrame) -> None:
        self._groups: dict[str, set[str]] = {}
        self._rejected: defaultdict[str, set[str]] = defaultdict(set)
        for one, other in rejected.select("source", "target").rows():
            self._rejected[one].add(other)
            self._rejected[other].add(one)

    @property
    def names(self) -> list[str]:
        return list({*self._groups, *self._rejected})

    def are_joined(self, one: str, other: str) -> bool:
        return other in self._group(one)

    def firsts(self, names: pl.Series) -> pl.Series:
        """For each name, the first in its group."""
        return pl.Series([min(self._group(name)) for name in names], dtype=pl.String)

    def clash(self, one: str, other: str) -> tuple[str, str] | None:
        """A rejected pair that joining these two would imply."""
        small, large = sorted((self._group(one), self._group(other)), key=len)
        return next(((name, foe) for name in small for foe in self._rejected.get(name, ()) if foe in large), None)

    def join(self, edges: pl.DataFrame) -> list[bool]:
        """Join each edge in turn, and say which could be."""
        return [self._join(one, other) for one, other in edges.select("source", "target").rows()]

    def _join(self, one: str, other: str) -> bool:
        if self.are_joined(one, other):
            return True
        if self.clash(one, other):
            return False
        small, large = sorted((self._group(one), self._group(other)), key=len)
        large |= small
        self._groups.update(dict.fromkeys((*small, one, other), large))
        return True

    def _group(self, name: str) -> set[str]:
        return self._groups.get(name) or {name}


def ends_of(edges: pl.DataFrame) -> pl.Series:
    return pl.concat([edges["source"], edges["target"]])


def reached(edges: pl.DataFrame, names: pl.Series) -> pl.DataFrame:
    """The edges to which a chain leads from one of `names`, in their order."""
    found = edges.clear()
    while len(more := edges.filter(pl.any_horizontal(pl.col("source", "target").is_in(names.implode())))) > len(found):
        found, names = more, ends_of(more)
    return found
