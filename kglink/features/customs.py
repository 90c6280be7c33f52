"""Features that measure a pair against the links so far: how usual it is, and whether its likeness misleads."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from kglink.core.arrays import Features, Flags, Floats
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.features.habits import Habits, lowest_usual
from kglink.features.kinds import Kinds
from kglink.features.local import MIN_EXAMPLES, LocalModel
from kglink.features.margins import LOCAL
from kglink.resolve.assignment import Exclusive

# The scores whose usual level among links differs from one pair of inputs to the next.
_HABITUAL = (
    *("code.best", "key.cited"),
    *("name_grams.cosine", "words.cosine", "grams.cosine", "codes.cosine", "values.cosine", "context.cosine"),
    *("neighbours.cosine", "names.dice", "place.nearness", "propagated.cosine", "spelling.cosine", "kind.cosine"),
)


@dataclass(frozen=True, eq=False)
class Compared:
    """Some pairs, what can be said of each alone, and the scores whose meaning only these two inputs know."""

    pairs: Pairs
    features: Features
    by_field: list[Floats]
    by_quantity: list[Floats]


class Customs:
    """Learned from some pairs, given which are `sure` links."""

    def __init__(
        self,
        sides: tuple[Records, Records],
        compared: Compared,
        sure: Pairs,
        exclusive: Exclusive,
        *,
        fields_must_agree: bool,
    ) -> None:
        self._source, self._target = sides
        pairs, features = compared.pairs, compared.features
        is_link = pairs.within(sure)
        self._kinds = Kinds(*sides, pairs[is_link])
        self._lowest_name = lowest_usual(_or_unknown(features, "names.dice")[is_link]) - 0.25
        self._lowest_fields = [
            lowest_usual(score[is_link], must_agree=fields_must_agree) - 0.5 for score in compared.by_field
        ]
        self._classes_stay_apart = lowest_usual(self._same_kind(pairs[is_link]).astype(np.float32)) > 0.5
        entities = max(self._source.size, self._target.size)  # among few entities, a rare term may be a common one
        self._run = {"run.has_links": len(sure) / (len(sure) + 20), "run.size": min(np.log10(entities) / 4, 1)}
        self._habitual = [name for name in _HABITUAL if name in features]
        self._habits: dict[str, Habits] = {}
        self._local: LocalModel | None = None
        if len(sure):
            is_rival = ~is_link & _shares_an_end(pairs, sure, exclusive)
            self._habits = {name: Habits(scores, is_link, is_rival) for name, scores in self._groups(compared).items()}
            if min(is_link.sum(), is_rival.sum()) >= MIN_EXAMPLES:
                self._local = LocalModel(features | self._by_habit(compared, "quantities"), is_link, is_rival)

    def features(self, compared: Compared, drafts: Records | None = None) -> Features:
        features, size = compared.features, len(compared.pairs)
        clashes = self._clashes(compared, drafts)
        # A shared model number in two free descriptions, or several rare neighbours, outweigh a mark in the names.
        is_outweighed = (features["code.worst"] == 1) & (features["names.dice"] < 0.9) | (
            features.get("neighbour_facts.strength", 0) > 0.75
        )
        found: Features = {"names.clash": np.maximum(features["names.clash"] * ~is_outweighed, clashes)}
        found["no_rival"] = clashes.astype(np.float32)  # for `margins` and `judge`; models read only dotted names
        for group in self._habits:
            found |= self._by_habit(compared, group)
        if self._local:
            score = self._local.score(found | features, size)  # with the clash of the names alone, as it was fitted
            found[LOCAL] = score - np.maximum(score, 0) * found["names.clash"]  # clashes are too rare for it to learn
        return found | {name: np.broadcast_to(np.float32(value), size) for name, value in self._run.items()}

    def _groups(self, compared: Compared) -> dict[str, Iterable[Floats]]:
        groups = {
            "habits": (_or_unknown(compared.features, name) for name in self._habitual),
            "fields": compared.by_field,
        }
        return groups | ({"quantities": compared.by_quantity} if compared.by_quantity else {})

    def _by_habit(self, compared: Compared, group: str) -> Features:
        if group not in self._habits:
            return {}
        found = self._habits[group].features(self._groups(compared)[group], len(compared.pairs))
        return {f"{group}.{name}": column for name, column in found.items()}

    def _same_kind(self, pairs: Pairs, drafts: Records | None = None) -> Flags:
        ours, theirs = (side.entities["is_class"].to_numpy() for side in (drafts or self._source, self._target))
        same: Flags = ours[pairs.source] == theirs[pairs.target]
        return same

    def _clashes(self, compared: Compared, drafts: Records | None) -> Flags:
        """Other signs that a likeness misleads: false friends, and differences that no link so far has had."""
        pairs, features, by_field = compared.pairs, compared.features, compared.by_field
        scores = [_or_unknown(features, "names.dice"), *by_field]
        lowest = [self._lowest_name, *self._lowest_fields]
        unusual = [(score >= 0) & (score < floor) for score, floor in zip(scores, lowest, strict=True)]
        # One odd value is an error in the data where much else agrees.
        is_thin = (sum(score > 0.9 for score in by_field) <= 1) & (features.get("neighbour_facts.strength", 0) < 0.5)
        is_thin &= features.get("meaning.cosine", 0) < 0.8
        signs = [
            np.logical_or.reduce(unusual) & is_thin,
            (features.get("name.cosine", 0) > 0) & (features["names.dice"] < 0.6),
            (features["names.main"] == 1) & (features["names.clash"] == 1) & is_thin,  # such as homophones
            self._kinds.clash(pairs, drafts),
            ~self._same_kind(pairs, drafts) & self._classes_stay_apart,
        ]
        clashes: Flags = np.logical_or.reduce(signs)
        return clashes


def _shares_an_end(pairs: Pairs, links: Pairs, exclusive: Exclusive) -> Flags:
    """Only an end with one partner at most counts, unless neither is such."""
    shared = np.isin(pairs.source, links.source), np.isin(pairs.target, links.target)
    return shared[0] | shared[1] if exclusive[0] == exclusive[1] else shared[exclusive[1]]


def _or_unknown(features: Features, name: str) -> Floats:
    known: Flags = features.get(name.split(".")[0] + ".known", features[name]) > 0
    return np.where(known, np.maximum(features[name], 0), -1)
