"""What links look like in these two inputs, learned from the links so far in the manner of Fellegi and Sunter.

A different year rules a link out in one catalogue and is common in another. No shipped model can know which.
"""

from collections.abc import Iterable, Mapping
from typing import ClassVar

import numpy as np

from kglink.core.arrays import EVERY_ROW, Features, Flags, Floats, Ids
from kglink.core.execution import in_chunks
from kglink.features.comparison import AGAINST, FOR, NEUTRAL, squash

LEVELS = np.array([0.1, 0.3, 0.45, 0.6, 0.72, 0.84, 0.93, 0.999], np.float32)
SMOOTHING = 8.0  # in pairs
# How the links of other inputs are spread over the levels. A run starts from this, as if from so many links.
_USUAL, _USUAL_WEIGHT = np.array([0.02, 0.02, 0.02, 0.02, 0.02, 0.03, 0.03, 0.04, 0.8]), 4.0
_DISAGREES = 0.72  # a score below this is another value, and no longer a slip


class Habits:
    """How much some scores (from 0 to 1; negative if unknown) speak for a link rather than a close rival."""

    directions: ClassVar = {"support": FOR, "balance": FOR, "doubt": AGAINST, "oddness": AGAINST, "oddest": AGAINST}

    def __init__(self, scores: Iterable[Floats], is_link: Flags, is_rival: Flags) -> None:
        self._tables = []
        for level in map(level_of, scores):
            links, rivals = (np.bincount(level[among], minlength=len(LEVELS) + 2)[1:] for among in (is_link, is_rival))
            pooled = (links + rivals + 0.5) / (links + rivals + 0.5).sum()
            among_links, among_rivals = ((n + SMOOTHING * pooled) / (n.sum() + SMOOTHING) for n in (links, rivals))
            weight = np.log(among_links / among_rivals)
            odd = -np.log((np.cumsum(links) + 2) / (links.sum() + 2))  # how rarely a link scores this low
            self._tables.append(np.pad([weight, odd], ((0, 0), (1, 0))).astype(np.float32))

    def features(self, scores: Iterable[Floats], pairs: int) -> Features:
        support, balance, oddness, oddest = np.zeros((4, pairs), np.float32)
        for table, score in zip(self._tables, scores, strict=True):
            level = level_of(score)
            weight, odd = table[0].take(level), table[1].take(level)
            support += np.maximum(weight, 0)
            balance += weight
            oddness += odd
            np.maximum(oddest, odd, out=oddest)
        return {
            "support": squash(support / 3),
            "doubt": squash(np.maximum(support - balance, 0) / 3),
            "balance": np.tanh(balance / 12) / 2 + 0.5,
            "oddness": squash(oddness / 4),
            "oddest": squash(oddest / 3),
        }


class MatchWeights:
    """Fellegi and Sunter's m: how the links' scores are spread, and so what it costs a pair to disagree.

    Wrong links would vouch for each other's disagreements. So for each score, a link counts only as far as it is sure
    without that score: fully if its other scores prove it, and hardly if they conflict too.
    """

    KINDS = ("name", "identifier", "date", "place", "code", "number", "category", "text")
    directions: ClassVar = {"total": FOR, "agreeing": FOR, "clean": NEUTRAL, "exact_names": NEUTRAL}
    directions |= dict.fromkeys((*KINDS, "conflict", "worst", "second", "odd_name", "beside_clean"), AGAINST)

    def __init__(
        self, scores: Mapping[str, Floats], surprise: Mapping[str, Floats], sure: Floats, entities: int
    ) -> None:
        """Of the pairs that may be links, each so `sure`. A score's name is its kind, a `/` and any more.

        Only the scores that have a `surprise`, -log u, count towards the total weight.
        """
        self._kinds, self._chance = [name.split("/")[0] for name in scores], np.log(max(entities, 1000))
        self._m = np.tile(np.append(1, _USUAL), (len(scores), 1))
        table, surprises = _table(scores, scores, len(sure)), _table(surprise, scores, len(sure))
        levels = level_of(table)
        for _ in range(3):
            weights, (costs, _) = self._weights(levels, surprises), self._costs(table, levels)
            proved = 1 / (1 + np.exp(np.clip(self._chance + 2 - weights.sum(axis=0) + weights, -20, 20)))
            counts = np.maximum(sure, proved) * np.exp(costs - costs.sum(axis=0))
            for m, level, count in zip(self._m, levels, counts, strict=True):
                seen = np.bincount(level, count, len(m))[1:] + _USUAL_WEIGHT * _USUAL
                m[1:] = seen / seen.sum()
        is_clean, links = ((table < 0) | (table > _DISAGREES)).all(axis=0), sure.sum() + 20
        self._run = {"clean": (sure @ is_clean) / links, "exact_names": sure @ (table[0] == 1) / links}

    def _weights(self, levels: Ids, surprise: Floats) -> Floats:
        weights: Floats = _by_level(np.log(self._m), levels) + surprise
        weights[np.isnan(weights)] = 0
        return weights

    def _costs(self, scores: Floats, levels: Ids) -> tuple[Floats, Floats]:
        """-log of the share of links that score as low: as far as that is a disagreement, and in full."""
        odd = _by_level(np.pad(-np.log(np.cumsum(self._m[:, 1:], axis=1)), ((0, 0), (1, 0))), levels)
        return odd * np.clip((0.95 - scores) / 0.5, 0, 1), odd

    def features(self, scores: Mapping[str, Floats], surprise: Mapping[str, Floats], pairs: int) -> Features:
        """They are not squashed, so that enough conflict outweighs any likeness."""

        def part(rows: slice) -> Floats:
            size = rows.stop - rows.start
            table, surprises = _table(scores, scores, size, rows), _table(surprise, scores, size, rows)
            levels = level_of(table)
            weights, (costs, odd) = self._weights(levels, surprises), self._costs(table, levels)
            worst, second = np.zeros((2, size), costs.dtype)
            for cost in costs:
                worst, second = np.maximum(worst, cost), np.maximum(second, np.minimum(worst, cost))
            found = {
                kind: costs[[own == kind for own in self._kinds]].max(axis=0, initial=0) / 5 for kind in self.KINDS
            }
            found |= {
                "total": np.arcsinh((weights.sum(axis=0) - self._chance * weights.any(axis=0)) / 6) / 2,
                "agreeing": squash((table > 0.9).sum(axis=0) / 2),
                "conflict": np.log1p(costs.sum(axis=0) / 8),
                "worst": worst / 5,
                "second": second / 5,
                "odd_name": odd[0] / 5,
                "beside_clean": worst / 5 * self._run["clean"] ** 4,
            }
            return np.array([found[name] for name in names], np.float32).T

        names = [name for name in self.directions if name not in self._run]
        found = dict(zip(names, np.ascontiguousarray(in_chunks(part, pairs).T), strict=True))
        return found | {name: np.broadcast_to(np.float32(share), pairs) for name, share in self._run.items()}


def _by_level(tables: Floats, levels: Ids) -> Floats:
    return np.array([table.take(level) for table, level in zip(tables.astype(np.float32), levels, strict=True)])


def _table(columns: Mapping[str, Floats], names: Iterable[str], size: int, rows: slice = EVERY_ROW) -> Floats:
    return np.array([columns[name][rows] if name in columns else np.full(size, np.nan) for name in names], np.float32)


def level_of(score: Floats) -> Ids:
    """0 for an unknown score, and from 1 up as it grows."""
    level = (score >= 0).view(np.uint8)
    for step in LEVELS:
        level += score > step
    return level
