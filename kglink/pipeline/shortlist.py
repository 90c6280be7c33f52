"""Which pairs each round scores."""

from kglink.candidates import Sides, propose
from kglink.embed.text import sketch
from kglink.match.assignment import among_best
from kglink.match.judge import Verdict
from kglink.model.pairs import Pairs
from kglink.model.views import Embeddings, Evidence, Terms, Views

KEPT = 3  # of each entity's pairs, for the next round: the best, its rival, and the rival's rival for the decoys

# How many candidates each view proposes for an entity.
FROM_TEXT = {"name": 4, "name_grams": 3, "words": 3, "grams": 2, "codes": 2, "values": 2, "context": 2, "sketch": 2}
FROM_AGREEMENT = {"value_facts": 2, "word_facts": 1, "spelling": 2}
FROM_RELATIONS = {"neighbour_facts": 4, "neighbours": 2, "propagated": 3, "gnn": 4, "translational": 2}


class Shortlist:
    def __init__(self, text: dict[str, Terms]) -> None:
        self._text = text
        self._rounds = 0
        self._links_when_asked = 0

    def next(self, views: Views, last: Verdict | None, undecided: Sides, links: int) -> Pairs:
        """The last round's best pairs, and what the views now propose for the entities still undecided."""
        self._rounds += 1
        offered: dict[str, Terms | Evidence | Embeddings] = {**views.terms, **views.evidence, **views.embeddings}
        parts = []
        if last is None:
            offered |= self._text
        else:
            pairs = last.scored.pairs
            kept = among_best(pairs.source, last.logits, KEPT) | among_best(pairs.target, last.logits, KEPT)
            if self._rounds == 2:  # the first round knew no links, so its verdict on the undecided is not final
                kept |= undecided[0][pairs.source] & undecided[1][pairs.target]
                offered["sketch"] = sketch(self._text["name_grams"], self._text["words"])
            parts.append(pairs[kept])
        counts = FROM_TEXT | FROM_RELATIONS
        if self._rounds <= 2 or links > 1.5 * self._links_when_asked:  # or they would propose the same again
            counts |= FROM_AGREEMENT
            self._links_when_asked = links
        parts += [propose(offered[name], count, undecided) for name, count in counts.items() if name in offered]
        return Pairs.union(*parts)
