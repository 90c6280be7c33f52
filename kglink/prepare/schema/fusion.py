"""Turn the evidence on pairs of columns into probabilities: boosted trees, then a contest among rival pairs."""

from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import expit

from kglink.core.arrays import Features, Floats, Ids
from kglink.core.pairs import best_rival
from kglink.prepare.schema.encoder import WEIGHTS
from kglink.prepare.schema.evidence import Evidence

FUSION_FILE = WEIGHTS / "fusion.npz"
_TRAINED_WIDTH = 15
_LOOK_ALIKE_PENALTY = 4.0
_NO_RIVAL = -12.0
_PAIRS_AT_ONCE = 1024


@dataclass(frozen=True, eq=False)
class Fusion:
    """The nodes of all trees, end to end. A leaf is its own two children."""

    names: np.ndarray  # of the features
    roots: Ids
    feature: Ids
    threshold: Floats
    children: Ids  # (nodes, 2): at most the threshold, and above it
    value: Floats
    depth: int
    contest: Floats  # weights of the `contest_terms`

    def scores(self, features: Features) -> Floats:
        """Log odds from each pair's own evidence."""
        table = np.column_stack([features[name] for name in self.names]).astype(np.float32)
        parts = []
        for rows in np.split(table, range(_PAIRS_AT_ONCE, len(table), _PAIRS_AT_ONCE)):
            nodes = np.tile(self.roots, (len(rows), 1))
            starts = np.arange(len(rows))[:, None] * rows.shape[1]
            for _ in range(self.depth):
                above = rows.take(starts + self.feature.take(nodes)) > self.threshold.take(nodes)
                nodes = self.children.take(2 * nodes + above)
            parts.append(self.value.take(nodes).sum(axis=1))
        return np.concatenate(parts)

    def probabilities(self, evidence: Evidence, *, are_tables: bool) -> Floats:
        scores = self.scores(evidence.features)
        if are_tables:
            # Columns that draw on the same words but differ on the same rows are two facts, such as two dates.
            # In a graph that does not follow, since one wide property may hold both.
            scores -= (
                _LOOK_ALIKE_PENALTY * evidence.features["overlap_words_high"] * evidence.features["disagreement"] ** 2
            )
        odds = contest_terms(evidence, scores) @ self.contest
        # The trees learnt on small tables. Among hundreds of properties many look alike by chance, so the prior odds
        # fall with their number, and only agreement on linked entities makes up for that.
        width = np.sqrt((evidence.source.max() + 1.0) * (evidence.target.max() + 1.0))
        agreement = np.sqrt(evidence.word_shares[0] * evidence.word_shares[1])
        odds -= max(np.log(width / _TRAINED_WIDTH), 0) * (1 - 2 * np.minimum(agreement, 0.6))
        # A property may have several partners, but a pair whose two ends both have better ones is no match.
        lead = scores - np.minimum(*_rivals(evidence, scores))
        return np.asarray(expit(np.where(lead < 0, np.minimum(odds, lead), odds)))


def contest_terms(evidence: Evidence, scores: Floats) -> Floats:
    """(pairs, 3): the score, how far each column's best other pair is ahead, and a constant."""
    behind = [np.logaddexp(0, rival - scores) for rival in _rivals(evidence, scores)]
    return np.column_stack([scores, behind[0] + behind[1], np.ones_like(scores)])


def _rivals(evidence: Evidence, scores: Floats) -> list[Floats]:
    return [best_rival(columns, scores, _NO_RIVAL) for columns in (evidence.source, evidence.target)]


@cache
def shipped_fusion() -> Fusion:
    with np.load(FUSION_FILE, allow_pickle=False) as arrays:
        return Fusion(**arrays)
