"""The part of a run's contest that an edit of one source entity reopens."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from kglink.core.arrays import Features, Floats, Ids
from kglink.core.assignment import MAX_LOGIT, End, Exclusive
from kglink.core.constraints import LOOKALIKE, Constraints
from kglink.core.pairs import Pairs
from kglink.linker.matcher.entities import RowsOf
from kglink.scoring.margins import CONTESTED, as_rival
from kglink.scoring.scorer import Scores

RIVAL_TARGETS = 24  # scored again with each edit
RIVAL_SOURCES = 4  # judged again with each edit: their scores stay, but their leads change
_SUMS = ("claims", "unshared", "chance")


@dataclass(frozen=True, eq=False)
class Contest:
    """The source entity with each of `targets`, the asked one first; then the asked target with its rival sources."""

    pairs: Pairs
    targets: Ids
    rivals: Features
    ends: list[End]
    settled: Floats

    def for_each(self, drafts: int, features: Features) -> tuple[list[End], Features, Floats]:
        """One such contest for each draft. `features` are those of each draft with each of `targets`."""
        own, size = len(self.targets), len(self.settled)

        def joined(name: str) -> Floats:
            table = np.empty((drafts, size), np.float32)
            table[:, :own] = features[name].reshape(drafts, own) if name in features else 0
            table[:, own:] = self.rivals.get(name, 0)
            return table.ravel()

        rows, apart = np.tile(np.arange(size), drafts), np.repeat(np.arange(drafts) * size, size)
        ends = [
            replace(end, entities=end.entities[rows] + apart, beyond={n: best[rows] for n, best in end.beyond.items()})
            for end in self.ends
        ]
        return ends, {name: joined(name) for name in features | self.rivals}, self.settled[rows]


class Contests:
    def __init__(
        self, scores: Scores, probability: Floats, known: Constraints, single: Exclusive, sizes: tuple[int, int]
    ) -> None:
        candidates, calibrated = scores.candidates, scores.calibrated
        self._known, self._exclusive, self._is_within = known, single, candidates.is_within
        self._pairs, self._place = candidates.pairs, np.arange(len(candidates.pairs))
        if self._is_within:  # either end of a pair can be the one that is edited
            self._pairs = Pairs(
                np.append(self._pairs.source, self._pairs.target), np.append(self._pairs.target, self._pairs.source)
            )
            self._place = np.tile(self._place, 2)
        self._logits, features = calibrated.claims, candidates.features
        self._is_lookalike = candidates.settled == LOOKALIKE
        self._rows = RowsOf(self._pairs.source, sizes[0]), RowsOf(self._pairs.target, sizes[1])
        is_rival = (calibrated.claims > -MAX_LOGIT) | self._is_lookalike
        best = {n: as_rival(n, features[n], is_rival) for n in CONTESTED if n in features}
        best |= {"logit": calibrated.claims, "probability": probability}
        self._best_names, self._best = list(best), np.column_stack(list(best.values()))
        # A pair's claim on one of its entities is weakened by the pressure on its other.
        pressure = calibrated.pressure[::-1] if all(single) else [np.float32(0)] * 2
        self._sums = [
            np.column_stack([np.exp(self._logits - other), calibrated.unshared, expit(self._logits)])
            for other in pressure
        ]

    def around(self, source: int, target: int, features_of: Callable[[Pairs], Features]) -> Contest:
        """The features of the few rivals are computed again, since those of all pairs would fill the memory."""
        pairs = self._pairs
        row, column = self._rows[0][source], self._rows[1][target]
        asked = row[pairs.target[row] == target]
        row = self._strongest(row[(pairs.target[row] != target) & ~self._is_own(row)], RIVAL_TARGETS)
        column = self._strongest(column[(pairs.source[column] != source) & ~self._is_own(column)], RIVAL_SOURCES)
        within, others = np.concatenate([asked, row, column]), pairs[np.concatenate([row, column])]
        opened = Pairs(np.append(source, others.source), np.append(target, others.target))
        as_kept = Pairs(*np.sort([opened.source, opened.target], axis=0)) if self._is_within else opened
        scored, places = np.unique(self._place[column], return_inverse=True)
        rivals = features_of(pairs[scored]) if len(scored) else {}
        return Contest(
            opened,
            opened.target[: len(row) + 1],
            {name: values[places] for name, values in rivals.items()},
            [self._end(side, entities, within) for side, entities in enumerate((opened.source, opened.target))],
            self._known.settled(as_kept),
        )

    def _is_own(self, rows: Ids) -> np.ndarray:
        return np.asarray((self._pairs.source[rows] == self._pairs.target[rows]) & self._is_within)

    def _strongest(self, rows: Ids, count: int) -> Ids:
        rivals: Ids = rows[~self._is_lookalike[self._place[rows]]]  # lookalikes count among what lies beyond
        return rivals[np.argsort(-self._logits[self._place[rivals]], kind="stable")[:count]]

    def _end(self, side: int, entities: Ids, within: Ids) -> End:
        distinct, numbers = np.unique(entities, return_inverse=True)
        owner, rows = self._rows[side].each(distinct)
        is_beyond = ~np.isin(rows, within)
        owner, rows = owner[is_beyond], self._place[rows[is_beyond]]
        best = np.full((len(distinct), len(self._best_names)), -MAX_LOGIT, np.float32)
        sums = np.zeros((len(distinct), len(_SUMS)))
        np.maximum.at(best, owner, self._best[rows])
        np.add.at(sums, owner, self._sums[side][rows])
        beyond = dict(zip([*self._best_names, *_SUMS], [*best[numbers].T, *sums[numbers].T], strict=True))
        unopposed = dict.fromkeys(
            CONTESTED, np.full(len(entities), -1, np.float32)
        )  # for the scores that the run lacks
        return End(numbers, self._exclusive[side], beyond=unopposed | beyond)
