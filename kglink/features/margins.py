"""By how much each score of a pair leads that of its best rival."""

import numpy as np

from kglink.core.arrays import EVERY_ROW, Features, Floats, Ids, Rows
from kglink.core.execution import CHUNK, each
from kglink.core.pairs import best_two
from kglink.resolve.assignment import End

LOCAL = "local.score"
# The scores for which it matters how a pair compares with the other pairs of its two entities. Each has the score
# that some unrelated entity would reach by chance, which stands in where the candidates hold no better rival.
CONTESTED = {
    **dict.fromkeys(("name.cosine", "codes.cosine", "key.cited", "values.cosine", "neighbours.cosine"), 0.0),
    **dict.fromkeys(("value_facts.surprise", "word_facts.surprise"), 0.0),
    **dict.fromkeys(("neighbour_facts.surprise", "neighbour_facts.strength"), 0.0),
    **dict.fromkeys(("name_words.cosine", "words.cosine", "grams.cosine", "context.cosine"), 0.1),
    **dict.fromkeys(("name_grams.cosine", "place.nearness", "code.best"), 0.2),
    **dict.fromkeys(("propagated.cosine", "spelling.cosine", "gnn.cosine", "translational.cosine"), 0.2),
    **dict.fromkeys(("names.dice", "names.main", "fields.balance", "habits.balance"), 0.5),
    LOCAL: -0.5,
}


def as_rival(features: Features, name: str, rows: Rows = EVERY_ROW) -> Floats:
    """A contested score as the other pairs of the same entity meet it. A pair that clashes is no rival."""
    chance = np.float32(CONTESTED[name])
    return np.where(features["no_rival"][rows] == 0, np.maximum(features[name][rows], chance), chance)


class Margins:
    """Each contested score less that of the best rival, for the entity where that is lower and where it is higher.

    They are worked out for a few pairs at a time, since all at once would take as much memory as the features.
    Only the pairs at the positions `among` take part, and `ends` are theirs.
    """

    def __init__(self, features: Features, ends: list[End], among: Ids | None = None) -> None:
        self._features, self._ends, self._among = features, ends, among
        self._names = [name for name in CONTESTED if name in features] if ends else []
        self._chance = np.array([CONTESTED[name] for name in self._names], np.float32)
        self._tables = [
            np.empty((2, int(end.entities.max(initial=0)) + 1, len(self._names)), np.float32) for end in ends
        ]
        each(self._find_best, range(len(self._names)), worth_threads=len(features["no_rival"]) > CHUNK)

    def inputs(self, rows: Rows) -> Features:
        """The features of some pairs, and their margins."""
        places = rows if self._among is None else self._among[rows]
        features = {name: column[places] for name, column in self._features.items()}
        if not self._names:
            return features
        scores = np.maximum(np.column_stack([features[name] for name in self._names]), self._chance)
        is_rival = (features["no_rival"] == 0)[:, None]
        leads = []
        for end, table in zip(self._ends, self._tables, strict=True):
            best, second = table.take(end.entities[rows], axis=1)
            rival = np.where((scores == best) & is_rival, second, best)
            if end.beyond:
                rival = np.maximum(rival, np.column_stack([end.beyond[name][rows] for name in self._names]))
            leads.append(scores - rival)
        for which, pick in (("least", np.minimum), ("most", np.maximum)):
            leading = stretched(pick(leads[0], leads[-1])).T
            features |= {f"{name}.{which}_lead": column for name, column in zip(self._names, leading, strict=True)}
        return features

    def _find_best(self, column: int) -> None:
        name = self._names[column]
        scores = as_rival(self._features, name, EVERY_ROW if self._among is None else self._among)
        for end, table in zip(self._ends, self._tables, strict=True):
            table[:, :, column] = best_two(end.entities, scores, table.shape[1], self._chance[column])


def stretched(lead: Floats) -> Floats:
    """A narrow lead differs more from a tie than a wide lead from a wider one."""
    return lead / (np.abs(lead) + np.float32(0.15))
