"""Which pairs each round scores."""

import numpy as np

from kglink.core.arrays import Flags, Ids
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.views import Terms, Views
from kglink.index.search import Sides, View, propose

# How many candidates each view proposes for an entity.
FROM_TEXT = {"name": 4, "name_grams": 3, "words": 3, "grams": 2, "codes": 2, "values": 2, "context": 2}
FROM_AGREEMENT = {"meaning": 4, "value_facts": 2, "word_facts": 1, "spelling": 2}
FROM_RELATIONS = {"neighbour_facts": 4, "neighbours": 2, "propagated": 3, "gnn": 4, "translational": 2}
ASKING_IN_FULL = 200_000  # entities of both sides
LEAST_SHARE = 0.3


class Shortlist:
    def __init__(self, text: dict[str, Terms]) -> None:
        self._text = text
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

    def next(self, views: Views, undecided: Sides, links: int) -> Pairs:
        """The last round's best pairs, and what the views now propose for the entities still undecided."""
        offered: dict[str, View] = {**views.terms, **views.evidence, **views.embeddings}
        stirred, fresh = self._stirred(views, undecided), self._changed or undecided
        self._rounds += 3 if self._changed else 1  # an earlier run has been through the first two
        share, self._changed = self._share(fresh), None
        if self._text_share < share / 1.5:  # at first, and then for those whom a crowded first round left undecided
            offered |= self._text
            self._text_share, self._seen = share, self._seen - self._text.keys()
        counts, parts = FROM_TEXT | FROM_RELATIONS, [self._kept]
        if self._rounds <= 2 or links > 1.5 * self._links_when_asked:  # or they would propose the same again
            counts, stirred, self._links_when_asked = counts | FROM_AGREEMENT, fresh, links
        for name, count in counts.items():
            if name in offered and (most := round(count * share)):
                parts.append(propose(offered[name], most, stirred if name in self._seen else fresh, undecided))
        self._seen |= offered.keys()
        return Pairs.union(*parts)

    def _share(self, undecided: Sides) -> float:
        """The part of its usual candidates that each entity gets. Memory sets a limit where very many ask."""
        asking = sum(int(np.count_nonzero(side)) for side in undecided)
        return float(np.clip(ASKING_IN_FULL / max(asking, 1), LEAST_SHARE, 1))

    def _stirred(self, views: Views, undecided: Sides) -> Sides:
        """The undecided entities that have gained or lost a linked neighbour since the last round."""
        if "neighbours" not in views.terms:
            return undecided
        view, before = views.terms["neighbours"], self._linked_neighbours
        now = self._linked_neighbours = np.diff(view.source.indptr), np.diff(view.target.indptr)
        return undecided[0] & (now[0] != before[0]), undecided[1] & (now[1] != before[1])
