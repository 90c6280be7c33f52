"""By how much each score of a pair leads that of its best rival."""

from collections.abc import Iterator

import numpy as np

from kglink.match.assignment import End
from kglink.model.arrays import Features, Floats

# The scores for which it matters how a pair compares with the other pairs of its two entities. Each has the score
# that some unrelated entity would reach by chance, which stands in where the candidates hold no better rival.
CONTESTED = {
    **dict.fromkeys(("name.cosine", "codes.cosine", "values.cosine", "neighbours.cosine"), 0.0),
    **dict.fromkeys(("value_facts.surprise", "word_facts.surprise"), 0.0),
    **dict.fromkeys(("neighbour_facts.surprise", "neighbour_facts.strength"), 0.0),
    **dict.fromkeys(("name_words.cosine", "words.cosine", "grams.cosine", "context.cosine"), 0.1),
    **dict.fromkeys(("name_grams.cosine", "place.nearness", "code.best"), 0.2),
    **dict.fromkeys(("propagated.cosine", "spelling.cosine", "gnn.cosine", "translational.cosine"), 0.2),
    **dict.fromkeys(("names.dice", "names.main", "fields.balance", "habits.balance"), 0.5),
}


def as_rivals(features: Features) -> Iterator[tuple[str, Floats]]:
    """Each contested score as the other pairs of the same entity meet it. A pair that clashes is no rival."""
    clashes = features["no_rival"] > 0
    for name, chance in CONTESTED.items():
        if name in features:
            yield name, np.where(clashes, np.float32(chance), np.maximum(features[name], chance))


def margins(features: Features, ends: list[End]) -> Features:
    """Each contested score less that of the best rival, for the entity where that is lower and where it is higher."""
    found = {}
    for name, as_rival in as_rivals(features) if ends else ():
        score = np.maximum(features[name], CONTESTED[name])
        leads = [score - end.best_rival(name, as_rival, CONTESTED[name]) for end in ends]
        found[f"{name}.least_lead"] = _stretched(np.minimum(leads[0], leads[-1]))
        found[f"{name}.most_lead"] = _stretched(np.maximum(leads[0], leads[-1]))
    return found


def _stretched(lead: Floats) -> Floats:
    """A narrow lead differs more from a tie than a wide lead from a wider one."""
    return lead / (np.abs(lead) + np.float32(0.15))
