"""Reading what matching needs around some entities: their triples in both directions, and their neighbours' own."""

from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import polars as pl

from kglink.core.vocabulary import SKOLEM, terms_with_role
from kglink.io.read.remote.blank_nodes import with_blank_nodes
from kglink.io.read.remote.scopes import Scope, merged
from kglink.io.sparql.paging import Pager
from kglink.io.sparql.selection import Selection
from kglink.io.sparql.terms import batches, iri, iris_among, split, term_at, values, without
from kglink.progress import Progress

Direction = Literal["out", "in"]

_OUT: tuple[Direction, ...] = ("out",)
_BOTH: tuple[Direction, ...] = ("out", "in")
_LONGEST_JOIN = 6  # beyond it, as in a long list, every blank node is read
_HUB = {"in": 2000, "out": 100_000}  # triples


@dataclass(frozen=True, eq=False)
class _Walk:
    """Steps from some IRIs. A query cannot name a blank node, so those on the way are reached by joins."""

    scope: Scope
    starts: list[str]
    steps: tuple[Direction, ...]  # none stands for all walks through blank nodes, from anywhere

    def last_triples(self) -> Selection:
        if not self.steps:
            return with_blank_nodes(self.scope)
        nodes = [f"?node{depth}" for depth in range(len(self.steps) - 1)] + ["?s" if self.steps[-1] == "out" else "?o"]
        pattern = values(nodes[0], self.starts)
        for depth, (near, far) in enumerate(pairwise(nodes)):
            subject, target = (near, far) if self.steps[depth] == "out" else (far, near)
            pattern += f" {subject} ?step{depth} {target} FILTER(isBlank({far}))"
        return self.scope.triples(f"{pattern} ?s ?p ?o", repeats=len(nodes) > 1)


class Surroundings:
    def __init__(self, pager: Pager, scopes: list[Scope], progress: Progress, *, is_bounded: bool = False) -> None:
        """A bounded read leaves out what could be much of the store: hubs' triples, and the ends of long chains."""
        self._pager, self._scopes, self._progress = pager, merged(scopes), progress
        self._is_bounded = is_bounded
        self._followed: set[tuple[Scope, Direction, str]] = set()
        self._read_every_blank: set[Scope] = set()

    def of(self, entities: pl.Series) -> pl.Series:
        near, described = self._described(entities, _BOTH, "entities")
        neighbours = without(iris_among(pl.concat([term_at(near, 0), term_at(near, 2)])), described)
        far, _ = self._described(neighbours, _OUT, "neighbours")
        return pl.concat([near, far])

    def _described(self, nodes: pl.Series, ways: tuple[Direction, ...], what: str) -> tuple[pl.Series, pl.Series]:
        """The triples of `nodes` and of the helper nodes that they own, and the IRIs of both."""
        lines, newest = split(b""), nodes
        while len(newest):
            walks = [_Walk(scope, batch, (way,)) for batch in batches(newest) for scope in self._scopes for way in ways]
            found = self._walked(walks, f"Reading {what} from {self._pager.store.name}")
            newest, ways = without(_named_helpers(found), nodes), _OUT
            lines, nodes = pl.concat([lines, found]), pl.concat([nodes, newest])
        return lines, nodes

    def _walked(self, walks: list[_Walk], step: str) -> pl.Series:
        parts = [split(b"")]
        while walks:
            further: list[_Walk] = []
            total = len(parts) - 1 + len(walks)
            for walk, lines in zip(walks, self._pager.each(self._read, walks), strict=True):
                parts.append(walk.scope.data_among(lines))
                further += self._continued(walk, lines)
                self._progress.step(step, len(parts) - 1, total + len(further))
            walks = further
        return pl.concat(parts)

    def _read(self, walk: _Walk) -> pl.Series:
        if not self._is_bounded:
            return self._pager.read(walk.last_triples())

        def select(starts: list[str]) -> Selection:
            return replace(walk, starts=starts).last_triples()

        limit, parts = _HUB[walk.steps[-1]], [split(b"")]
        for starts, rows in self._pager.in_parts(select, walk.starts, limit):
            if rows != limit:
                parts.append(self._pager.read_counted(select(starts), rows))
        return pl.concat(parts)

    def _continued(self, walk: _Walk, lines: pl.Series) -> list[_Walk]:
        """Walks through the blank nodes where this one ended. One that points to an entity may have an owner."""
        if walk.scope in self._read_every_blank or (self._is_bounded and len(walk.steps) == _LONGEST_JOIN):
            return []
        went_out = walk.steps[-1] == "out"
        ends = term_at(lines, 2 if went_out else 0)
        blanks = ends.filter(ends.str.starts_with("_:")).unique()
        further = []
        for way in _OUT if went_out else _BOTH:
            new = {(walk.scope, way, blank) for blank in blanks} - self._followed
            self._followed |= new
            if new and len(walk.steps) == _LONGEST_JOIN:
                self._read_every_blank.add(walk.scope)
                return [replace(walk, steps=())]
            if new:
                further.append(replace(walk, steps=(*walk.steps, way)))
        return further


def _named_helpers(lines: pl.Series) -> pl.Series:
    """Nodes with an IRI that serve as blank nodes do."""
    targets = term_at(lines, 2)
    is_helper_link = term_at(lines, 1).is_in([iri(predicate) for predicate in terms_with_role("HelperLink")])
    return iris_among(targets.filter(is_helper_link | targets.str.contains(SKOLEM, literal=True)))
