"""The two searches. Each proposes a batch of choices from what the earlier batches showed."""

from collections.abc import Iterable, Iterator
from itertools import islice, zip_longest
from typing import Literal

import numpy as np

from kglink.errors import SettingsError
from kglink.explain.explanation import Counterfactual
from kglink.explain.space import Choice, Space
from kglink.explain.trials import Model, Trials

Search = Literal["greedy", "binary"]
ROUNDS = 3
P = dict(singles=32, batch=48, noise=0.3, ladder=6, blend=0.0, parents=3)


def counterfactual(space: Space, model: Model, is_linked: bool, search: Search, rounds: int) -> Counterfactual | None:
    if search not in SEARCHES or rounds < 1:
        raise SettingsError(f"Choose a search of {' or '.join(SEARCHES)}, and at least one round.")
    trials = Trials(space, model, is_linked)
    trials.blend = P["blend"]
    trials.run(_opening(space, trials.width))
    if trials.flips(frozenset()):
        return None
    for done in range(1, rounds):
        limit = len(trials.best or space.steps) - bool(trials.best)
        if not limit:
            break
        fresh = (choice for choice in SEARCHES[search](trials, limit, done) if len(choice) <= limit)
        trials.run(islice(_untried(fresh, trials), trials.width * P["batch"] // 48))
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
    promise = np.array([step.promise for step in space.steps])
    order = np.argsort(-promise, kind="stable").tolist()
    singles = [[place] for place in order[: width * P["singles"] // 48]]
    chains = sorted(space.chains, key=lambda c: -promise[c].sum())
    repeats = sorted(space.repeats, key=lambda c: -promise[list(c)].mean())
    groups = [[], *singles, *chains[: width // 12], *repeats[: width // 12], *_splits(space, order, 2, len(order), P["ladder"]), order]
    return list(map(space.choose, groups))


def _gains(trials: Trials) -> np.ndarray:
    promise = np.array([step.promise for step in trials.space.steps]) + 0.05
    choices = [choice for choice in trials.outcomes if choice]
    held = np.zeros((len(choices), len(promise)))
    for row, choice in enumerate(choices):
        held[row, list(choice)] = 1
    progress, sizes = np.array(list(map(trials.progress, choices))), held.sum(axis=1)
    doubt = 0.01 + P["noise"] * (sizes - 1)
    expected = held @ promise
    weights = 1 / (sizes ** 2)
    prior = promise * max((weights * expected) @ progress / ((weights * expected) @ expected), 0.01) / 2
    spread = held * promise
    return prior + spread.T @ np.linalg.solve(spread @ held.T + np.diag(doubt**2), progress - held @ prior)


def _splits(space, order, low, high, count):
    sizes = np.unique(np.geomspace(max(low,1), max(high, low,1), count).round().astype(int))
    order = space.compatible(order)
    return [frozenset(order[:size]) for size in sizes]


def _binary(trials: Trials, limit: int, done) -> Iterator[Choice]:
    order = np.argsort(-_gains(trials), kind="stable").tolist()
    yield from _splits(trials.space, order, 1, limit, 24)


def _near(trials, gains, size):
    space = trials.space
    order = np.argsort(-gains, kind="stable").tolist()
    found = []
    for own in (size - 1, size, size + 1):
        parents = sorted((c for c in trials.outcomes if len(c) == own), key=lambda c: -trials.progress(c))[: P["parents"]]
        for parent in parents:
            base = trials.progress(parent)
            more = list(islice((p for p in order if p not in parent), 24))
            less = sorted(parent, key=gains.__getitem__)[:24]
            if own < size:
                found += [(base + gains[p], parent, p, None) for p in more]
            elif own > size:
                found += [(base - gains[p], parent, None, p) for p in less]
            else:
                found += [(base + gains[p] - gains[q] - .3, parent, p, q) for p in more[:12] for q in less[:4]]
    found.sort(key=lambda f: -f[0])
    yield frozenset(space.compatible(order)[:size])
    for _, parent, p, q in found:
        yield space.choose((parent | {p}) - {q, None})


def _greedy(trials: Trials, limit: int, done) -> Iterator[Choice]:
    gains = _gains(trials)
    order = np.argsort(-gains, kind="stable").tolist()
    def near(size):
        return _untried(_near(trials, gains, size), trials) if 1 <= size <= limit else iter(())
    if done == 1:
        two = near(2)
        streams = [iter(_splits(trials.space, order, 2, limit, 12)), two, two, near(3), near(1)]
        yield from (frozenset(order[:2]) | {p} for p in order[2:6])
    else:
        top = near(limit)
        streams = [top, top, top, near(limit - 1), iter(_splits(trials.space, order, limit // 2, limit, 8))]
        if best := trials.best:
            streams.append(iter(_splits(trials.space, sorted(best, key=lambda p: -gains[p]), limit // 2, limit, 6)))
    yield from (choice for group in zip_longest(*streams) for choice in group if choice)


SEARCHES = {"greedy": _greedy, "binary": _binary}
