"""The search for the smallest edit that flips a decision.

A call of the model costs far more than one more record in it, so the search goes in a few rounds of many tries. The
first is the same for both searches. In each later one, a search proposes choices that are smaller than the best so far.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import Literal

import numpy as np

from kglink.core.arrays import Floats
from kglink.core.errors import SettingsError
from kglink.explain.explanation import Counterfactual
from kglink.explain.space import Choice, Space
from kglink.explain.trials import Model, Trials

Search = Literal["greedy", "binary"]
ROUNDS = 3

_PARENTS = 3  # of each size, from which the greedy search goes on
_MOVES = 24  # steps that it tries to add to one of them, or to take out
_SWAP_DOUBT = 0.3  # log-odds. A swap rests on two estimates, so it waits for the surer tries.


def counterfactual(
    space: Space, model: Model, is_linked: bool, search: Search, rounds: int, sure: float = 0
) -> Counterfactual | None:
    """None if nothing flips the decision, or if the model disagrees with `is_linked` before any edit."""
    trials = Trials(space, model, is_linked)
    trials.run(_opening(space, model.width))
    if trials.flips(frozenset()):
        return None
    for _ in range(rounds - 1):
        if not (limit := len(best) - 1 if (best := trials.best()) else len(space.steps)):
            break
        proposed = (choice for choice in SEARCHES[search](trials, limit) if len(choice) <= limit)
        trials.run(islice(trials.untried(proposed), model.width))
    if not (best := trials.best(sure)):
        return None
    return Counterfactual(space.edits(best), round(trials.outcomes[best].probability, 4), len(best))


def check_search(search: str, rounds: int, sure: float) -> None:
    if search not in SEARCHES:
        raise SettingsError(f"There is no search '{search}'. Choose {' or '.join(SEARCHES)}.")
    if rounds < 1:
        raise SettingsError(f"A search cannot take {rounds} rounds. Give 1 or more.")
    if not 0 <= sure <= 1:
        raise SettingsError(f"`sure` is {sure}. Give a probability from 0 to 1.")


def _opening(space: Space, width: int) -> Iterator[Choice]:
    """Single steps, to learn what each does; and larger choices, up to all steps, to have some flip to improve on."""
    order = _ranked(range(len(space.steps)), space.promise)
    chains = sorted(space.chains, key=lambda places: -space.promise[places].sum())
    repeats = sorted(space.repeats, key=lambda places: -space.promise[list(places)].mean())
    singles = ([place] for place in order[: width // 2])
    yield from map(space.choose, ([], *singles, *chains[: width // 16], *repeats[: width // 16], order))
    yield from _splits(space, order, 2, len(order), width // 9)


def _greedy(trials: Trials, limit: int) -> Iterator[Choice]:
    """Adds, drops and swaps the steps that seem to do most, in the choices that came nearest to a flip."""
    space, gains = trials.space, trials.gains()
    order = _ranked(range(len(gains)), gains)

    def near(size: int) -> Iterator[Choice]:
        return trials.untried(_neighbours(trials, gains, order, size) if 1 <= size <= limit else ())

    if trials.rounds == 1:  # the best flip so far says little, so look at the small sizes and spread out above them
        singles, pairs = trials.untried(frozenset([place]) for place in order), near(2)
        ladder = _splits(space, order, 2, limit, 12)
        return chain(islice(singles, 8), _in_turn(ladder, pairs, pairs, near(3), singles))
    just_below = near(limit)
    trimmed = _splits(space, _ranked(trials.best() or (), gains), limit // 2, limit, 6)
    ladder = _splits(space, order, limit // 2, limit, 8)
    return _in_turn(just_below, just_below, just_below, near(limit - 1), ladder, trimmed)


def _neighbours(trials: Trials, gains: Floats, order: list[int], size: int) -> Iterator[Choice]:
    """Choices of this size that are one move from a good one, the most hopeful first."""
    moves: list[tuple[float, Choice, list[int], list[int]]] = []
    for own in (size - 1, size, size + 1):
        alike = (choice for choice in trials.outcomes if len(choice) == own)
        for parent in sorted(alike, key=trials.progress, reverse=True)[:_PARENTS]:
            more = list(islice((place for place in order if place not in parent), _MOVES))
            less, base = _ranked(parent, -gains)[:_MOVES], trials.progress(parent)
            if own < size:
                moves += [(base + gains[new], parent, [new], []) for new in more]
            elif own > size:
                moves += [(base - gains[old], parent, [], [old]) for old in less]
            else:
                swaps = ((new, old) for new in more[: _MOVES // 2] for old in less[: _MOVES // 6])
                moves += [(base + gains[new] - gains[old] - _SWAP_DOUBT, parent, [new], [old]) for new, old in swaps]
    yield frozenset(trials.space.compatible(order)[:size])
    for _, parent, added, dropped in sorted(moves, key=lambda move: -move[0]):
        yield trials.space.choose(parent.union(added).difference(dropped))


def _binary(trials: Trials, limit: int) -> Iterator[Choice]:
    """Takes it that more steps only help, and splits what is still open of each chain many ways at once.

    The chains are each fact's steps, all steps together, and those of the best flip, each with its strongest first.
    """
    space, gains = trials.space, trials.gains()
    of_facts = sorted(space.chains, key=lambda places: -gains[places].clip(0).sum())[:4]

    def splits(places: Iterable[int], count: int) -> Iterator[Choice]:
        order = space.compatible(_ranked(places, gains))[:limit]
        rank = {place: number for number, place in enumerate(order)}
        begins = (tried for tried in trials.outcomes if all(rank.get(place, limit) < len(tried) for place in tried))
        too_few = max(len(tried) for tried in begins if not trials.flips(tried))
        return _splits(space, order, too_few + 1, len(order), count)

    chains = [splits(range(len(gains)), 12), splits(trials.best() or (), 8), *(splits(own, 4) for own in of_facts)]
    return _in_turn(*chains)


SEARCHES: dict[str, Callable[[Trials, int], Iterator[Choice]]] = {"greedy": _greedy, "binary": _binary}


def _ranked(places: Iterable[int], scores: Floats) -> list[int]:
    return sorted(sorted(places), key=lambda place: -scores[place])


def _splits(space: Space, order: Sequence[int], low: int, high: int, count: int) -> Iterator[Choice]:
    """The first so many steps, for up to `count` sizes from `low` to `high`, which lie closer where they are small."""
    if high >= max(low, 1):
        order, sizes = space.compatible(order), np.geomspace(max(low, 1), high, count).round().astype(int)
        yield from (frozenset(order[:size]) for size in np.unique(sizes))


def _in_turn(*streams: Iterator[Choice]) -> Iterator[Choice]:
    return (choice for turn in zip_longest(*streams) for choice in turn if choice)
