"""Features of each pair's two closest names."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import polars as pl

from kglink.core.arrays import Features, Flags, Floats, Ids
from kglink.core.execution import CHUNK, current, in_chunks
from kglink.core.groups import Groups, best_of, combinations
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.text import terms
from kglink.core.text.normalize import HAN, in_order
from kglink.features import similarities, words
from kglink.features.comparison import AGAINST, FOR, NEUTRAL, Comparison
from kglink.features.words import Lexicon, NameWords, word_features
from kglink.index.index import Index
from kglink.index.terms import TermTable

MAX_NAMES = 1000  # of an entity
MAX_COMBINATIONS = 2000  # of two entities' names. Beyond, the one with fewer offers only its first


class _Table:
    def __init__(self, records: Records) -> None:
        names = records.names
        self.groups = Groups(names["entity"], len(records), MAX_NAMES)
        self.joined = names["text"].str.replace_all(" ", "", literal=True)
        self.sorted, self.code = in_order(names["text"].str.split(" ")), self.joined.hash().to_numpy()
        self.length = names["text"].str.len_bytes().to_numpy()
        numerals = names["text"].str.extract_all(r"\d+|\b[ivx]{1,4}\b").list.join(" ")
        self.numerals, self.language = (
            np.where(column != "", column.hash(), np.uint64(0)) for column in (numerals, names["language"])
        )
        self.is_bare, self.is_main, self.is_related = (
            names[n].to_numpy() for n in ("is_bare", "is_main", "is_related")
        )
        self.characters = np.where(names["script"] == HAN, names["written"], np.uint64(0))
        self.scripts = np.zeros(len(records), np.uint8)
        np.bitwise_or.at(self.scripts, names["entity"].to_numpy(), names["script"].to_numpy())
        self._texts = names.select("text").with_row_index("entity")

    @cached_property
    def signature(self) -> Ids:
        """Each name's pairs of letters as a set of 128 bits, which shows at little cost how alike two names are."""
        signature = np.zeros(2 * len(self.code), np.uint64)
        for texts in self._texts.iter_slices(CHUNK):
            name, gram = (column.to_numpy() for column in terms.grams(texts, 2, spaces=True))
            bit = gram * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(57)
            np.bitwise_or.at(signature, 2 * name + (bit > 63), np.uint64(1) << bit % np.uint64(64))
        return signature.reshape(-1, 2)


@dataclass(frozen=True, eq=False)
class _Placed:
    table: _Table
    lexicons: tuple[Lexicon, Lexicon]


