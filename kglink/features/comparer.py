"""The one table of features, and how they are computed: EAGER's fusion of embeddings and attribute similarities."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from kglink.core.arrays import Features, Flags, of_rows
from kglink.core.execution import CHUNK, each, has_room, in_batches
from kglink.core.pairs import Pairs
from kglink.features import run_fitted, words
from kglink.features.comparison import Comparison, PseudoLabels, Remembered
from kglink.features.correlation import Kind, Spelling
from kglink.features.evidence import STATED, StatedFacts
from kglink.features.fields import Fields
from kglink.features.keys import Codes, Keys
from kglink.features.kinds import Classes, Entities, Selection
from kglink.features.names import Names
from kglink.features.overlap import GivenVectors
from kglink.features.quantities import Quantities
from kglink.features.relations import LinkedNeighbours, NeighbourFacts, Propagated
from kglink.features.run_fitted import RunFitted
from kglink.features.text import Context, Mentions, Text
from kglink.features.values import Dates, Places, Schemes
from kglink.index.index import Index, Inputs
from kglink.index.terms import TEXT_VIEWS

FIRST: dict[str, type[Comparison[Any]]] = {
    **dict.fromkeys(TEXT_VIEWS, Text),
    "code": Codes,
    "key": Keys,
    "mentions": Mentions,
    "schemes": Schemes,
    "dates": Dates,
    "place": Places,
    "entities": Entities,
    **dict.fromkeys(STATED, StatedFacts),
    "neighbour_facts": NeighbourFacts,
    "propagated": Propagated,
    "neighbours": LinkedNeighbours,
    "classes": Classes,
    "selection": Selection,
    "quantities": Quantities,
    **dict.fromkeys(("meaning", "gnn", "translational"), GivenVectors),
}
# These build on the first ones.
SECOND: dict[str, type[Comparison[Any]]] = {
    "names": Names,
    "context": Context,
    "fields": Fields,
    "kind": Kind,
    "spelling": Spelling,
}
DIRECTIONS = run_fitted.FEATURES | {
    f"{group}.{name}": direction
    for group, comparison in (FIRST | SECOND).items()
    for name, direction in comparison.features.items()
}

# What names in different scripts say when they do not agree after transliteration: nothing.
_MUTED = [
    f"{view}.{part}" for view in ("name", "name_grams", "name_words", "words", "grams") for part in ("known", "missed")
]
_MUTED += ["names.known", "names.numbers_differ", *(f"names.{name}" for name, way in words.FEATURES.items() if way < 0)]
# Names that mean the same count as names that are spelt alike, so the scorer needs no training for each text model.
# The powers bring a cosine to the scale of each score.
_BY_MEANING = {
    **dict.fromkeys(("names.dice", "names.main", "spelling.cosine"), 1),
    **dict.fromkeys(("names.levenshtein", "names.matched", "names.least_matched", "name_grams.cosine"), 2),
    **dict.fromkeys(("name_words.cosine", "words.cosine", "grams.cosine"), 2),
}

# These pool all of an entity's names, so a record with many synonyms would lose to a namesake that has none.
_POOLED = [f"{view}.{part}" for view in ("name", "name_grams", "name_words") for part in ("cosine", "covered")]

Placed = dict[str, Any]  # by comparison


class Comparer:
    """Computes the features of pairs between two inputs."""

    run_fitted: RunFitted

    def __init__(self, inputs: Inputs) -> None:
        self.inputs = inputs
        self.comparisons: dict[str, Any] = {}
        self.comparisons |= {name: kind(name, inputs, self.comparisons) for name, kind in (FIRST | SECOND).items()}
        self.placed: Placed = {}  # the whole source
        self._labels, self._is_large = PseudoLabels(), len(inputs.source) + len(inputs.target) > 2000
        self._step = max(side.step_size for side in inputs.records)
        self._prepare(fitted=False)
        fixed = dict(self.placed)
        self._fixed = Remembered(partial(self._transform, fixed))

    def fit(self, labels: PseudoLabels) -> None:
        self._labels = labels
        self._prepare(fitted=True)

    def fit_transform(self, pairs: Pairs, is_rival: Flags) -> Features:
        """The features of a round's pairs, from which the run-fitted ones learn first."""
        fitted = {name: placed for name, placed in self.placed.items() if self.comparisons[name].is_fitted}
        features = _fused(self._fixed(pairs) | self._transform(fitted, pairs), len(pairs))
        entities = max(side.size for side in self.inputs.records)
        self.run_fitted = RunFitted(pairs, features, self._labels, is_rival, DIRECTIONS, entities)
        return self._finished(features, len(pairs))

    def place(self, batch: Index) -> Placed:
        """For records that are not in the source, such as queries and edits."""
        placed = {name: comparison.place(batch) for name, comparison in self.comparisons.items()}
        return {name: part for name, part in placed.items() if part is not None}

    def transform(self, placed: Placed, pairs: Pairs) -> Features:
        return self._finished(_fused(self._transform(placed, pairs), len(pairs)), len(pairs))

    def _prepare(self, *, fitted: bool) -> None:
        def prepare(name: str) -> object:
            self.comparisons[name].fit(self._labels)
            return self.comparisons[name].place(self.inputs.source)

        for stage in (FIRST, SECOND):
            names = [name for name, kind in stage.items() if kind.is_fitted == fitted]
            self.placed = {
                name: placed for name, placed in self.placed.items() if name not in names
            }  # frees them first
            found = zip(names, each(prepare, names, worth_threads=self._is_large and has_room(self._step)), strict=True)
            self.placed |= {name: placed for name, placed in found if placed is not None}

    def _transform(self, placed: Placed, pairs: Pairs) -> Features:
        def transform(name: str) -> Features:
            return {
                f"{name}.{part}": column
                for part, column in self.comparisons[name].transform_all(placed[name], pairs).items()
            }

        parts = each(transform, placed, worth_threads=len(pairs) > CHUNK // 4 and has_room(self._step))
        return {name: column for part in parts for name, column in part.items()}

    def _finished(self, features: Features, pairs: int) -> Features:
        features = features | _derived(self.run_fitted.features, features, pairs)
        features["run.within"] = np.broadcast_to(np.float32(self.inputs.are_one), pairs)
        return {name: column for name, column in features.items() if "./" not in name}


def _derived(derive: Callable[[Features, int], Features], features: Features, pairs: int) -> Features:
    """More columns, each pair's from its own `features` alone."""
    return in_batches(lambda rows: derive(of_rows(features, rows), rows.stop - rows.start), pairs)


def _fused(features: Features, pairs: int) -> Features:
    any_muted = "meaning.cosine" in features or bool(features["names.foreign"].any())
    return features | _derived(lambda some, _: _corrected(some, any_muted), features, pairs)


def _corrected(given: Features, any_muted: bool) -> Features:
    """The features that one comparison gets wrong without the others."""
    features = dict(given)
    if "schemes./unrelated" in features:  # equal numbers in two schemes are an accident
        names = (name for name in features if name.startswith("identifiers."))
        features |= {name: features[name] * (1 - features["schemes./unrelated"]) for name in names}
    same_name = features["names.equal"] * features["names.main"] ** 4
    features |= {name: np.maximum(features[name], same_name) for name in _POOLED if name in features}
    for view in ("words", "grams"):  # nor is a record that says little more than the name unlike a long one
        if (contained := features.get(f"{view}.contained")) is not None:
            features[f"{view}.cosine"] = np.maximum(features[f"{view}.cosine"], 0.6 * same_name * contained**4)
    if "gnn.cosine" in features:  # the classifier expects two trained models, so a graph network alone speaks for both
        features = {f"translational.{part}": features[f"gnn.{part}"] for part in GivenVectors.features} | features
    muted = features["names.foreign"]
    if "meaning.cosine" in features:
        alike = np.maximum(features["meaning.cosine"], 0)
        features |= {name: np.maximum(features.get(name, 0), alike**power) for name, power in _BY_MEANING.items()}
        muted = np.maximum(muted, alike**4)
    if any_muted:
        features |= {name: features[name] * (1 - muted) for name in _MUTED if name in features}
    return {name: column for name, column in features.items() if column is not given.get(name)}
