"""Features from the entities' names and places."""

import numpy as np
import polars as pl

from kglink.engine import in_chunks
from kglink.match import similarities
from kglink.match.overlap import squash
from kglink.match.similarities import Groups, Words, best_of, combinations
from kglink.model.arrays import Features, Floats
from kglink.model.pairs import Pairs
from kglink.model.records import Records

MAX_NAMES = 8
_NAME_FEATURES = ("known", "levenshtein", "dice", "jaccard", "main", "numbers_differ", "shortness")


class _Side:
    def __init__(self, records: Records) -> None:
        names, text = records.names, pl.col("text")
        self.groups = Groups(names["entity"], len(records), MAX_NAMES)
        self.words = Words(names["text"])
        self.joined = names["text"].str.replace_all(" ", "", literal=True).to_numpy()
        self.sorted = names["text"].str.split(" ").list.sort().list.join(" ").to_numpy()
        self.length = names["text"].str.len_bytes().to_numpy()
        numerals = text.str.extract_all(r"\d+|\b[ivx]{1,4}\b").list.unique().list.sort().list.join(" ")
        self.numerals, self.language = (
            names.select(pl.when(column != "").then(column.hash()).otherwise(0)).to_series().to_numpy()
            for column in (numerals, pl.col("language"))
        )
        self.is_main = names["is_main"].to_numpy()
        self.place = records.entities.select("latitude", "longitude").to_numpy()
        self.is_class = records.entities["is_class"].to_numpy()
        self.degree = np.bincount(records.neighbours["entity"].to_numpy(), minlength=len(records))
        self.values = np.bincount(records.values["entity"].to_numpy(), minlength=len(records))


class Attributes:
    def __init__(self, source: Records, target: Records) -> None:
        self._source, self._target = _Side(source), _Side(target)

    def features(self, pairs: Pairs) -> Features:
        source, target = self._source, self._target
        names = in_chunks(lambda rows: self._names(pairs[rows]), len(pairs))
        nearness = similarities.nearness(source.place[pairs.source], target.place[pairs.target])
        degrees = np.sort([source.degree[pairs.source], target.degree[pairs.target]], axis=0)
        return {
            **{f"names.{name}": column for name, column in zip(_NAME_FEATURES, names.T, strict=True)},
            "place.known": (~np.isnan(nearness)).astype(np.float32),
            "place.nearness": np.nan_to_num(nearness),
            "degree.least": squash(degrees[0] / 4),
            "degree.most": squash(degrees[1] / 4),
        }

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
            ]
        )
        return table
