"""How many partners an entity may have."""

from dataclasses import replace

import numpy as np

from kglink.core.arrays import Features, Flags, Floats
from kglink.core.settings import EXCLUSIVE, Cardinality
from kglink.scoring.scorer import Scores, score

PLAIN = 0.7  # the probability, with no rival to stop it, from which a pair is plainly a link
MIN_SHARING = 8
MIN_SHARING_SHARE = 0.1


def infer_cardinality(scores: Scores) -> Cardinality:
    """One-to-one, unless a good share of the entities plainly have several copies on the other side."""
    whole = scores.candidates
    rows = scores.contenders
    features = {name: column[rows] for name, column in whole.features.items()}
    contenders = replace(whole, pairs=whole.pairs[rows], features=features, settled=whole.settled[rows])
    unopposed = score(scores.calibrator.classifier, contenders, EXCLUSIVE["many-to-many"]).scored
    copies = unopposed.pairs[_are_copies(features, unopposed.probability)]
    partners = (np.bincount(end) for end in (copies.source, copies.target))
    found = tuple((n > 1).sum() < max(MIN_SHARING, MIN_SHARING_SHARE * (n > 0).sum()) for n in partners)
    return next(name for name, single in EXCLUSIVE.items() if single == found)


def _are_copies(features: Features, probability: Floats) -> Flags:
    """A wrong cardinality would link whole series and families, so a copy must have the name and no conflict."""

    def column(name: str) -> Floats:
        return features.get(name, np.zeros_like(probability))

    has_name = (column("name.cosine") > 0) | (column("mentions.length") > 0.45) & (column("names.added_words") > 0.8)
    conflicts = [
        column("weights.worst") > 0.4,
        column("value_facts.conflict") > 0.3,
        column("neighbour_facts.conflict") > 0.3,
    ]
    conflicts.append((column("code.known") == 1) & (column("code.worst") < 1))
    says_more = (column("words.amount") > 0.78) & (column("words.contained") > 0.75)  # than a namesake would
    are_copies: Flags = has_name & ~np.any(conflicts, axis=0) & ((probability > PLAIN) | says_more)
    return are_copies
