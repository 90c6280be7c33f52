"""From the features of competing pairs to the probability that each is a link."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.special import expit

from kglink.core.arrays import EVERY_ROW, Features, Flags, Floats, Ids, Rows, of_rows
from kglink.core.assignment import MAX_LOGIT, End, Exclusive, among_best, ends_of, exclusive, leaders, pressures
from kglink.core.constraints import LOOKALIKE
from kglink.core.execution import current, in_chunks
from kglink.core.pairs import Pairs, Scored
from kglink.scoring import competition
from kglink.scoring.classifier import Classifier
from kglink.scoring.competition import Decoys, Triangles
from kglink.scoring.limits import are_coincidences, ceiling, discounted, only_cited
from kglink.scoring.margins import Margins

CONTENDERS = 3  # an entity's best pair, its rival, and that rival's rival for when it serves as a decoy
_ROWS_AT_ONCE = 8192
_HOPELESS = -11.0  # log-odds below which no calibration could make a pair worth a look


@dataclass(frozen=True, eq=False)
class Candidates:
    """Pairs that compete, with all that is known of each alone."""

    pairs: Pairs
    features: Features
    settled: Floats  # 1 for a known link, -1 for a pair that cannot be one, and otherwise 0
    sizes: tuple[int, int]  # how many entities each input has
    is_within: bool = False


class Scoring:
    """The scorer's log-odds for some competing pairs: those at the positions `among`, or all that have features."""

    def __init__(
        self, classifier: Classifier, ends: list[End], features: Features, settled: Floats, among: Ids | None = None
    ) -> None:
        gives_way = only_cited(features, ends, EVERY_ROW if among is None else among)
        settled = np.where(gives_way & (settled == 0), np.float32(-1), settled)
        self.ends, self.features, self.settled = ends, features, settled
        self.inputs = Margins(features, ends, settled >= LOOKALIKE, among).inputs
        self.logits: Floats = in_chunks(
            lambda rows: classifier.scorer.logits(self.inputs(rows)), len(settled), _ROWS_AT_ONCE
        )
        self.logits[gives_way] = -MAX_LOGIT
        self.claims = np.where(settled == 0, np.maximum(self.logits, 0.5 - MAX_LOGIT), settled * np.float32(MAX_LOGIT))


@dataclass(frozen=True, eq=False)
class Calibrated:
    logits: Floats  # the scorer's
    claims: Floats  # the same, but certain for the pairs that are settled
    pressure: list[Floats]  # on each claim, at each exclusive end
    unshared: Floats  # the calibrator's probabilities
    probability: Floats  # the same, once an entity's pairs share one certainty
    inputs: Callable[[Rows], Features]  # all that the scorer and the calibrator saw of some pairs


@dataclass(frozen=True, eq=False)
class Calibrator:
    """Turns scores into probabilities, given how the run's winners, decoys and known links scored."""

    classifier: Classifier
    decoys: Decoys | None
    seeds: Floats
    overall: dict[str, float]  # features of the whole run
    triangles: Triangles | None  # within one input
    among_coincidences: bool = False

    def __call__(self, scoring: Scoring, targets: Ids) -> Calibrated:
        ends, logits, claims, settled = scoring.ends, scoring.logits, scoring.claims, scoring.settled
        pressure = pressures(ends, claims)
        contest = competition.rival_features(ends, claims, pressure)
        contest |= competition.local_features(ends, scoring.features, claims)
        overall = self.overall | {"run.sharing": 1 - len(pressure) / 2}
        contest |= {name: np.broadcast_to(np.float32(value), len(logits)) for name, value in overall.items()}
        if self.triangles:
            theirs, is_run = self.triangles.duplicates, ends[0].opposite is not None
            ours = theirs if is_run else competition.likely(ends[0].entities, targets, claims, theirs.shape[1])
            contest |= competition.cluster_features(ends, targets, claims, ours, theirs)
        contest = current().kept(contest) | scoring.features

        def inputs(rows: Rows, names: tuple[str, ...] | None = None) -> Features:
            features = of_rows({name: contest[name] for name in names or contest if name in contest}, rows)
            features |= competition.seed_features(logits[rows], self.seeds)
            features |= self.triangles.features(logits[rows]) if self.triangles else {}
            return features | (self.decoys.features(logits[rows]) if self.decoys else {})

        network, odds = self.classifier.calibrator, logits.copy()
        asked = np.flatnonzero((logits > _HOPELESS) | (contest.get("cluster.shared", 0) > 0))
        odds[asked] = in_chunks(
            lambda rows: network.logits(inputs(asked[rows], network.inputs)), len(asked), _ROWS_AT_ONCE
        )
        unshared = np.where(settled == 0, np.minimum(expit(odds), ceiling(contest)), settled > 0)
        total = np.ones(len(logits))  # an entity's pairs share one certainty, so a tie never comes out above a half
        for end in exclusive(ends):
            total = np.maximum(total, end.total("unshared", unshared))
        probability = np.where(settled > 0, 1, unshared / total).astype(np.float32)
        probability = discounted(probability) if self.among_coincidences else probability
        found = current().kept((pressure, unshared, probability))
        return Calibrated(logits, claims, *found, lambda rows: scoring.inputs(rows) | inputs(rows))


