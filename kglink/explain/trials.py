"""What the model has said so far about edits of one pair."""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from kglink.explain.space import Choice, Space
from kglink.matcher import Record, Scores

MAX_WIDTH = 48
_FACTS_PER_CALL = 10_000  # a hub's edits cost more to score, so it gets fewer
_MIN_WIDTH = 4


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
        self.space, self.width, self._model, self._is_linked = space, model.width, model, is_linked
        self.outcomes: dict[Choice, Outcome] = {}

    def run(self, choices: Iterable[Choice]) -> None:
        choices = list(choices)
        self.outcomes.update(zip(choices, self._model(list(map(self.space.applied, choices))), strict=True))

    def flips(self, choice: Choice) -> bool:
        return self.outcomes[choice].linked != self._is_linked

    def progress(self, choice: Choice) -> float:
        """How far the choice moves the pair towards the other decision."""
        import math
        f = lambda o: (1-self.blend) * o.log_odds + self.blend * math.log((o.probability+1e-6)/(1-o.probability+1e-6))
        gain = f(self.outcomes[choice]) - f(self.outcomes[frozenset()])
        return -gain if self._is_linked else gain

    @property
    def best(self) -> Choice | None:
        """The smallest choice that flips the decision. Of several, the one that does so most surely."""
        sign = 1 if self._is_linked else -1
        flipping = filter(self.flips, self.outcomes)
        return min(flipping, key=lambda choice: (len(choice), sign * self.outcomes[choice].probability), default=None)
