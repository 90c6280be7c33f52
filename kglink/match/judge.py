"""From the features of competing pairs to the probability that each is a link."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from kglink.match.assignment import MAX_LOGIT, Exclusive, among_best, exclusive_ends, leaders
from kglink.match.classifier import Classifier
from kglink.match.contest import decoy_features, rival_features, seed_features
from kglink.match.features import margins
from kglink.model.arrays import Features, Flags, Floats
from kglink.model.known import Known
from kglink.model.pairs import Pairs, Scored

CONTENDERS = 3  # an entity's best pair, its rival, and that rival's rival for when it serves as a decoy


@dataclass(frozen=True, eq=False)
class Verdict:
    scored: Scored
    logits: Floats  # the scorer's, before the referee
    contenders: Flags  # the pairs that are among the best of their source or target
    inputs: Features  # all that the scorer and the referee saw


def judge(
    classifier: Classifier, pairs: Pairs, features: Features, known: Known, exclusive: Exclusive, entities: int
) -> Verdict:
    """`entities` is the size of the smaller input."""
    features = features | {"run.sharing": np.full(len(pairs), 2 - sum(exclusive), np.float32)}
    inputs = features | margins(features, pairs, exclusive)
    logits = classifier.scorer.logits(inputs)
    is_known, is_rejected = pairs.within(known.links), pairs.within(known.rejected) | known.barriers.between(pairs)
    claims = np.select([is_known, is_rejected], [MAX_LOGIT, -MAX_LOGIT], logits).astype(np.float32)
    contest = rival_features(pairs, claims, exclusive) | seed_features(logits, logits[is_known])

    contenders = among_best(pairs.source, logits, CONTENDERS) | among_best(pairs.target, logits, CONTENDERS)
    contenders |= logits > 0  # where entities have several partners, there may be more
    if any(exclusive):
        wins = leaders(pairs, logits, exclusive)
        rest = np.flatnonzero(contenders & ~wins)
        losers, theirs = pairs[rest], {name: column[rest] for name, column in features.items()}
        second = classifier.scorer.logits(theirs | margins(theirs, losers, exclusive))
        contest |= decoy_features(logits, logits[wins], second[leaders(losers, second, exclusive)], entities)
    contest["contest.sharing"] = features["run.sharing"]

    probability = np.select([is_known, is_rejected], [1, 0], expit(classifier.referee.logits(features | contest)))
    total = np.ones(len(pairs))  # an entity's pairs share one certainty, so a tie never comes out above a half
    for end in exclusive_ends(pairs, exclusive):
        total = np.maximum(total, np.bincount(end, probability)[end])
    probability = np.where(is_known, 1, probability / total).astype(np.float32)
    return Verdict(Scored(pairs, probability), logits, contenders, inputs | contest)
