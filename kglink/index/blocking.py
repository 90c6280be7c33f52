"""Which pairs are scored: in each round of a run, and for a query."""

from collections.abc import Mapping

import numpy as np

from kglink.core.arrays import Flags, Ids
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.views import Terms, View
from kglink.index.search import MOST_FOR_FEW, Nearest, Sides, propose

# How many candidates each view proposes for an entity.
FROM_TEXT = {"name": 4, "name_grams": 3, "words": 3, "grams": 2, "codes": 2, "values": 2, "context": 2}
FROM_TEXT |= {"identifiers": 2, "mentions": 2}
FROM_AGREEMENT = {"meaning": 4, "value_facts": 2, "word_facts": 1, "spelling": 2}
FROM_RELATIONS = {"neighbour_facts": 4, "neighbours": 2, "propagated": 3, "gnn": 4, "translational": 2}
ASKING_IN_FULL = 200_000  # entities of both sides
LEAST_SHARE = 0.3


class Blocking:
    def __init__(self, *, is_within: bool) -> None:
        self._is_within = is_within
        self._rounds, self._text_share = 0, 0.0
        self._links_when_asked = 0
        self._linked_neighbours: tuple[Ids, Ids] = np.zeros(1, int), np.zeros(1, int)
        self._seen: set[str] = set()
        self._kept = NO_PAIRS
        self._changed: Sides | None = None

    @property
    def is_past_opening(self) -> bool:
        """The first round knows no links and the second only its guesses, so the two agree by chance at most."""
        return self._rounds > 2

    def resume(self, pairs: Pairs, changed: Sides) -> None:
        """Take over an earlier run's pairs. In the next round only the `changed` entities ask."""
        self._kept, self._changed = pairs, changed

    def keep(self, pairs: Pairs, contenders: Flags, undecided: Sides) -> None:
        """The first round knew no links, so its verdict on the undecided is not final."""
        is_open = undecided[0][pairs.source] & undecided[1][pairs.target]
        self._kept = pairs[contenders | is_open & (self._rounds == 1)]

    def next(self, views: Mapping[str, View], undecided: Sides, links: int) -> Pairs:
        """The last round's best pairs, and what the views now propose for the entities still undecided."""
        stirred, fresh = self._stirred(views.get("neighbours"), undecided), self._changed or undecided
        self._rounds += 3 if self._changed else 1  # an earlier run has been through the first two
        share, self._changed = self._share(fresh), None
        counts, parts = dict(FROM_RELATIONS), [self._kept]
        if self._text_share < share / 1.5:  # at first, and then for those whom a crowded first round left undecided
            counts, self._text_share, self._seen = counts | FROM_TEXT, share, self._seen - FROM_TEXT.keys()
        if self._rounds <= 2 or links > 1.5 * self._links_when_asked:  # or they would propose the same again
            counts, stirred, self._links_when_asked = counts | FROM_AGREEMENT, fresh, links
        for name in counts.keys() & views.keys():
            asking = stirred if name in self._seen else fresh
            parts.append(self._proposed(views[name], counts[name] * share, asking, undecided))
            self._seen.add(name)
        return Pairs.union(*parts)

    def _proposed(self, view: View, count: float, asking: Sides, offered: Sides) -> Pairs:
        if not self._is_within:
            return propose(view, count, asking, offered)
        found = propose(view, count + 1, (asking[0], np.zeros_like(asking[0])), offered)  # each finds itself too
        found = found[found.source != found.target]
        return Pairs(np.minimum(found.source, found.target), np.maximum(found.source, found.target))

    def _share(self, undecided: Sides) -> float:
        """The part of its usual candidates that each entity gets. Memory sets a limit where very many ask."""
        asking = 2 * min(int(np.count_nonzero(side)) for side in undecided)
        return float(np.clip(ASKING_IN_FULL / max(asking, 1), LEAST_SHARE, 1))

    def _stirred(self, neighbours: View | None, undecided: Sides) -> Sides:
        """The undecided entities that have gained or lost a linked neighbour since the last round."""
        if not isinstance(neighbours, Terms):
            return undecided
        before = self._linked_neighbours
        now = self._linked_neighbours = np.diff(neighbours.source.indptr), np.diff(neighbours.target.indptr)
        return undecided[0] & (now[0] != before[0]), undecided[1] & (now[1] != before[1])


class QueryBlocking:
    """Finds candidates among the `offered` targets for batch after batch of records, as for a short list."""

    def __init__(self, views: Mapping[str, View], offered: Flags) -> None:
        self._nearest = {name: Nearest(views[name], 1, offered, 1) for name in FROM_TEXT.keys() & views.keys()}

    def candidates(self, views: Mapping[str, View], records: int, at_least: int) -> Pairs:
        everyone = np.ones(records, bool)
        found = (
            nearest(views[name], everyone, max(round(FROM_TEXT[name] * MOST_FOR_FEW), at_least))
            for name, nearest in self._nearest.items()
        )
        return Pairs.union(*found)
