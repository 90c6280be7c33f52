"""Features that measure a pair against the links so far: how usual it is, and whether its likeness misleads."""

from collections.abc import Mapping

import numpy as np

from kglink.core.arrays import Features, Flags, Floats, looked_up, of_rows, spread
from kglink.core.pairs import Pairs
from kglink.features.comparison import FOR, NEUTRAL, PseudoLabels
from kglink.features.habits import Habits, MatchWeights
from kglink.features.local import MIN_EXAMPLES, LocalModel

LOCAL = "local.score"
FEATURES = {LOCAL: FOR, "run.has_links": NEUTRAL, "run.size": NEUTRAL, "run.within": NEUTRAL}
FEATURES |= {f"weights.{name}": direction for name, direction in MatchWeights.directions.items()}
FEATURES |= {
    f"{group}.{name}": d for group in ("habits", "fields", "quantities") for name, d in Habits.directions.items()
}
# The scores whose usual level among links differs from one pair of inputs to the next.
HABITUAL = (
    *("code.best", "key.cited", "mentions.found", "names.dice", "names.least_matched", "place.nearness"),
    *("name_grams.cosine", "words.cosine", "grams.cosine", "codes.cosine", "values.cosine", "context.cosine"),
    *("neighbours.cosine", "propagated.cosine", "spelling.cosine", "kind.cosine"),
)
_MOST_LINKS, _MOST_EXAMPLES = 10_000, 7500  # more add nothing


class RunFitted:
    """Learned from a round's pairs and their features. `is_rival` marks those that lost to a typical link."""

    def __init__(
        self,
        pairs: Pairs,
        features: Features,
        labels: PseudoLabels,
        is_rival: Flags,
        directions: Mapping[str, int],
        entities: int,
    ) -> None:
        links, winners, is_link = len(labels.typical), labels.lenient, pairs.within(labels.typical)
        # Among few entities, a rare term may be a common one.
        self._run = {"run.has_links": links / (links + 30), "run.size": min(np.log10(entities) / 5, 1)}
        sure = looked_up(winners.pairs.keys, winners.probability, pairs.keys, 0.0) * (len(labels.sure) > 0)
        rows = spread(sure > 0, _MOST_LINKS)
        sample = of_rows(features, rows)
        self._weights = MatchWeights(*_field_scores(sample, len(rows)), sure[rows], entities)
        self._habitual = [name for name in HABITUAL if name in features]
        self._habits: dict[str, Habits] = {}
        self._local: LocalModel | None = None
        if links:
            rows = np.append(spread(is_link, _MOST_EXAMPLES), spread(is_rival, 2 * _MOST_EXAMPLES))
            features = of_rows(features, rows)
            groups, is_link, is_rival = self._groups(features, len(rows)), is_link[rows], is_rival[rows]
            self._habits = {name: Habits(scores, is_link, is_rival) for name, scores in groups.items() if scores}
            if min(is_link.sum(), is_rival.sum()) >= MIN_EXAMPLES:
                seen = features | self._by_habit("quantities", groups, len(rows))
                self._local = LocalModel(seen, directions, is_link, is_rival)

    def features(self, features: Features, pairs: int) -> Features:
        weights = self._weights.features(*_field_scores(features, pairs), pairs)
        found, groups = {f"weights.{name}": column for name, column in weights.items()}, self._groups(features, pairs)
        for group in self._habits:
            found |= self._by_habit(group, groups, pairs)
        if self._local:
            found[LOCAL] = self._local.score(features | found, pairs)
        return found | {name: np.broadcast_to(np.float32(value), pairs) for name, value in self._run.items()}

    def _groups(self, features: Features, pairs: int) -> dict[str, list[Floats]]:
        return {
            "habits": [_or_unknown(features, name, pairs) for name in self._habitual],
            "fields": list(_under(features, "fields./score/").values()),
            "quantities": list(_under(features, "quantities./").values()),
        }

    def _by_habit(self, group: str, groups: dict[str, list[Floats]], pairs: int) -> Features:
        found = self._habits[group].features(groups[group], pairs) if group in self._habits else {}
        return {f"{group}.{name}": column for name, column in found.items()}


def _field_scores(features: Features, pairs: int) -> tuple[Features, Features]:
    """For `MatchWeights`: the name first, the values that need no alignment, and then the fields."""

    def column(name: str) -> Floats:
        return features.get(name, np.zeros(pairs, np.float32))

    # Names that differ by a slip, a short form or their order stand between the equal and those of other words.
    name = np.where(column("names.added_words") == 0, 0.9, 0.8 * column("names.least_matched") + 0.05)
    name -= 0.3 * (column("names.replaced_words") > 0) + 0.2 * column("names.reordered")
    name = np.maximum(name, column("names.equal")) * (1 - column("names.related") / 2)
    shares_one = column("identifiers.cosine") > 0
    scores = {
        "name": np.where(column("names.known") > 0, name, -1),
        "identifier": np.where(shares_one, 1, np.where(column("schemes.known") > 0, 0, -1)),
        "date": _or_unknown(features, "dates.worst", pairs),
        "place": np.where(column("place.known") > 0, np.minimum(column("place.nearness") * 1.7, 1), -1),
    }
    return scores | _under(features, "fields./score/"), _under(features, "fields./surprise/")


def _under(features: Features, prefix: str) -> Features:
    return {name.removeprefix(prefix): column for name, column in features.items() if name.startswith(prefix)}


def _or_unknown(features: Features, name: str, pairs: int) -> Floats:
    known = name.split(".")[0] + ".known"
    if name not in features or known not in features:
        return np.full(pairs, -1, np.float32)
    return np.where(features[known] > 0, np.maximum(features[name], 0), np.float32(-1))
