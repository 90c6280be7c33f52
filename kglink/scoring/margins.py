"""By how much each score of a pair leads that of its best rival."""

import numpy as np

from kglink.core.arrays import EVERY_ROW, Features, Flags, Floats, Ids, Rows, of_rows
from kglink.core.assignment import End
from kglink.core.execution import CHUNK, current, each, has_room, in_chunks
from kglink.features.comparison import FOR, NEUTRAL
from kglink.features.run_fitted import LOCAL

# The scores for which it matters how a pair compares with the other pairs of its two entities. Each has the score
# that some unrelated entity would reach by chance, which stands in where the candidates hold no better rival.
CONTESTED = {
    **dict.fromkeys(("name.cosine", "codes.cosine", "key.cited", "values.cosine", "neighbours.cosine"), 0.0),
    **dict.fromkeys(("value_facts.surprise", "word_facts.surprise", "identifiers.cosine", "mentions.length"), 0.0),
    **dict.fromkeys(("neighbour_facts.surprise", "neighbour_facts.strength"), 0.0),
    **dict.fromkeys(("name_words.cosine", "words.cosine", "grams.cosine", "context.cosine"), 0.1),
    **dict.fromkeys(("name_grams.cosine", "place.nearness", "code.best", "names.least_matched"), 0.2),
    **dict.fromkeys(("propagated.cosine", "spelling.cosine", "gnn.cosine", "translational.cosine"), 0.2),
    **dict.fromkeys(("names.dice", "names.main", "fields.balance", "habits.balance"), 0.5),
    **dict.fromkeys((LOCAL, "weights.total"), -0.5),
}
# Those for which it matters even where an entity may have several partners.
_ALWAYS = (
    "words.cosine",
    "grams.cosine",
    "name_grams.cosine",
    "codes.cosine",
    "mentions.length",
    "weights.total",
    LOCAL,
)
_KINDS = {"lead": (True, tuple(CONTESTED)), "gap": (False, _ALWAYS)}
FEATURES = {"run.sharing": NEUTRAL} | {
    f"{name}.{which}_{kind}": FOR
    for kind, (_, names) in _KINDS.items()
    for name in names
    for which in ("least", "most")
}


def as_rival(name: str, scores: Floats, is_rival: Flags) -> Floats:
    """A contested score as the other pairs of the same entity meet it."""
    chance = np.float32(CONTESTED[name])
    met: Floats = np.maximum(scores, chance)
    met[~is_rival] = chance
    return met


class Margins:
    """Each contested score less that of the best rival, for the entity where that is lower and where it is higher.

    They are worked out for a few pairs at a time, since all at once would take as much memory as the features.
    Only the pairs at the positions `among` take part, and `ends` and `is_rival` are theirs.
    """

    def __init__(self, features: Features, ends: list[End], is_rival: Flags, among: Ids | None = None) -> None:
        self._features, self._is_rival, self._among = features, is_rival, among
        self._sharing = np.float32(sum(not end.is_exclusive for end in ends) / 2)
        self._contests = []
        for kind, (is_exclusive, contested) in _KINDS.items():
            names = [name for name in contested if name in features]
            if names and (
                own := [current().kept(end.renumbered()) for end in ends if end.is_exclusive == is_exclusive]
            ):
                self._contests.append((kind, names, [(end, self._best_two(end, names)) for end in own]))

    def inputs(self, rows: Rows) -> Features:
        """The features of some pairs, and their margins."""
        places, is_rival = rows if self._among is None else self._among[rows], self._is_rival[rows, None]
        features = of_rows(self._features, places)
        features["run.sharing"] = np.broadcast_to(self._sharing, len(is_rival))
        for kind, names, ends in self._contests:
            chance = np.array([CONTESTED[name] for name in names], np.float32)
            scores, leads = np.maximum(np.array([features[name] for name in names]).T, chance, order="C"), []
            for end, table in ends:
                best, second = table.take(end.entities[rows], axis=0).transpose(1, 0, 2)
                lead = scores - best
                lead += (best - second) * ((lead == 0) & is_rival)  # several times as fast as `np.where`
                if end.beyond:
                    lead = np.minimum(lead, scores - np.column_stack([end.beyond[name][rows] for name in names]))
                leads.append(lead)
            for which, pick in (("least", np.minimum), ("most", np.maximum)):
                leading = np.ascontiguousarray(_stretched(pick(leads[0], leads[-1])).T)
                features |= {f"{name}.{which}_{kind}": column for name, column in zip(names, leading, strict=True)}
        return features

    def _best_two(self, end: End, names: list[str]) -> Floats:
        """By entity, rank and name."""

        def best_two(name: str) -> tuple[Floats, Floats]:
            scores = self._features[name][EVERY_ROW if self._among is None else self._among]
            return current().kept(end.best_two(as_rival(name, scores, self._is_rival), CONTESTED[name]))

        by_name = each(
            best_two, names, worth_threads=len(self._is_rival) > CHUNK and has_room(30 * len(self._is_rival))
        )

        def side_by_side(rows: slice) -> Floats:
            table = np.array([[rank[rows] for rank in two] for two in by_name], np.float32)
            return np.ascontiguousarray(table.T)

        return in_chunks(side_by_side, len(by_name[0][0]))


def _stretched(lead: Floats) -> Floats:
    """A narrow lead differs more from a tie than a wide lead from a wider one."""
    return lead / (np.abs(lead) + np.float32(0.15))
