"""Features from the entities' names, codes and places."""

from copy import copy
from typing import Self

import numpy as np
import polars as pl

from kglink.core.arrays import Features, Flags, Floats, Ids, looked_up
from kglink.core.execution import in_chunks
from kglink.core.groups import Groups, best_of, combinations
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.text.normalize import HAN, MARKS, in_order
from kglink.features import similarities
from kglink.features.overlap import squash
from kglink.features.similarities import Words

MAX_NAMES = 8
MAX_CODE_TEXT = 200
_NAME_FEATURES = ("known", "levenshtein", "dice", "jaccard", "main", "numbers_differ", "shortness", "clash")


class _Side:
    def __init__(self, records: Records, graph: "_Side | None" = None) -> None:
        """How common a code is, is counted in `graph` if that is given."""
        names = records.names
        self.groups = Groups(names["entity"], len(records), MAX_NAMES)
        self.words = Words(names["text"])
        self.joined = names["text"].str.replace_all(" ", "", literal=True).to_numpy()
        self.sorted = in_order(names["text"].str.split(" ")).to_numpy()
        self.length = names["text"].str.len_bytes().to_numpy()
        numerals = names["text"].str.extract_all(r"\d+|\b[ivx]{1,4}\b").list.join(" ")
        self.numerals, self.language = (
            np.where(column != "", column.hash(), np.uint64(0)) for column in (numerals, names["language"])
        )
        marks = names.select(mark=pl.col("text").str.extract_all(MARKS)).with_row_index().explode("mark").drop_nulls()
        self.marks = np.zeros(len(names), np.uint64)  # a set, as bits
        np.bitwise_or.at(self.marks, marks["index"].to_numpy(), np.uint64(1) << marks["mark"].hash().to_numpy() % 64)
        self.is_bare = names["is_bare"].to_numpy()
        self.characters = np.where(names["script"] == HAN, names["written"], np.uint64(0))
        self.is_main = names["is_main"].to_numpy()
        self.scripts = np.zeros(len(records), np.uint8)
        np.bitwise_or.at(self.scripts, names["entity"].to_numpy(), names["script"].to_numpy())
        self.place = records.entities.select("latitude", "longitude").to_numpy()
        self.degree = np.bincount(records.neighbours["entity"].to_numpy(), minlength=len(records))
        texts, codes = _texts_and_codes(records)
        hashes = codes["code"].hash().to_numpy()
        self.code_uses: tuple[Ids, Ids] = graph.code_uses if graph else np.unique(hashes, return_counts=True)
        uses = pl.Series(looked_up(self.code_uses[0], self.code_uses[1], hashes, 1.0))
        code = pl.col("code")
        rarest = codes.sort(uses, code.str.len_bytes(), code, descending=[False, True, False]).unique(
            "entity", keep="first"
        )
        self.code, self.text = np.full((2, len(records)), "", object)
        self.code[rarest["entity"]], self.text[texts["entity"]] = rarest["code"], texts["text"]
        self.has_code = self.code != ""


def _texts_and_codes(records: Records) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each entity's texts run together, shortest first, and whatever in them may be a model or catalogue number."""
    text, code = pl.col("text"), pl.col("code")
    texts = (
        pl.concat([records.names.select("entity", "text"), records.values.select("entity", "text")])
        .filter(text.str.contains("[a-z]"))
        .unique()
        .sort("entity", text.str.len_bytes(), text)
    )
    codes = (
        texts.filter(text.str.len_bytes() <= MAX_CODE_TEXT)
        .select("entity", code=text.str.extract_all(r"\b(?:[a-z]+\d|\d+[a-z]+\d)[a-z\d]*|\b\d{4,}[a-z][a-z\d]*"))
        .explode("code")
        .filter(code.str.len_bytes().is_between(4, 24))
        .unique()
    )
    joined = texts.group_by("entity").agg(text.str.join("").str.replace_all(" ", "").str.slice(0, MAX_CODE_TEXT))
    return joined, codes


