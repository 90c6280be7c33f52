"""What every way of comparing two entities provides, and what it may learn from."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from kglink.core.arrays import Features, Floats, Ids
from kglink.core.execution import BATCH, current, in_batches
from kglink.core.pairs import NO_PAIRS, NOTHING_SCORED, Pairs, Scored
from kglink.index.index import Index, Inputs

Placed = TypeVar("Placed")

# Whether more of a feature speaks for a link, against it, or only says how to read the others. Every model keeps to
# these directions, which is what lets it carry over from the pairs that it was fitted to.
FOR, AGAINST, NEUTRAL = 1, -1, 0

PLAUSIBLE = 0.02  # a winner below this teaches nothing
ANCHOR = 0.3  # links above this are spread to their neighbours, weighted by their probability
SURE = 0.6  # links above this teach which properties and traits go together
TYPICAL = 0.8  # links above this teach what links look like
SETTLED = 0.9  # entities with a link above this get no new candidates
FEW_LINKS = 12  # fewer teach nothing but their own accidents, so a short list is judged by the shipped model alone
_TRIAL = 200  # pairs
_LENIENCE, _MANY_LINKS = 4.0, 200  # by how much the odds of a pseudo-label rise, and from how many links


@dataclass(frozen=True, eq=False)
class PseudoLabels:
    """The pairs that won the last round. They stand in for the labels that a run does not have."""

    winners: Scored = NOTHING_SCORED
    identities: Pairs = NO_PAIRS  # the entities that both sides hold

    @cached_property
    def anchors(self) -> Scored:
        return self.winners.above(ANCHOR).with_certain(self.identities)

    @cached_property
    def lenient(self) -> Scored:
        """The winners as examples of what links look like.

        If only the plainest taught that, each round would be stricter than the last. Among few links, though,
        a handful of lookalikes would excuse each other.
        """
        chance, links = self.winners.probability, len(self.winners.above(SURE))
        raised = chance * np.float32(_LENIENCE ** (links**2 / (links**2 + _MANY_LINKS**2)))
        return Scored(self.winners.pairs, raised / (raised + 1 - chance))

    @cached_property
    def sure(self) -> Pairs:
        links = self.lenient.above(SURE).pairs
        return links if len(links) >= FEW_LINKS else NO_PAIRS

    @cached_property
    def typical(self) -> Pairs:
        return self.lenient.above(TYPICAL).pairs if len(self.sure) else NO_PAIRS


class Comparison(ABC, Generic[Placed]):
    """A group of features. A whole source and a single query record both go through `place` and `transform`."""

    features: ClassVar[dict[str, int]]  # each one's name and direction
    is_fitted: ClassVar[bool] = False  # whether it changes with the links

    def __init__(self, name: str, inputs: Inputs, others: Mapping[str, Any]) -> None:
        """`others` are the comparisons by name, for one that builds on them when it is fitted."""
        self.name, self.inputs, self.others = name, inputs, others

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"others": {}}  # a worker only transforms

    def fit(self, labels: PseudoLabels) -> None:
        """Learn from the links so far."""

    @abstractmethod
    def place(self, batch: Index) -> Placed | None:
        """Make a batch of source records ready to be compared. None where there is nothing to compare."""

    @abstractmethod
    def transform(self, placed: Placed, pairs: Pairs) -> Features:
        """The features of pairs of a placed record and a target entity. Any that is left out counts as 0.

        A name that starts with `/` is a score that only the run-fitted features can make sense of.
        """

    def transform_all(self, placed: Placed, pairs: Pairs) -> Features:
        """`transform` for a round's pairs, a batch at a time."""
        if len(pairs) > BATCH:  # what is made on first use must not be made by each thread or worker
            self.transform(placed, pairs[:: len(pairs) // _TRIAL + 1])
        return in_batches(lambda rows: self.transform(placed, pairs[rows]), len(pairs))


class Remembered:
    """Features that never change for a pair, computed only for the pairs that the last call did not have."""

    def __init__(self, compute: Callable[[Pairs], Features]) -> None:
        self._compute, self._pairs = compute, NO_PAIRS
        self._features: Features = {}

    def __call__(self, pairs: Pairs) -> Features:
        places, seen = self._pairs.locate(pairs)
        if len(pairs) and len(pairs) == len(self._pairs) and seen.all():
            return dict(self._features)
        fresh = self._compute(current().kept(pairs[~seen]) if seen.any() else pairs)
        places[~seen] = len(self._pairs) + np.arange(len(pairs) - seen.sum())
        for name in list(fresh):  # one at a time, so that no second copy of them all is held
            column = fresh.pop(name)
            self._features[name] = _merged(self._features[name], column, places) if len(self._pairs) else column
        self._pairs = pairs
        return dict(self._features)


def _merged(old: Floats, new: Floats, places: Ids) -> Floats:
    if old.strides == (0,) and (new == old[0]).all():
        return np.broadcast_to(old[0], len(places))
    return current().kept(np.append(old, new).take(places))


def squash(amount: Floats | Ids) -> Floats:
    """From 0 towards 1, ever more slowly, so that no input takes the classifier outside the range that it knows."""
    logarithm = np.log1p(amount)
    squashed: Floats = (logarithm / np.sqrt(1 + logarithm**2)).astype(np.float32)
    return squashed
