"""EAGER's fusion: embedding similarities beside attribute similarities."""

from collections.abc import Callable
from functools import partial

import numpy as np

from kglink.core.arrays import Features
from kglink.core.execution import both, each
from kglink.core.known import Alignment
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.core.records import Drafts, Records
from kglink.core.views import Terms, Views
from kglink.features.attributes import Attributes
from kglink.features.customs import Compared, Customs
from kglink.features.fields import Field
from kglink.features.keys import Keys
from kglink.features.overlap import view_features
from kglink.features.quantities import Quantities, Relation
from kglink.resolve.assignment import Exclusive

_SPELT = ("name", "names", "name_grams", "name_words", "words", "grams")
# Names that mean the same count as names that are spelt alike, so the classifier needs no training for each text model.
# The powers bring a cosine to the scale of each score.
_BY_MEANING = {
    **dict.fromkeys(("names.dice", "names.main", "spelling.cosine"), 1),
    **dict.fromkeys(("names.levenshtein", "names.jaccard", "name_grams.cosine", "name_words.cosine"), 2),
    **dict.fromkeys(("words.cosine", "grams.cosine"), 2),
}


class Remembered:
    """Features that never change for a pair, computed only for the pairs that the last call did not have."""

    def __init__(self, compute: Callable[[Pairs], Features]) -> None:
        self._compute, self._pairs = compute, NO_PAIRS
        self._features: Features = {}

    def __call__(self, pairs: Pairs) -> Features:
        places, seen = self._pairs.locate(pairs)
        fresh = self._compute(pairs[~seen])
        places[~seen] = len(self._pairs) + np.arange(len(pairs) - seen.sum())
        for name in list(fresh):  # one at a time, so that no second copy of them all is held
            column = fresh.pop(name)
            self._features[name] = np.append(self._features[name], column)[places] if len(self._pairs) else column
        self._pairs = pairs
        return dict(self._features)


class Comparer:
    """Computes the features of pairs between two inputs."""

    _customs: Customs  # of the latest call of `features`

    def __init__(self, source: Records, target: Records, text: dict[str, Terms], alignment: Alignment) -> None:
        self._sides, self._alignment = (source, target), alignment
        attributes = self._attributes = Attributes(source, target)
        keys, self._quantities = both(lambda: Keys(source, target), lambda: Quantities(source, target, alignment))
        self._keys, self._relations = keys, list[Relation]()
        self._fixed = Remembered(
            lambda pairs: view_features(Views(text, {}, {}), pairs) | attributes.features(pairs) | keys.features(pairs)
        )
        self._fields: dict[tuple[int, int], tuple[Field, Remembered]] = {}

    def features(
        self, pairs: Pairs, views: Views, fields: list[tuple[int, int]], sure: Pairs, exclusive: Exclusive
    ) -> Features:
        """What can be said of each pair alone. `fields` are corresponding properties; `sure` are the links so far."""
        fixed, changing = both(lambda: self._fixed(pairs), lambda: view_features(views, pairs))
        features = _fused(fixed | changing)
        self._fields = {ids: self._fields.get(ids) or self._field(ids) for ids in fields if len(sure)}
        by_field = each(lambda field: field[1](pairs)["similarity"], self._fields.values())
        self._relations = self._quantities.relations(sure)
        compared = Compared(pairs, features, by_field, self._quantities.closeness(self._relations, pairs))
        self._customs = Customs(self._sides, compared, sure, exclusive, fields_must_agree=self._alignment.is_complete)
        return features | self._customs.features(compared)

    def of_drafts(self, drafts: Drafts, pairs: Pairs, views: Views) -> Features:
        """The same for pairs of a draft and a target entity, measured against what the latest `features` learned."""
        features = view_features(views, pairs) | self._attributes.with_source(drafts).features(pairs)
        features = _fused(features | self._keys.features(pairs, drafts))
        by_field = [field.similarity(pairs, drafts) for field, _ in self._fields.values()]
        by_quantity = self._quantities.closeness(self._relations, pairs, drafts)
        return features | self._customs.features(Compared(pairs, features, by_field, by_quantity), drafts)

    def _field(self, properties: tuple[int, int]) -> tuple[Field, Remembered]:
        field = Field(*self._sides, properties)
        return field, Remembered(partial(_similarity, field))


def _similarity(field: Field, pairs: Pairs) -> Features:
    return {"similarity": field.similarity(pairs)}


def _fused(features: Features) -> Features:
    """Names in different scripts may agree after transliteration, but when they do not, that says nothing."""
    if features["names.foreign"].any():
        familiar = 1 - features["names.foreign"]
        muted = (f"{view}.{part}" for view in _SPELT for part in ("known", "missed", "numbers_differ"))
        features |= {name: features[name] * familiar for name in muted if name in features}
    if "meaning.cosine" in features:
        alike = np.maximum(features["meaning.cosine"], 0)
        features |= {name: np.maximum(features.get(name, 0), alike**power) for name, power in _BY_MEANING.items()}
    return features
