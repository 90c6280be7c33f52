"""EAGER's fusion: embedding similarities beside attribute similarities, and each one's margin over the rivals."""

from collections.abc import Callable
from functools import partial

import numpy as np

from kglink.match.assignment import Exclusive, exclusive_ends
from kglink.match.attributes import Attributes
from kglink.match.fields import Field
from kglink.match.habits import habit_features, unprecedented
from kglink.match.kinds import classes_clash
from kglink.match.overlap import view_features
from kglink.model.arrays import Features, Flags, Floats
from kglink.model.known import Alignment
from kglink.model.pairs import NO_PAIRS, Pairs, best_rival
from kglink.model.records import Records
from kglink.model.views import Terms, Views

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
# The scores whose usual level among links differs from one pair of inputs to the next.
_HABITUAL = (
    "code.best",
    *("name_grams.cosine", "words.cosine", "grams.cosine", "codes.cosine", "values.cosine", "context.cosine"),
    *("neighbours.cosine", "names.dice", "place.nearness", "propagated.cosine", "spelling.cosine", "kind.cosine"),
)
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
        nothing = np.empty(0, np.float32)
        self._features = {
            name: np.append(self._features.get(name, nothing), new)[places] for name, new in fresh.items()
        }
        self._pairs = pairs
        return dict(self._features)


class Comparer:
    """Computes the features of pairs between two inputs."""

    def __init__(self, source: Records, target: Records, text: dict[str, Terms], alignment: Alignment) -> None:
        self._source, self._target, self._alignment = source, target, alignment
        attributes = Attributes(source, target)
        self._fixed = Remembered(lambda pairs: view_features(Views(text, {}, {}), pairs) | attributes.features(pairs))
        self._fields: dict[tuple[int, int], Remembered] = {}

    def features(self, pairs: Pairs, views: Views, fields: list[tuple[int, int]], sure: Pairs) -> Features:
        """What can be said of each pair alone. `fields` are corresponding properties; `sure` are the links so far."""
        features = self._fixed(pairs) | view_features(views, pairs)
        features |= _without_foreign_names(features)
        if "meaning.cosine" in features:
            alike = np.maximum(features["meaning.cosine"], 0)
            features |= {name: np.maximum(features.get(name, 0), alike**power) for name, power in _BY_MEANING.items()}
        is_link = pairs.within(sure)
        by_field = [self._field(properties)(pairs)["similarity"] for properties in fields] if len(sure) else []
        clashes = self._clashes(pairs, features, by_field, is_link)
        # A shared model number in two free descriptions, or several rare neighbours, outweigh a mark in the names.
        is_outweighed = (features["code.worst"] == 1) & (features["names.dice"] < 0.9) | (
            features.get("neighbour_facts.strength", 0) > 0.75
        )
        features["names.clash"] = np.maximum(features["names.clash"] * ~is_outweighed, clashes)
        features["no_rival"] = clashes.astype(np.float32)  # for `margins`; the classifier reads only dotted names
        if len(sure):
            is_rival = ~is_link & (np.isin(pairs.source, sure.source) | np.isin(pairs.target, sure.target))
            habitual = (_or_unknown(features, name) for name in _HABITUAL if name in features)
            for group, scores in (("habits", habitual), ("fields", by_field)):
                features |= {f"{group}.{n}": column for n, column in habit_features(scores, is_link, is_rival).items()}
        entities = max(self._source.size, self._target.size)  # among few entities, a rare term may be a common one
        run = {"run.has_links": len(sure) / (len(sure) + 20), "run.size": min(np.log10(entities) / 4, 1)}
        return features | {name: np.full(len(pairs), value, np.float32) for name, value in run.items()}

    def _clashes(self, pairs: Pairs, features: Features, by_field: list[Floats], is_link: Flags) -> Flags:
        """Other signs that a likeness misleads: false friends, and differences that no link so far has had."""
        source, target = self._source, self._target
        same_kind = source.entities["is_class"][pairs.source] == target.entities["is_class"][pairs.target]
        unusual = [
            unprecedented(_or_unknown(features, "names.dice"), is_link, by=0.25),
            *(unprecedented(score, is_link, by=0.5, must_agree=self._alignment.is_complete) for score in by_field),
        ]
        # One odd value is an error in the data where much else agrees.
        is_thin = (sum(score > 0.9 for score in by_field) <= 1) & (features.get("neighbour_facts.strength", 0) < 0.5)
        is_thin &= features.get("meaning.cosine", 0) < 0.8
        signs = [
            np.logical_or.reduce(unusual) & is_thin,
            (features.get("name.cosine", 0) > 0) & (features["names.dice"] < 0.6),
            classes_clash(source, target, pairs, pairs[is_link]),
            unprecedented(same_kind.to_numpy().astype(np.float32), is_link, by=0.5),
        ]
        clashes: Flags = np.logical_or.reduce(signs)
        return clashes

    def _field(self, properties: tuple[int, int]) -> Remembered:
        if properties not in self._fields:
            self._fields[properties] = Remembered(partial(_similarity, Field(self._source, self._target, properties)))
        return self._fields[properties]


def _similarity(field: Field, pairs: Pairs) -> Features:
    return {"similarity": field.similarity(pairs)}


def _without_foreign_names(features: Features) -> Features:
    """Names in different scripts may agree after transliteration, but when they do not, that says nothing."""
    familiar = 1 - features["names.foreign"]
    muted = (f"{view}.{part}" for view in _SPELT for part in ("known", "missed", "numbers_differ"))
    return {name: features[name] * familiar for name in muted if name in features}


def _or_unknown(features: Features, name: str) -> Floats:
    known: Flags = features.get(name.split(".")[0] + ".known", features[name]) > 0
    return np.where(known, np.maximum(features[name], 0), -1)


def margins(features: Features, pairs: Pairs, exclusive: Exclusive) -> Features:
    """Each contested score less that of the best rival, for the entity where that is lower and where it is higher.

    `exclusive` says whether a source, and whether a target, has one partner at most. Only those have rivals.
    """
    ends = exclusive_ends(pairs, exclusive)
    found, clashes = {}, features["no_rival"] > 0
    for name, chance in CONTESTED.items():
        if ends and name in features:
            score = np.maximum(features[name], chance)
            as_rival = np.where(clashes, np.float32(chance), score)
            leads = [score - best_rival(end, as_rival, chance) for end in ends]
            found[f"{name}.least_lead"] = _stretched(np.minimum(leads[0], leads[-1]))
            found[f"{name}.most_lead"] = _stretched(np.maximum(leads[0], leads[-1]))
    return found


def _stretched(lead: Floats) -> Floats:
    """A narrow lead differs more from a tie than a wide lead from a wider one."""
    return lead / (np.abs(lead) + np.float32(0.15))
