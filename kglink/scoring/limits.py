"""The hand-set limits on a pair's probability, for cases that are too rare for the classifier to learn."""

from collections.abc import Callable
from functools import reduce

import numpy as np

from kglink.core.arrays import Features, Flags, Floats, Rows
from kglink.core.assignment import End
from kglink.features.comparison import ANCHOR, SETTLED
from kglink.scoring.classifier import INPUTS

_NO_GROUND = ("kind.known", "key.known", "code.known", "mentions.known")  # these hold if one entity says nothing
_LARGE, _SPRINKLING, _BEYOND_CHANCE = 1000, 0.1, 0.97
_MANY_LINKS = 0.95  # on the scale of `run.has_links`: about 600
_A_HANDFUL = 0.2  # on the scale of `run.size`: ten entities
TWO_VALUES = 0.3  # on the scale of `entities.most_said`


def _nothing_to_compare(features: Features) -> Flags:
    known = (column > 0 for name, column in features.items() if name.endswith(".known") and name not in _NO_GROUND)
    return ~reduce(np.logical_or, known)


def _contradicted(features: Features) -> Flags:
    """Where nearly all entities have partners, the calibrator would lift a leftover pair over its own conflict.

    In a large run the decoys show whether it is right to.
    """
    is_small = features["run.has_links"] < _MANY_LINKS
    is_doubtful = features["contest.score"] < np.where(features["run.sharing"] > 0, 0, np.where(is_small, 0.4, -1))
    is_just_the_name = (features["weights.name"] == 0) & (features["entities.least_said"] < TWO_VALUES)
    disagrees = (features["weights.worst"] > 0.35) & ~is_just_the_name
    disagrees |= features["classes.clash"] + features["names.requalified"] > 0
    is_vouched = (features["identifiers.cosine"] > 0.99) | (features["names.equal"] * features["dates.worst"] > 0.99)
    is_contradicted: Flags = is_doubtful & disagrees & ~is_vouched & (features["weights.clean"] > 0.5)
    return is_contradicted


def _too_few_to_tell(features: Features) -> Flags:
    """A short list's rows are expected to have partners in an authority, but not among a handful of entities."""
    disagrees = (features["weights.worst"] > 0.35) & (features["identifiers.cosine"] < 0.99)
    is_unfounded: Flags = disagrees & (features["run.size"] < _A_HANDFUL) & (features["contest.score"] < 0)
    return is_unfounded


def _nearly_tied(features: Features) -> Flags:
    return (features["contest.marginal"] < 0.125) & (features["contest.most_pressure"] > 0.25)


def _twice_contradicted(features: Features) -> Flags:
    """Or else a vague record, which agrees with both, would join the two."""
    return (features["run.within"] > 0) & (features["contest.score"] < -0.4) & (features["weights.second"] > 0.7)


def _only_chained(features: Features) -> Flags:
    return (features["run.within"] > 0) & (features["contest.score"] < -1.5)


def _too_little(features: Features) -> Flags:
    is_slight = (features["names.known"] == 0) & (features["words.amount"] < 0.6) | (features["names.shortness"] > 0.55)
    is_alone: Flags = (features["run.within"] > 0) & (features["entities.most_said"] < TWO_VALUES) & is_slight
    return is_alone


def _homophones(features: Features) -> Flags:
    return (features["names.homophones"] > 0) & (features["entities.least_said"] < TWO_VALUES)


# What each case is, how it is recognised, and the most that such a pair may get.
LIMITS: dict[str, tuple[Callable[[Features], Flags], float]] = {
    "nothing to compare, so the pair could only win by elimination": (_nothing_to_compare, 0.0),
    "a doubtful pair that disagrees where the run's links agree": (_contradicted, 0.45),
    "a doubtful pair that disagrees, in inputs too small to show what that means": (_too_few_to_tell, 0.45),
    "a pair that hardly leads a strong rival, so that a link would be a guess": (_nearly_tied, 0.45),
    "would-be duplicates that disagree firmly in two ways": (_twice_contradicted, 0.02),
    "would-be duplicates that only their cluster speaks for": (_only_chained, 0.45),
    "would-be duplicates with one short value and nothing else": (_too_little, 0.45),
    "names in other characters that sound alike, and nothing else": (_homophones, 0.45),
}


def only_cited(features: Features, ends: list[End], among: Rows) -> Flags:
    """A record and an entity that the other input merely cites, where it also describes one of the same name."""
    stub, named, related = (
        features[name][among] for name in ("entities.stub", "names.equal", "entities.least_related")
    )
    has_rival = (end.best_rival("described", named * (1 - stub), 0) > 0 for end in ends)
    gives_way: Flags = (stub > 0) & (related == 0) & reduce(np.logical_or, has_rival)
    return gives_way


def are_coincidences(probability: Floats, entities: int) -> bool:
    """Whether two large inputs have only a sprinkling of likely pairs, and most of those are not firm.

    Chance makes that many, and in later rounds they would confirm each other.
    """
    likely, firm = (np.count_nonzero(probability > least) for least in (0.5, SETTLED))
    return bool(entities >= _LARGE and likely < _SPRINKLING * entities and firm < likely / 2)


def discounted(probability: Floats) -> Floats:
    """Among coincidences, a pair that is not next to certain is neither linked nor learnt from."""
    return np.where(probability > _BEYOND_CHANCE, probability, probability * np.float32(ANCHOR))


def ceiling(features: Features) -> Floats:
    features = dict.fromkeys(INPUTS, np.zeros_like(features["contest.score"])) | features
    return reduce(np.minimum, (np.where(applies(features), np.float32(most), 1) for applies, most in LIMITS.values()))
