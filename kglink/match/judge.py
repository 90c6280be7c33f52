"""From the features of competing pairs to the probability that each is a link."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from kglink.match.assignment import MAX_LOGIT, End, Exclusive, among_best, exclusive_ends, leaders, pressures
from kglink.match.classifier import Classifier
from kglink.match.contest import Decoys, rival_features, seed_features
from kglink.match.margins import margins
from kglink.model.arrays import Features, Flags, Floats
from kglink.model.known import Known
from kglink.model.pairs import Pairs, Scored

CONTENDERS = 3  # an entity's best pair, its rival, and that rival's rival for when it serves as a decoy


@dataclass(frozen=True, eq=False)
class Ruling:
    logits: Floats  # the scorer's, before the referee
    claims: Floats  # the same, but certain for the pairs that are settled
    pressure: list[Floats]  # on each claim, at each end
    unshared: Floats  # the referee's probabilities
    probability: Floats  # the same, once an entity's pairs share one certainty
    inputs: Features  # all that the scorer and the referee saw


@dataclass(frozen=True, eq=False)
class Referee:
    """Turns scores into probabilities, given how the run's winners, decoys and known links scored."""

    classifier: Classifier
    decoys: Decoys | None
    seeds: Floats

    def rule(self, ends: list[End], inputs: Features, logits: Floats, settled: Floats) -> Ruling:
        """`settled` is 1 for a known link, -1 for a pair that cannot be one, and otherwise 0."""
        claims = np.where(settled == 0, np.maximum(logits, -MAX_LOGIT), settled * np.float32(MAX_LOGIT))
        pressure = pressures(ends, claims)
        inputs = inputs | rival_features(ends, claims, pressure) | seed_features(logits, self.seeds)
        inputs |= self.decoys.features(logits) if self.decoys else {}
        inputs["contest.sharing"] = inputs["run.sharing"]
        unshared = np.where(settled == 0, expit(self.classifier.referee.logits(inputs)), settled > 0)
        total = np.ones(len(logits))  # an entity's pairs share one certainty, so a tie never comes out above a half
        for end in ends:
            total = np.maximum(total, end.total("unshared", unshared))
        probability = np.where(settled > 0, 1, unshared / total).astype(np.float32)
        return Ruling(logits, claims, pressure, unshared, probability, inputs)


@dataclass(frozen=True, eq=False)
class Verdict:
    scored: Scored
    ruling: Ruling
    referee: Referee
    contenders: Flags  # the pairs that are among the best of their source or target


def score(classifier: Classifier, ends: list[End], features: Features) -> tuple[Features, Floats]:
    """The scorer's inputs, and its log-odds."""
    inputs = features | margins(features, ends)
    inputs["run.sharing"] = np.broadcast_to(np.float32(2 - len(ends)), len(features["no_rival"]))
    return inputs, classifier.scorer.logits(inputs)


def settled(pairs: Pairs, known: Known) -> Floats:
    is_rejected = pairs.within(known.rejected) | known.barriers.between(pairs)
    return np.select([pairs.within(known.links), is_rejected], [1, -1], 0).astype(np.float32)


def judge(
    classifier: Classifier, pairs: Pairs, features: Features, known: Known, exclusive: Exclusive, entities: int
) -> Verdict:
    """`entities` is the size of the smaller input."""
    ends, answers = exclusive_ends(pairs, exclusive), settled(pairs, known)
    inputs, logits = score(classifier, ends, features)
    contenders = among_best(pairs.source, logits, CONTENDERS) | among_best(pairs.target, logits, CONTENDERS)
    contenders |= logits > 0  # where entities have several partners, there may be more
    decoys = None
    if ends:
        wins = leaders(ends, logits)
        rest = np.flatnonzero(contenders & ~wins)
        losers = exclusive_ends(pairs[rest], exclusive)
        _, second = score(classifier, losers, {name: column[rest] for name, column in features.items()})
        decoys = Decoys(logits[wins], second[leaders(losers, second)], entities)
    referee = Referee(classifier, decoys, np.sort(logits[answers > 0]))
    ruling = referee.rule(ends, inputs, logits, answers)
    return Verdict(Scored(pairs, ruling.probability), ruling, referee, contenders)
