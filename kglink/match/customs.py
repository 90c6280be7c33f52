"""Features that measure a pair against the links so far: how usual it is, and whether its likeness misleads."""

from collections.abc import Iterator

import numpy as np

from kglink.match.habits import Habits, lowest_usual
from kglink.match.kinds import Kinds
from kglink.model.arrays import Features, Flags, Floats
from kglink.model.pairs import Pairs
from kglink.model.records import Records

# The scores whose usual level among links differs from one pair of inputs to the next.
_HABITUAL = (
    "code.best",
    *("name_grams.cosine", "words.cosine", "grams.cosine", "codes.cosine", "values.cosine", "context.cosine"),
    *("neighbours.cosine", "names.dice", "place.nearness", "propagated.cosine", "spelling.cosine", "kind.cosine"),
)


class Customs:
    """Learned from some `pairs`, their `features` and their similarities `by_field`, given which are `sure` links."""

    def __init__(
        self,
        sides: tuple[Records, Records],
        pairs: Pairs,
        features: Features,
        by_field: list[Floats],
        sure: Pairs,
        *,
        fields_must_agree: bool,
    ) -> None:
        self._source, self._target = sides
        is_link = pairs.within(sure)
        self._kinds = Kinds(*sides, pairs[is_link])
        self._lowest_name = lowest_usual(_or_unknown(features, "names.dice")[is_link]) - 0.25
        self._lowest_fields = [lowest_usual(score[is_link], must_agree=fields_must_agree) - 0.5 for score in by_field]
        self._classes_stay_apart = lowest_usual(self._same_kind(pairs[is_link]).astype(np.float32)) > 0.5
        self._habitual = [name for name in _HABITUAL if name in features]
        self._habits: dict[str, Habits] = {}
        if len(sure):
            is_rival = ~is_link & (np.isin(pairs.source, sure.source) | np.isin(pairs.target, sure.target))
            self._habits["habits"] = Habits(self._habitual_scores(features), is_link, is_rival)
            self._habits["fields"] = Habits(by_field, is_link, is_rival)
        entities = max(self._source.size, self._target.size)  # among few entities, a rare term may be a common one
        self._run = {"run.has_links": len(sure) / (len(sure) + 20), "run.size": min(np.log10(entities) / 4, 1)}

    def features(
        self, pairs: Pairs, features: Features, by_field: list[Floats], drafts: Records | None = None
    ) -> Features:
        clashes = self._clashes(pairs, features, by_field, drafts)
        # A shared model number in two free descriptions, or several rare neighbours, outweigh a mark in the names.
        is_outweighed = (features["code.worst"] == 1) & (features["names.dice"] < 0.9) | (
            features.get("neighbour_facts.strength", 0) > 0.75
        )
        found: Features = {"names.clash": np.maximum(features["names.clash"] * ~is_outweighed, clashes)}
        found["no_rival"] = clashes.astype(np.float32)  # for `margins`; the classifier reads only dotted names
        for group, habits in self._habits.items():
            scores = self._habitual_scores(features) if group == "habits" else by_field
            found |= {f"{group}.{name}": column for name, column in habits.features(scores, len(pairs)).items()}
        return found | {name: np.broadcast_to(np.float32(value), len(pairs)) for name, value in self._run.items()}

    def _habitual_scores(self, features: Features) -> Iterator[Floats]:
        return (_or_unknown(features, name) for name in self._habitual)

    def _same_kind(self, pairs: Pairs, drafts: Records | None = None) -> Flags:
        ours, theirs = (side.entities["is_class"].to_numpy() for side in (drafts or self._source, self._target))
        same: Flags = ours[pairs.source] == theirs[pairs.target]
        return same

    def _clashes(self, pairs: Pairs, features: Features, by_field: list[Floats], drafts: Records | None) -> Flags:
        """Other signs that a likeness misleads: false friends, and differences that no link so far has had."""
        scores = [_or_unknown(features, "names.dice"), *by_field]
        lowest = [self._lowest_name, *self._lowest_fields]
        unusual = [(score >= 0) & (score < floor) for score, floor in zip(scores, lowest, strict=True)]
        # One odd value is an error in the data where much else agrees.
        is_thin = (sum(score > 0.9 for score in by_field) <= 1) & (features.get("neighbour_facts.strength", 0) < 0.5)
        is_thin &= features.get("meaning.cosine", 0) < 0.8
        signs = [
            np.logical_or.reduce(unusual) & is_thin,
            (features.get("name.cosine", 0) > 0) & (features["names.dice"] < 0.6),
            self._kinds.clash(pairs, drafts),
            ~self._same_kind(pairs, drafts) & self._classes_stay_apart,
        ]
        clashes: Flags = np.logical_or.reduce(signs)
        return clashes


def _or_unknown(features: Features, name: str) -> Floats:
    known: Flags = features.get(name.split(".")[0] + ".known", features[name]) > 0
    return np.where(known, np.maximum(features[name], 0), -1)
