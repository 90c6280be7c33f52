"""Which pairs are scored: in each round of a run, and for a query."""

from collections.abc import Mapping

import numpy as np

from kglink.core.arrays import Flags, Ids
from kglink.core.assignment import End, among_best
from kglink.core.execution import current
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.views import Terms, View
from kglink.index.search import MOST_FOR_FEW, Nearest, Sides, extra_for_few, propose

# How many candidates each view proposes for an entity.
FROM_TEXT = {"name": 4, "name_grams": 3, "words": 3, "grams": 2, "codes": 2, "values": 2, "context": 2}
FROM_TEXT |= {"identifiers": 2, "mentions": 2}
FROM_AGREEMENT = {"meaning": 4, "value_facts": 2, "word_facts": 1, "spelling": 2}
FROM_RELATIONS = {"neighbour_facts": 4, "neighbours": 2, "propagated": 3, "gnn": 4, "translational": 2}
# While links spread, few candidates carry them on. Those who are left over then ask in full.
WHILE_SPREADING = {"neighbour_facts": 3, "neighbours": 1, "propagated": 0}
# Where more entities of both sides ask, each gets a smaller share of its candidates, down to the least.
ASKING_IN_FULL, LEAST_SHARE = 200_000, 0.3
EASED_FROM, EASED_SHARE = 40_000, 0.5  # the same between two inputs, where those who settle leave room for the rest
OUTVOTED, ALWAYS_SCORED = 3, 4  # by so many times its votes; and how many pairs of each entity stay all the same
SPREADING = 1.25  # the least factor by which the links grow in a round while they spread along the relations
CHEAP_SEARCH = 10_000_000  # comparisons of vectors


class Blocking:
    def __init__(self, *, is_within: bool) -> None:
        self._is_within = is_within
        self._rounds, self._text_share = 0, 0.0
        self._links = self._links_when_asked = 0
        self._is_spreading = False
        self._linked_neighbours: tuple[Ids, Ids] = np.zeros(1, int), np.zeros(1, int)
        self._seen: set[str] = set()
        self._kept = self._waiting = NO_PAIRS
        self._changed: Sides | None = None

    @property
    def is_past_opening(self) -> bool:
        """The first round knows no links and the second only its guesses, so the two agree by chance at most."""
        return self._rounds > 2 and not self._is_spreading

    def resume(self, pairs: Pairs, changed: Sides) -> None:
        """Take over an earlier run's pairs. In the next round only the `changed` entities ask."""
        self._kept, self._changed = pairs, changed

    def keep(self, pairs: Pairs, contenders: Flags) -> None:
        """The first round knew no links, so its verdict on the undecided is not final."""
        self._kept = current().kept(pairs[contenders])
        if self._rounds == 1:
            self._waiting = current().kept(pairs[~contenders])

    def next(self, views: Mapping[str, View], undecided: Sides, links: int) -> Pairs:
        """The last round's best pairs, and what the views now propose for the entities still undecided."""
        stirred, fresh = self._stirred(views.get("neighbours"), undecided), self._changed or undecided
        self._rounds += 3 if self._changed else 1  # an earlier run has been through the first two
        share, self._changed = self._share(fresh), None
        was_spreading, self._is_spreading, self._links = self._is_spreading, self._spreads(views, fresh, links), links
        counts, parts = dict(FROM_RELATIONS), [self._kept]
        if self._text_share <= share / 2:  # at first, and then for those whom a crowded first round left undecided
            counts, self._text_share, self._seen = counts | FROM_TEXT, share, self._seen - FROM_TEXT.keys()
        has_spread = was_spreading and not self._is_spreading
        if self._rounds <= 2 or has_spread or links > 1.5 * self._links_when_asked:  # or they would propose the same
            counts, stirred, self._links_when_asked = counts | FROM_AGREEMENT, fresh, links
        if self._is_spreading:
            counts = {name: WHILE_SPREADING.get(name, count) for name, count in counts.items()}
        else:
            waiting, self._waiting = self._waiting, NO_PAIRS
            parts.append(waiting[undecided[0][waiting.source] & undecided[1][waiting.target]])
        proposals = []
        for name in counts.keys() & views.keys():
            if counts[name]:
                asking = stirred if name in self._seen else fresh
                proposals.append(current().kept(self._proposed(views[name], counts[name] * share, asking, undecided)))
                self._seen.add(name)
        is_crowded = self._is_within and 2 * np.count_nonzero(fresh[0]) > EASED_FROM
        return Pairs.union(*parts, *([self._not_outvoted(proposals)] if is_crowded else proposals))

    def _not_outvoted(self, proposals: list[Pairs]) -> Pairs:
        """A pair that few views propose is not worth scoring if both its entities have several that many propose.

        Between two inputs this would save little, and lose the links that only one view can find.
        """
        keys, counts = np.unique(
            np.concatenate([NO_PAIRS.keys, *(part.keys for part in proposals)]), return_counts=True
        )
        pairs, votes = Pairs.from_keys(keys), counts.astype(np.float32)
        best = End(pairs.source, opposite=pairs.target).best_two(votes, 0)[0]
        most = np.minimum(best[pairs.source], best[pairs.target])
        is_leading = among_best(pairs.source, votes, ALWAYS_SCORED) | among_best(pairs.target, votes, ALWAYS_SCORED)
        return pairs[is_leading | (OUTVOTED * votes > most)]

    def _spreads(self, views: Mapping[str, View], asking: Sides, links: int) -> bool:
        is_costly = np.count_nonzero(asking[0]) * np.count_nonzero(asking[1]) > CHEAP_SEARCH
        return bool("neighbours" in views and is_costly and links > SPREADING * self._links)

    def _proposed(self, view: View, count: float, asking: Sides, offered: Sides) -> Pairs:
        if not self._is_within:
            return propose(view, count, asking, offered, is_eased=True)
        found = propose(view, count + 1, (asking[0], np.zeros_like(asking[0])), offered)  # each finds itself too
        found = found[found.source != found.target]
        return Pairs(np.minimum(found.source, found.target), np.maximum(found.source, found.target))

    def _share(self, undecided: Sides) -> float:
        """The part of its usual candidates that each entity gets."""
        fewer, more = sorted(max(int(np.count_nonzero(side)), 1) for side in undecided)
        eased = 1 if self._is_within else max(EASED_FROM / (2 * fewer * extra_for_few(more / fewer)), EASED_SHARE)
        return float(np.clip(min(ASKING_IN_FULL / (2 * fewer), eased), LEAST_SHARE, 1))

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
