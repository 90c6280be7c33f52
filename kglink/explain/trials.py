"""What the model has said so far about edits of one pair."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kglink.core.arrays import Floats
from kglink.explain.space import Choice, Space
from kglink.linker.matcher import Record, Scores

MAX_WIDTH = 48
_FACTS_PER_CALL = 10_000  # a hub's edits cost more to score, so it gets fewer
_MIN_WIDTH = 4
_LEAST_PROMISE = 0.05
_DOUBT_PER_STEP = 0.3  # log-odds


class Outcome(NamedTuple):
    probability: float
    linked: bool
    log_odds: float


class Model:
    """Scores edits of the source's record, each of them once, and as many in a call as it can."""

    def __init__(self, score: Callable[[Sequence[Record]], Scores], record: Record) -> None:
        self._score, self._waiting = score, [record]
        self._outcomes: dict[Record, Outcome] = {}
        facts = len(record.values) + len(record.relations)
        self.width = max(min(_FACTS_PER_CALL // max(facts, 1), MAX_WIDTH), _MIN_WIDTH)  # tries of one kind in a call

    @property
    def calls(self) -> int:
        """How many records were scored."""
        return len(self._outcomes)

    @property
    def highest(self) -> float:
        """The highest probability that any record reached."""
        return max(outcome.probability for outcome in self._outcomes.values())

    def expect(self, records: Iterable[Record]) -> None:
        """Have these scored along with the next call."""
        self._waiting += records

    def __call__(self, records: Sequence[Record]) -> list[Outcome]:
        if new := [record for record in dict.fromkeys([*self._waiting, *records]) if record not in self._outcomes]:
            columns = (column.tolist() for column in self._score(new))
            self._outcomes.update(zip(new, map(Outcome, *columns), strict=True))
        self._waiting = []
        return [self._outcomes[record] for record in records]


class Trials:
    """The choices that were scored. Only one of these can become the answer, so no answer is unverified."""

    def __init__(self, space: Space, model: Model, is_linked: bool) -> None:
        self.space, self._model, self._is_linked = space, model, is_linked
        self.outcomes: dict[Choice, Outcome] = {}
        self.rounds = 0

    def run(self, choices: Iterable[Choice]) -> None:
        choices = list(choices)
        self.outcomes.update(zip(choices, self._model(list(map(self.space.applied, choices))), strict=True))
        self.rounds += 1

    def untried(self, choices: Iterable[Choice]) -> Iterator[Choice]:
        seen = set(self.outcomes)
        for choice in choices:
            if choice not in seen:
                seen.add(choice)
                yield choice

    def flips(self, choice: Choice) -> bool:
        return self.outcomes[choice].linked != self._is_linked

    def progress(self, choice: Choice) -> float:
        """How far the choice moves the pair towards the other decision, in log-odds."""
        gain = self.outcomes[choice].log_odds - self.outcomes[frozenset()].log_odds
        return -gain if self._is_linked else gain

    def gains(self) -> Floats:
        """What each step adds to the progress: a ridge regression on the trials, which starts from the promises.

        A step that was tried alone gets what it did. Larger choices count for less, since steps do not simply add up.
        """
        promise, choices = self.space.promise + _LEAST_PROMISE, list(filter(None, self.outcomes))
        held = np.zeros((len(choices), len(promise)))
        for row, choice in enumerate(choices):
            held[row, list(choice)] = 1
        progress, sizes, promised = np.array(list(map(self.progress, choices))), held.sum(axis=1), held @ promise
        scale = (promised / sizes**2) @ progress / ((promised / sizes**2) @ promised)
        prior, spread = promise * max(scale, 0.01) / 2, held * promise
        doubt = np.diag((0.01 + _DOUBT_PER_STEP * (sizes - 1)) ** 2)
        gains: Floats = prior + spread.T @ np.linalg.solve(spread @ held.T + doubt, progress - held @ prior)
        return gains

    def best(self, sure: float = 0) -> Choice | None:
        """The smallest choice that gives the other decision this probability, or else the surest flip.

        Of several of one size, it is the surest.
        """

        def merit(choice: Choice) -> tuple[float, int, float]:
            probability = self.outcomes[choice].probability
            sureness = 1 - probability if self._is_linked else probability
            return min(sureness, sure), -len(choice), sureness

        return max(filter(self.flips, self.outcomes), key=merit, default=None)