@dataclass(frozen=True, eq=False)
class Scores:
    candidates: Candidates
    calibrated: Calibrated
    calibrator: Calibrator
    contenders: Flags  # the pairs that are among the best of their source or target, and any likely one

    @property
    def scored(self) -> Scored:
        return Scored(self.candidates.pairs, self.calibrated.probability)


def score(classifier: Classifier, candidates: Candidates, single: Exclusive) -> Scores:
    pairs, features, settled, sizes = candidates.pairs, candidates.features, candidates.settled, candidates.sizes
    scoring = Scoring(classifier, ends_of(pairs, single, is_within=candidates.is_within), features, settled)
    logits, decoys, triangles = scoring.logits, None, None
    contenders = among_best(pairs.source, logits, CONTENDERS) | among_best(pairs.target, logits, CONTENDERS)
    contenders |= logits > -2
    if any(single):
        wins = leaders(scoring.ends, logits)
        rest = np.flatnonzero(contenders & ~wins)
        second = Scoring(classifier, ends_of(pairs[rest], single), features, settled[rest], rest)
        fooled = second.logits[leaders(second.ends, second.logits)]
        decoys = Decoys(logits[wins], fooled, min(compress(sizes, single)), min(sizes))
        del second
    if candidates.is_within:
        others = np.flatnonzero(pairs.source != pairs.target)
        ours, theirs = pairs.source[others], pairs.target[others]
        size = int(pairs.target.max(initial=0)) + 1
        duplicates = competition.likely(
            np.append(ours, theirs), np.append(theirs, ours), np.tile(scoring.claims[others], 2), size
        )
        triangles = Triangles(scoring.ends, pairs.target, scoring.claims, duplicates)
    best = expit(scoring.ends[sizes[1] < sizes[0]].best_two(logits, -MAX_LOGIT)[0]).sum()
    # How far the share of entities with a likely partner is from a half, in the smaller input and in the larger.
    matched, covered = (float(2 * best - size) / (size + 30) for size in sorted(sizes))
    # People confirm about as many borderline pairs as they reject, and those say nothing of how links score.
    seeds = np.sort(logits[settled > 0])[np.count_nonzero(settled < LOOKALIKE) :]
    overall = {"contest.matched": matched, "contest.covered": covered}
    calibrator = Calibrator(classifier, decoys, seeds, overall, triangles)
    calibrated = calibrator(scoring, pairs.target)
    if not (candidates.is_within or (settled > 0).any()) and are_coincidences(calibrated.probability, min(sizes)):
        calibrator = replace(calibrator, among_coincidences=True)
        calibrated = calibrator(scoring, pairs.target)
    return Scores(candidates, calibrated, calibrator, contenders | (calibrated.probability > 0.1))