class Attributes:
    def __init__(self, source: Records, target: Records) -> None:
        self._source, self._target = _Side(source), _Side(target)

    def with_source(self, drafts: Records) -> Self:
        other = copy(self)
        other._source = _Side(drafts, self._source)
        return other

    def features(self, pairs: Pairs) -> Features:
        source, target = self._source, self._target
        names = in_chunks(lambda rows: self._names(pairs[rows]), len(pairs))
        nearness = similarities.nearness(source.place[pairs.source], target.place[pairs.target])
        degrees = np.sort([source.degree[pairs.source], target.degree[pairs.target]], axis=0)
        ours, theirs = source.scripts[pairs.source], target.scripts[pairs.target]
        return {
            "names.foreign": ((ours > 0) & (theirs > 0) & (ours & theirs == 0)).astype(np.float32),
            **{f"names.{name}": column for name, column in zip(_NAME_FEATURES, names.T, strict=True)},
            **self._codes(pairs),
            "place.known": (~np.isnan(nearness)).astype(np.float32),
            "place.nearness": np.nan_to_num(nearness),
            "degree.least": squash(degrees[0] / 4),
            "degree.most": squash(degrees[1] / 4),
        }

    def _codes(self, pairs: Pairs) -> Features:
        """How well each entity's code is found in the other's text, however that text is spaced."""
        found = np.full((2, len(pairs)), np.nan, np.float32)
        sides = ((self._source, pairs.source), (self._target, pairs.target))
        for row, ((ours, entity), (theirs, other)) in enumerate((sides, sides[::-1])):
            has = np.flatnonzero(ours.has_code[entity])
            found[row, has] = similarities.containment(ours.code[entity[has]], theirs.text[other[has]])
        best, worst = np.nan_to_num(np.fmax(*found)), np.nan_to_num(np.fmin(*found))
        known = (~np.isnan(found)).mean(axis=0, dtype=np.float32)
        return {"code.known": known, "code.best": best**3, "code.worst": worst**3}

    def _clash(self, ours: Ids, theirs: Ids) -> Flags:
        """Whether two names differ in a way that is small but telling: `type 1` and `type 2`, or homophones."""
        source, target = self._source, self._target
        left, right = source.marks[ours], target.marks[theirs]
        by_marks = (left & ~right > 0) & (right & ~left > 0)
        by_order = (left == right) & (source.numerals[ours] != target.numerals[theirs])
        by_qualifier = source.is_bare[ours] & target.is_bare[theirs]
        left, right = source.characters[ours], target.characters[theirs]
        clash: Flags = by_marks | by_order | by_qualifier | (left > 0) & (right > 0) & (left != right)
        return clash

    def _names(self, pairs: Pairs) -> Floats:
        """The similarities of each pair's two closest names."""
        source, target = self._source, self._target
        pair, ours, theirs = combinations(source.groups, target.groups, pairs)
        left, right = source.language[ours], target.language[theirs]
        comparable = (left == right) | (left == 0) | (right == 0)
        usable = comparable | (np.bincount(pair[comparable], minlength=len(pairs)) == 0)[pair]
        pair, ours, theirs = pair[usable], ours[usable], theirs[usable]
        dice = np.maximum(
            similarities.dice(source.sorted[ours], target.sorted[theirs]),
            similarities.dice(source.joined[ours], target.joined[theirs]),
        )
        main = best_of(pair, dice * (source.is_main[ours] & target.is_main[theirs]), len(pairs))
        closest = np.flatnonzero(dice == best_of(pair, dice, len(pairs))[pair])
        closest = closest[np.diff(pair[closest], prepend=-1) > 0]
        pair, ours, theirs = pair[closest], ours[closest], theirs[closest]
        table = np.zeros((len(pairs), len(_NAME_FEATURES)), np.float32)
        table[pair] = np.column_stack(
            [
                np.ones(len(pair)),
                similarities.levenshtein(source.joined[ours], target.joined[theirs]),
                dice[closest],
                similarities.generalised_jaccard(source.words, target.words, Pairs(ours, theirs)),
                main[pair],
                source.numerals[ours] != target.numerals[theirs],
                3 / np.maximum(np.minimum(source.length[ours], target.length[theirs]), 3),
                self._clash(ours, theirs) * np.clip((dice[closest] - 0.65) / 0.2, 0, 1),
            ]
        )
        return table
