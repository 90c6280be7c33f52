"""The two searches. Each proposes a batch of choices from what the earlier batches showed."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import Literal

import numpy as np

from kglink.errors import SettingsError
from kglink.explain.explanation import Counterfactual
from kglink.explain.space import Choice, Space
from kglink.explain.trials import Model, Trials

Search = Literal["greedy", "binary"]
ROUNDS = 3
SINGLES = 2
BATCH = 1


def counterfactual(space: Space, model: Model, is_linked: bool, search: Search, rounds: int) -> Counterfactual | None:
    if search not in SEARCHES or rounds < 1:
        raise SettingsError(f"Choose a search of {' or '.join(SEARCHES)}, and at least one round.")
    trials = Trials(space, model, is_linked)
    trials.run(_opening(space, trials.width))
    if trials.flips(frozenset()):
        return None
    for _ in range(rounds - 1):
        limit = len(trials.best or space.steps) - bool(trials.best)
        fresh = (choice for choice in SEARCHES[search](trials, limit) if len(choice) <= limit)
        trials.run(islice(_untried(fresh, trials), trials.width // BATCH))
    if (best := trials.best) is None:
        return None
    return Counterfactual(space.edits(best), round(trials.outcomes[best].probability, 4), len(best))


def _untried(choices: Iterable[Choice], trials: Trials) -> Iterator[Choice]:
    seen = set(trials.outcomes)
    for choice in choices:
        if choice not in seen:
            seen.add(choice)
            yield choice


def _opening(space: Space, width: int) -> list[Choice]:
    singles = [[place] for place in space.by_promise[: width // SINGLES]]
    groups = [[], *singles, *space.chains[: width // 6], *space.repeats[: width // 6], space.by_promise]
    return list(map(space.choose, groups))


def _gains(trials: Trials) -> np.ndarray:
    gains = np.array([step.promise for step in trials.space.steps]) * 0.01
    for choice in sorted(trials.outcomes, key=len, reverse=True):
        if len(choice) == 1:
            gains[list(choice)] = trials.progress(choice)
    return gains


def _splits(order, low, high, count):
    return [order[:size] for size in np.unique(np.geomspace(low, max(high, low), count).round().astype(int))]


def _binary(trials: Trials, limit: int) -> Iterator[Choice]:
    order = np.argsort(-_gains(trials), kind="stable").tolist()
    yield from map(trials.space.choose, _splits(order, 1, limit, 24))


SEARCHES: dict[str, Callable[[Trials, int], Iterator[Choice]]] = {"greedy": _binary, "binary": _binary}
