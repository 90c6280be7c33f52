"""Views of what entities say: their own terms, the names that a longer text mentions, and their neighbours' terms."""

from functools import cached_property
from typing import ClassVar

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix, hstack

from kglink.core.arrays import Cheapest, Features, Ids, Sparse, binary, column_counts, found_at, incidence, row_range
from kglink.core.cache import recall
from kglink.core.execution import current, in_rows
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.views import Terms, Weights
from kglink.features.comparison import FOR, NEUTRAL, squash
from kglink.features.intersect import shared_sums
from kglink.features.overlap import TermOverlap
from kglink.index.index import Index, Inputs
from kglink.index.terms import TermSpace, TermTable, text_view

LENT_TERMS = 12  # of each neighbour, the rarest
LENDING_NEIGHBOURS = 10  # of each entity, those with the fewest relations
MOST_WORDS = 12  # of a name that is looked for within others
_LENT_VIEWS = ("words", "values")
_STEP = np.uint64(0x9E3779B97F4A7C15)  # makes a phrase's code from those of its words


class Text(TermOverlap):
    """The one of `TEXT_VIEWS` that has this name."""

    @cached_property
    def space(self) -> TermSpace:
        return TermSpace.of(self.inputs, self.name)

    def place(self, batch: Index) -> Terms:
        return self.space.place(batch.part(TermTable.of, self.name))


class Mentions(TermOverlap):
    """The target's names that stand within a source's, unless only as a part of a longer one that does."""

    features: ClassVar = {"known": NEUTRAL, "found": FOR, "length": FOR, "rarity": FOR, "share": FOR}

    def place(self, batch: Index) -> Terms | None:
        if self.inputs.are_one:
            return None
        names = self.inputs.target.part(_Phrases)
        found = names.within(batch.records)
        weights = Weights((np.ones_like(names.table.counts), names.table.counts), (0, names.table.holders))
        self._worth = current().kept(np.column_stack([names.lengths, weights.rarity]))
        return current().kept(Terms.of(found, names.table.matrix, weights), names.table.matrix)

    def transform(self, placed: Terms, pairs: Pairs) -> Features:
        length, rarity = shared_sums(placed.source, placed.target, pairs, self._worth)
        mentioned = placed.source[pairs.source] @ self.inputs.target.part(_Phrases).lengths
        return {
            "known": (mentioned > 0).astype(np.float32),
            "found": (length > 0).astype(np.float32),
            "length": squash(length / 20),
            "rarity": np.minimum(rarity, 1),
            "share": length / np.maximum(mentioned, 1),
        }


class _Phrases:
    """An input's names as runs of words."""

    def __init__(self, records: Records) -> None:
        name, words = _words(records)
        sizes = np.bincount(name, minlength=len(records.names))
        later = np.cumsum(sizes)[name] - 1 - np.arange(len(name))
        codes = np.zeros(len(sizes), np.uint64)
        np.add.at(codes, name, words * _STEP ** later.astype(np.uint64))
        self.table = TermTable(records.names.select("entity", term=codes), len(records), records.stands_for)
        self.lengths = np.zeros(len(self.table.vocabulary), np.float32)
        self.lengths[np.searchsorted(self.table.vocabulary, codes)] = records.names["text"].str.len_bytes()

    def within(self, records: Records) -> Sparse:
        """Which of these names each of the `records` has within one of its own."""
        name, words = _words(records)
        longest, column = np.zeros((2, len(words)), int)  # of the names that start at each word
        start, code = np.arange(len(words)), words
        for size in range(1, MOST_WORDS + 1):
            places, is_name = found_at(self.table.vocabulary, code)
            longest[start[is_name]], column[start[is_name]] = size, places[is_name]
            goes_on = np.append(name, -1)[start + size] == name[start]
            start, code = start[goes_on], code[goes_on] * _STEP + words[start[goes_on] + size]
        end = np.arange(len(words)) + longest
        is_kept = (longest > 0) & (end > np.append(0, np.maximum.accumulate(end)[:-1]))
        entity = records.names["entity"].to_numpy()[name[is_kept]]
        return binary(incidence(entity, column[is_kept], (len(records), len(self.table.vocabulary))))


def _words(records: Records) -> tuple[Ids, Ids]:
    """For each word of each name: the name's row, and the word's code."""
    words = records.names.select(pl.col("text").str.split(" ")).with_row_index().explode("text")
    return words["index"].to_numpy().astype(int), words["text"].hash().to_numpy()


class Context(TermOverlap):
    """Each entity's rarest words and values together with those of its closest neighbours."""

    @cached_property
    def _own(self) -> "_Lending | None":
        has_relations = any(len(side.relations) for side in self.inputs.records)
        return recall(_Lending, self.inputs) if has_relations else None

    def place(self, batch: Index) -> Terms | None:
        if (lending := self._own) is None:
            return None
        if batch is self.inputs.source:
            return lending.view
        gathered = lending.gathered(0, batch.records, lending.rarest([view.source for view in self._views(batch)]))
        return Terms.of(gathered, lending.view.target, lending.view.weights)

    def _views(self, batch: Index) -> list[Terms]:
        return [self.others[name].place(batch) for name in _LENT_VIEWS]


class _Lending:
    def __init__(self, inputs: Inputs) -> None:
        sides, views = inputs.records, [text_view(inputs, name) for name in _LENT_VIEWS]
        is_shared = np.concatenate([view.weights.is_shared for view in views])
        shared = np.flatnonzero(is_shared)
        self._to_shared = incidence(shared, np.arange(len(shared)), (len(is_shared), len(shared)))
        self._rarest = Cheapest(-np.concatenate([view.weights.rarity for view in views])[shared])
        self._closest = [Cheapest(np.diff(side.adjacent.indptr)) for side in sides]
        self._lent = [self.rarest([getattr(view, side) for view in views]) for side in ("source", "target")]
        source, target = (self.gathered(side, sides[side], self._lent[side]) for side in (0, 1))
        weights = Weights((column_counts(source), column_counts(target)), (len(sides[0]), len(sides[1])))
        self.view = Terms.of(source, target, weights)

    def rarest(self, parts: list[Sparse]) -> Sparse:
        def of(rows: slice) -> Sparse:
            shared = hstack([row_range(part, rows) for part in parts], "csr") @ self._to_shared
            return binary(self._rarest.within(shared, LENT_TERMS, by_count=True), np.int8)

        return in_rows(of, parts[0].shape[0])

    def gathered(self, side: int, records: Records, own: Sparse) -> Sparse:
        def of(rows: slice) -> Sparse:
            near = self._closest[side].within(row_range(records.adjacent, rows), LENDING_NEIGHBOURS, by_count=True)
            lent, kept = self._lent[side][near.indices], row_range(own, rows)
            # A product of matrices would add the terms up at random places of a row as long as the vocabulary.
            owners = np.arange(near.shape[0]).repeat(np.diff(lent.indptr[near.indptr]))
            pairs = Pairs.union(Pairs(owners, lent.indices), Pairs(*kept.nonzero()))
            starts = np.searchsorted(pairs.source, np.arange(near.shape[0] + 1))
            return csr_matrix((np.ones(len(pairs), np.int8), pairs.target, starts), kept.shape)

        return in_rows(of, len(records))
