"""From the features of competing pairs to the probability that each is a link."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from itertools import compress

import numpy as np
from scipy.special import expit

from kglink.core.arrays import Features, Flags, Floats, Ids, Rows
from kglink.core.execution import current, in_chunks
from kglink.core.known import Known
from kglink.core.pairs import Pairs, Scored
from kglink.features.margins import Margins
from kglink.resolve.assignment import MAX_LOGIT, End, Exclusive, among_best, exclusive_ends, leaders, pressures
from kglink.scoring.classifier import Classifier
from kglink.scoring.contest import Decoys, local_features, rival_features, seed_features

CONTENDERS = 3  # an entity's best pair, its rival, and that rival's rival for when it serves as a decoy
_ROWS_AT_ONCE = 8192
_UNOPPOSED = 0.8  # many-to-many, there is no contest to referee and no rival to stop a lookalike, so scores need more
_DOUBTFUL = 0.25  # withheld, and still offered for review
_NO_GROUND = ("kind.known", "key.known")  # these hold even where one entity says nothing of itself


class Scoring:
    """The scorer's log-odds for some competing pairs: those at the positions `among`, or all that have features."""

    def __init__(self, classifier: Classifier, ends: list[End], features: Features, among: Ids | None = None) -> None:
        size = len(features["no_rival"])
        self.ends, self.features = ends, features | {"run.sharing": np.broadcast_to(np.float32(2 - len(ends)), size)}
        self.inputs = Margins(self.features, ends, among).inputs
        size = size if among is None else len(among)
        self.logits: Floats = in_chunks(
            lambda rows: current().run(classifier.scorer.logits, self.inputs(rows)), size, _ROWS_AT_ONCE
        )


@dataclass(frozen=True, eq=False)
class Ruling:
    logits: Floats  # the scorer's, before the referee
    claims: Floats  # the same, but certain for the pairs that are settled
    pressure: list[Floats]  # on each claim, at each end
    unshared: Floats  # the referee's probabilities
    probability: Floats  # the same, once an entity's pairs share one certainty
    inputs: Callable[[Rows], Features]  # all that the scorer and the referee saw of some pairs


@dataclass(frozen=True, eq=False)
class Referee:
    """Turns scores into probabilities, given how the run's winners, decoys and known links scored."""

    classifier: Classifier
    decoys: Decoys | None
    seeds: Floats

    def rule(self, scoring: Scoring, settled: Floats) -> Ruling:
        """`settled` is 1 for a known link, -1 for a pair that cannot be one, and otherwise 0."""
        ends, logits = scoring.ends, scoring.logits
        claims = np.where(settled == 0, np.maximum(logits, -MAX_LOGIT), settled * np.float32(MAX_LOGIT))
        pressure = pressures(ends, claims)
        rivals = rival_features(ends, claims, pressure) | local_features(ends, scoring.features)

        def contest(rows: Rows) -> Features:
            features = {name: column[rows] for name, column in (scoring.features | rivals).items()}
            features |= seed_features(logits[rows], self.seeds) | {"contest.sharing": features["run.sharing"]}
            return features | (self.decoys.features(logits[rows]) if self.decoys else {})

        if ends:
            odds = in_chunks(lambda rows: self.classifier.referee.logits(contest(rows)), len(logits), _ROWS_AT_ONCE)
        else:
            odds = logits - _UNOPPOSED
        unshared = np.where(settled == 0, np.minimum(expit(odds), _ceiling(scoring.features)), settled > 0)
        total = np.ones(len(logits))  # an entity's pairs share one certainty, so a tie never comes out above a half
        for end in ends:
            total = np.maximum(total, end.total("unshared", unshared))
        probability = np.where(settled > 0, 1, unshared / total).astype(np.float32)
        return Ruling(
            logits, claims, pressure, unshared, probability, lambda rows: scoring.inputs(rows) | contest(rows)
        )


def _ceiling(features: Features) -> Floats:
    """The most that each pair may get, in two cases that are too rare for the classifier to learn.

    Where nothing of one entity can be compared, the pair could win by elimination alone. One that clashes needs review.
    """
    known = (column > 0 for name, column in features.items() if name.endswith(".known") and name not in _NO_GROUND)
    return np.select([~reduce(np.logical_or, known), features["no_rival"] > 0], [0, _DOUBTFUL], 1).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Verdict:
    scored: Scored
    features: Features
    ruling: Ruling
    referee: Referee
    contenders: Flags


def settled(pairs: Pairs, known: Known) -> Floats:
    is_rejected = pairs.within(known.rejected) | known.barriers.between(pairs)
    return np.select([pairs.within(known.links), is_rejected], [1, -1], 0).astype(np.float32)


def contenders(pairs: Pairs, logits: Floats) -> Flags:
    """The pairs that are among the best of their source or target, and any likely one: there may be many partners."""
    return among_best(pairs.source, logits, CONTENDERS) | among_best(pairs.target, logits, CONTENDERS) | (logits > 0)


def judge(
    classifier: Classifier, pairs: Pairs, features: Features, known: Known, exclusive: Exclusive, sizes: tuple[int, int]
) -> Verdict:
    """`sizes` are the inputs' numbers of entities."""
    scoring, answers = Scoring(classifier, exclusive_ends(pairs, exclusive), features), settled(pairs, known)
    logits, decoys = scoring.logits, None
    contending = contenders(pairs, logits)
    if scoring.ends:
        wins = leaders(scoring.ends, logits)
        rest = np.flatnonzero(contending & ~wins)
        second = Scoring(classifier, exclusive_ends(pairs[rest], exclusive), features, rest)
        most_links = min(compress(sizes, exclusive))
        decoys = Decoys(logits[wins], second.logits[leaders(second.ends, second.logits)], most_links)
        del second
    # People confirm about as many borderline pairs as they reject, and those say nothing of how links score.
    referee = Referee(classifier, decoys, np.sort(logits[answers > 0])[len(known.rejected) :])
    ruling = referee.rule(scoring, answers)
    return Verdict(Scored(pairs, ruling.probability), features, ruling, referee, contending)