class Names(Comparison[_Placed]):
    features: ClassVar = words.FEATURES | dict.fromkeys(("known", "foreign", "shortness"), NEUTRAL)
    features |= dict.fromkeys(("equal", "levenshtein", "dice", "main"), FOR)
    features |= dict.fromkeys(("numbers_differ", "qualified", "requalified", "homophones", "related"), AGAINST)

    def place(self, batch: Index) -> _Placed:
        ours, theirs = batch.part(NameWords), self.inputs.target.part(NameWords)
        lexicons = self._lexicon(ours, theirs), self._lexicon(theirs, ours)
        return _Placed(batch.part(_Table), current().kept(lexicons, ours, theirs))

    def _lexicon(self, own: NameWords, other: NameWords) -> Lexicon:
        inputs = {self.inputs.source, self.inputs.target}
        tables = [side.part(TermTable.of, "name_words") for side in inputs]
        uses = np.sum([table.count(own.vocabulary) for table in tables], axis=0)
        return Lexicon.of(own, other, {side.part(NameWords) for side in inputs}, uses, sum(t.holders for t in tables))

    def transform(self, placed: _Placed, pairs: Pairs) -> Features:
        def table(rows: slice) -> Floats:
            found, named = self._of_closest(placed, pairs[rows])
            columns = np.zeros((rows.stop - rows.start, len(self.features)), np.float32)
            columns[named] = np.column_stack([found[name] for name in self.features])
            return columns

        return dict(zip(self.features, np.ascontiguousarray(in_chunks(table, len(pairs)).T), strict=True))

    def _of_closest(self, placed: _Placed, pairs: Pairs) -> tuple[Features, Ids]:
        """The features of the pairs whose entities both have a name, and which those are."""
        source, target = placed.table, self.inputs.target.part(_Table)
        named, names = _closest(source, target, pairs)
        ours, theirs, pairs = names.source, names.target, pairs[named]
        dice, levenshtein = _likeness(source, target, names)
        first = Pairs(source.groups.starts[pairs.source], target.groups.starts[pairs.target])
        is_main = source.is_main[ours] & target.is_main[theirs]
        main, others = dice.copy(), np.flatnonzero(~is_main)
        main[others] = _likeness(source, target, first[others])[0]
        is_equal = source.code[ours] == target.code[theirs]
        found = word_features(*placed.lexicons, names)
        # Where only the spaces differ, no word does.
        for name, direction in words.FEATURES.items():
            found[name] = np.where(is_equal, direction > 0, found[name]) if name != "words" else found[name]
        left, right = source.characters[ours], target.characters[theirs]
        found |= {
            "known": np.ones(len(pairs), np.float32),
            "shortness": 3 / np.maximum(np.minimum(source.length[ours], target.length[theirs]), 3),
            "dice": dice,
            "levenshtein": levenshtein,
            "main": main,
        }
        flags: dict[str, Flags] = {
            "foreign": source.scripts[pairs.source] & target.scripts[pairs.target] == 0,
            "equal": is_equal,
            "numbers_differ": source.numerals[ours] != target.numerals[theirs],
            "qualified": source.is_bare[ours] | target.is_bare[theirs],
            "requalified": source.is_bare[ours] & target.is_bare[theirs],
            "homophones": (left > 0) & (right > 0) & (left != right) & is_equal,
            "related": source.is_related[ours] | target.is_related[theirs],
        }
        return found | {name: flag.astype(np.float32) for name, flag in flags.items()}, named


def _closest(source: _Table, target: _Table, pairs: Pairs) -> tuple[Ids, Pairs]:
    """The pairs that have names, and the two most alike of each: in one language, if they have one in common."""
    pair, ours, theirs = combinations(source.groups, target.groups, pairs, MAX_COMBINATIONS)
    if (np.diff(pair) == 0).any():
        left, right = source.language[ours], target.language[theirs]
        one, other = source.signature[ours], target.signature[theirs]
        shared, either = (np.bitwise_count(bits).sum(axis=1, dtype=np.float32) for bits in (one & other, one | other))
        merit = shared / either + (source.code[ours] == target.code[theirs])
        merit += 4 * ((left == right) | (left == 0) | (right == 0))
        for table, names in ((source, ours), (target, theirs)):
            merit += 0.01 * table.is_main[names] - 0.01 * table.is_bare[names] - 0.02 * table.is_related[names]
        best = np.flatnonzero(merit.astype(np.float32) == best_of(pair, merit, len(pairs), -1)[pair])
        best = best[np.diff(pair[best], prepend=-1) > 0]
        pair, ours, theirs = pair[best], ours[best], theirs[best]
    return pair, Pairs(ours, theirs)


def _likeness(source: _Table, target: _Table, names: Pairs) -> tuple[Floats, Floats]:
    """Dice's similarity, with the words in either order, and Levenshtein's."""
    dice, levenshtein = np.ones((2, len(names)), np.float32)
    differ = np.flatnonzero(source.code[names.source] != target.code[names.target])

    def texts(ours: pl.Series, theirs: pl.Series) -> tuple[similarities.Texts, similarities.Texts]:
        return ours.gather(names.source[differ]).to_numpy(), theirs.gather(names.target[differ]).to_numpy()

    joined = texts(source.joined, target.joined)
    dice[differ] = np.maximum(similarities.dice(*joined), similarities.dice(*texts(source.sorted, target.sorted)))
    levenshtein[differ] = similarities.levenshtein(*joined)
    return dice, levenshtein
