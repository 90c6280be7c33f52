"""The part of a run's contest that an edit of one source entity reopens."""

from dataclasses import dataclass
from itertools import compress

import numpy as np

from kglink.core.arrays import Features, Floats, Ids
from kglink.core.known import Known
from kglink.core.pairs import Pairs
from kglink.features.margins import CONTESTED, as_rival
from kglink.linker.matcher.entities import RowsOf
from kglink.resolve.assignment import MAX_LOGIT, End, Exclusive
from kglink.scoring.judge import Verdict, settled

RIVAL_TARGETS = 24  # scored again with each edit
RIVAL_SOURCES = 4  # judged again with each edit: their scores stay, but their leads change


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

        def joined(name: str, column: Floats) -> Floats:
            table = np.empty((drafts, size), np.float32)
            table[:, :own], table[:, own:] = column.reshape(drafts, own), self.rivals.get(name, 0)
            return table.ravel()

        rows = np.tile(np.arange(size), drafts)
        apart = np.repeat(np.arange(drafts) * size, size)
        ends = [End(end.entities[rows] + apart, {n: best[rows] for n, best in end.beyond.items()}) for end in self.ends]
        return ends, {name: joined(name, column) for name, column in features.items()}, self.settled[rows]


class Contests:
    def __init__(
        self, verdict: Verdict, probability: Floats, known: Known, exclusive: Exclusive, sizes: tuple[int, int]
    ) -> None:
        self._pairs, self._known, self._exclusive = verdict.scored.pairs, known, exclusive
        ruling = verdict.ruling
        self._logits = ruling.claims
        self._features = verdict.features
        self.rows = RowsOf(self._pairs.source, sizes[0]), RowsOf(self._pairs.target, sizes[1])
        best = {name: as_rival(self._features, name) for name in CONTESTED if name in self._features}
        best |= {"logit": ruling.claims, "probability": probability}
        self._best_names, self._best = list(best), np.column_stack(list(best.values()))
        # A pair's claim on one of its entities is weakened by the pressure on its other.
        pressure = ruling.pressure[::-1] if all(exclusive) else [np.float32(0)] * 2
        self._sums = [np.column_stack([np.exp(ruling.claims - other), ruling.unshared]) for other in pressure]

    def around(self, source: int, target: int) -> Contest:
        pairs = self._pairs
        row, column = self.rows[0][source], self.rows[1][target]
        asked = row[pairs.target[row] == target]
        row = self._strongest(row[pairs.target[row] != target], RIVAL_TARGETS * self._exclusive[0])
        column = self._strongest(column[pairs.source[column] != source], RIVAL_SOURCES * self._exclusive[1])
        within = np.concatenate([asked, row, column])
        others = pairs[np.concatenate([row, column])]
        opened = Pairs(np.append(source, others.source), np.append(target, others.target))
        sides = compress(enumerate((opened.source, opened.target)), self._exclusive)
        return Contest(
            opened,
            opened.target[: len(row) + 1],
            {name: values[column] for name, values in self._features.items()},
            [self._end(side, entities, within) for side, entities in sides],
            settled(opened, self._known),
        )

    def _strongest(self, rows: Ids, count: int) -> Ids:
        return rows[np.argsort(-self._logits[rows], kind="stable")[:count]]

    def _end(self, side: int, entities: Ids, within: Ids) -> End:
        distinct, numbers = np.unique(entities, return_inverse=True)
        owner, rows = self.rows[side].each(distinct)
        is_beyond = ~np.isin(rows, within)
        owner, rows = owner[is_beyond], rows[is_beyond]
        best, sums = (
            np.full((len(distinct), len(self._best_names)), -MAX_LOGIT, np.float32),
            np.zeros((len(distinct), 2)),
        )
        np.maximum.at(best, owner, self._best[rows])
        np.add.at(sums, owner, self._sums[side][rows])
        names, columns = [*self._best_names, "claims", "unshared"], [*best[numbers].T, *sums[numbers].T]
        unopposed = dict.fromkeys(CONTESTED, np.zeros(len(entities), np.float32))  # for the scores that the run lacks
        return End(numbers, unopposed | dict(zip(names, columns, strict=True)))
