"""How many partners an entity may have."""

from dataclasses import replace

import numpy as np

from kglink.core.arrays import Features, Flags, Floats, Ids, of_rows
from kglink.core.execution import current
from kglink.core.settings import EXCLUSIVE, Cardinality
from kglink.scoring.limits import TWO_VALUES
from kglink.scoring.scorer import Scores, score

PLAIN = 0.7  # the probability, with no rival to stop it, from which a pair is plainly a link
POSSIBLE = 0.15  # enough for a pair that shares more words than namesakes do
MIN_SHARING = 8
FIVE_WORDS = 0.68  # on the scale of `names.words`. Things rarely share a longer name by chance
PLAIN_SHARE, WORDY_SHARE = 0.1, 0.04  # of the linked entities, which must have several such copies


def infer_cardinality(scores: Scores) -> Cardinality:
    """One-to-one, unless a good share of the entities have several copies on the other side."""
    whole, rows = scores.candidates, np.flatnonzero(scores.contenders)
    pairs, links = whole.pairs[rows], np.count_nonzero(scores.calibrated.probability > 0.5)
    plain, wordy = (copies[rows] for copies in _copies(whole.features, np.ones(len(whole.pairs), np.float32)))
    if all(_is_single(end, plain, wordy, links // 2) for end in (pairs.source, pairs.target)):
        return "one-to-one"  # whatever they would score

    features = {name: current().kept(of_rows({name: column}, rows))[name] for name, column in whole.features.items()}
    contenders = replace(whole, pairs=pairs, features=features, settled=whole.settled[rows])
    probability = score(scores.calibrator.classifier, contenders, EXCLUSIVE["many-to-many"]).scored.probability
    plain, wordy = _copies(features, probability)
    is_linked = (probability > 0.5) | wordy
    found = tuple(
        _is_single(end, plain, wordy, np.count_nonzero(np.bincount(end[is_linked])))
        for end in (pairs.source, pairs.target)
    )
    return next(name for name, single in EXCLUSIVE.items() if single == found)


def _is_single(end: Ids, plain: Flags, wordy: Flags, linked: int | np.intp) -> bool:
    return all(
        (np.bincount(end[copies]) > 1).sum() < max(MIN_SHARING, share * int(linked))
        for copies, share in ((plain, PLAIN_SHARE), (wordy, WORDY_SHARE))
    )


def _copies(features: Features, probability: Floats) -> tuple[Flags, Flags]:
    """A wrong cardinality would link whole series and families, so a copy must have the name and no conflict."""

    def column(name: str) -> Floats:
        return features.get(name, np.zeros_like(probability))

    has_name = (column("name.cosine") > 0) | (column("mentions.length") > 0.45) & (column("names.added_words") > 0.8)
    conflicts = (column("value_facts.conflict") > 0.3) | (column("neighbour_facts.conflict") > 0.3)
    conflicts |= (column("code.known") == 1) & (column("code.worst") < 1)
    # A bare name fits all its namesakes in an authority, and that makes them no copies of each other.
    is_bare = (column("entities.least_said") < TWO_VALUES) & (column("names.words") < FIVE_WORDS)
    may_be = has_name & ~conflicts & ~(is_bare & (column("names.equal") > 0))
    plain = may_be & (probability > PLAIN) & (column("weights.worst") <= 0.4)
    return plain, may_be & (probability > POSSIBLE) & (column("words.amount") >= 0.65)
