"""Finds the duplicates within one input in passes. The clusters of one pass are the records of the next."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit, logit

from kglink.core.arrays import Floats
from kglink.core.pairs import Pairs, Scored
from kglink.linker.likeness import Descriptions, Likeness
from kglink.progress import SILENT, Progress
from kglink.resolve.linkage import average_linkage, implied
from kglink.resolve.partition import latest, scored_pairs, unordered
from kglink.scoring.classifier import Network

SCORER = Path(__file__).parents[1] / "scoring/weights/duplicates.npz"
MAX_PASSES = 8
USUAL_DUPLICATES = 0.8  # for each entity, in the inputs that the scorer learned from
MAX_SHIFT = 3.0  # in log-odds
THIN_AT_MOST = 0.4  # the probability for a record that says too little
WORTH_RESCORING = 0.02


@dataclass(frozen=True, eq=False)
class Duplicates:
    links: Scored  # enough pairs of entities to hold each cluster together
    scored: Scored  # every pair that was scored, with its latest probability
    passes: int


@cache
def shipped_scorer() -> Network:
    with np.load(SCORER, allow_pickle=False) as file:
        return Network.from_arrays(dict(file), "scorer")


def find_duplicates(
    descriptions: Descriptions, threshold: float, scorer: Network, progress: Progress = SILENT, most: int = MAX_PASSES
) -> Duplicates:
    """`most` limits the passes."""
    progress.step("Finding duplicates, pass 1")
    search = _Search(descriptions, threshold, scorer)
    while search.merge() and search.passes < most:
        progress.step(f"Finding duplicates, pass {search.passes + 1}")
        search.compare_merged()
    return Duplicates(latest(search.links), latest(search.scored), search.passes)


class _Search:
    """Identical entities start as one cluster, so that thousands of them cost no more than one."""

    def __init__(self, descriptions: Descriptions, threshold: float, scorer: Network) -> None:
        self._descriptions, self._threshold, self._scorer, self.passes = descriptions, threshold, scorer, 0
        cluster = self._cluster = descriptions.identical
        likeness = self._likeness = Likeness(descriptions, cluster)
        is_open = descriptions.records.linkable[likeness.representatives]
        pairs = likeness.first_pairs(is_open)
        logits = self._logits(pairs)
        self._shift = _prior_shift(logits, int(is_open.sum()))

        # Identical entities that say too little, such as two `J. Lee`, stay apart. Any third would tie between them.
        is_own = pairs.source == pairs.target
        chance = np.ones(len(is_open), np.float32)
        chance[pairs.source[is_own]] = self._probability(pairs, logits)[is_own]
        copies = np.flatnonzero(likeness.representatives[cluster] != np.arange(len(cluster)))
        same = scored_pairs(likeness.representatives[cluster[copies]], copies, chance[cluster[copies]])
        self.scored, self.links = [same], [same[same.probability >= threshold]]
        is_open &= chance >= threshold
        self._is_open = is_open[cluster]
        kept = ~is_own & is_open[pairs.source] & is_open[pairs.target]
        self._known = pairs[~is_own]
        self._asked = Scored(pairs[kept], self._probability(pairs, logits)[kept])

    def merge(self) -> bool:
        """Score the pairs that chains would join too, and merge by average linkage. Says whether any were merged."""
        self.passes += 1
        asked, members = self._asked, self._likeness.representatives
        more = implied(asked.pairs[asked.probability >= self._threshold], self._likeness.by_name)
        asked = self._asked = latest([asked, self._score(more[~more.within(asked.pairs)])])
        margin = _log_odds(asked.probability) - _log_odds(np.full(1, self._threshold, np.float32))
        self._merged = average_linkage(asked.pairs, margin, len(members))
        holds = (self._merged[asked.pairs.source] == self._merged[asked.pairs.target]) & (margin >= 0)
        for found, part in ((self.scored, asked), (self.links, asked[holds])):
            found.append(scored_pairs(members[part.pairs.source], members[part.pairs.target], part.probability))
        return bool(holds.any())

    def compare_merged(self) -> None:
        """Give the clusters that grew new candidates. Of the other pairs, only the promising ones are scored again."""
        merged = self._merged
        known, promising = (
            unordered(merged[pairs.source], merged[pairs.target])
            for pairs in (self._known, self._asked.above(WORTH_RESCORING).pairs)
        )
        self._cluster = merged[self._cluster]
        self._likeness = Likeness(self._descriptions, self._cluster)
        grew, is_open = np.bincount(merged) > 1, self._is_open[self._likeness.representatives]
        pairs = self._known = self._likeness.candidates(grew, is_open, Pairs.union(known, promising))
        is_news = grew[pairs.source] | grew[pairs.target] | pairs.within(promising)
        self._asked = self._score(pairs[is_news & is_open[pairs.source] & is_open[pairs.target]])

    def _score(self, pairs: Pairs) -> Scored:
        return Scored(pairs, self._probability(pairs, self._logits(pairs)))

    def _logits(self, pairs: Pairs) -> Floats:
        if not len(pairs):
            return np.empty(0, np.float32)
        return np.concatenate([self._scorer.logits(part) for part in self._likeness.features(pairs)])

    def _probability(self, pairs: Pairs, logits: Floats) -> Floats:
        sizes = self._likeness.sizes[np.stack([pairs.source, pairs.target])]
        smaller, larger = sizes.min(axis=0), sizes.max(axis=0)
        # Many duplicates excuse a difference between two records, but hardly one on which many members agree.
        shift = np.minimum(self._shift, self._shift / np.sqrt(smaller))
        # What was entered many times is likely to be entered again.
        probability: Floats = expit(logits + shift + np.log(larger / smaller) / 2)
        is_thin = self._likeness.is_thin[pairs.source] | self._likeness.is_thin[pairs.target]
        probability[is_thin] *= THIN_AT_MOST
        return probability.astype(np.float32)


def _prior_shift(logits: Floats, entities: int) -> float:
    """How much likelier a duplicate is here than where the scorer learned, by a few steps of EM.

    A handful of entities prove nothing, so the count starts from ten imagined ones.
    """
    shift = 0.0
    for _ in range(3):
        duplicates = (2 * expit(logits + shift).sum() + 3) / (entities + 10)
        shift = float(np.clip(np.log(duplicates / USUAL_DUPLICATES), -MAX_SHIFT, MAX_SHIFT))
    return shift


def _log_odds(probability: Floats) -> Floats:
    odds: Floats = logit(probability.clip(1e-6, 1 - 1e-6))
    return odds
