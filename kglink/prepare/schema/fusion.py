"""Turn the evidence on pairs of columns into probabilities: trees score each pair, and more trees weigh its rivals."""

from dataclasses import asdict, dataclass, fields
from functools import cache
from pathlib import Path

import numpy as np
from scipy.special import expit

from kglink.core.arrays import Features, Floats, Ids
from kglink.core.pairs import best_rival
from kglink.prepare.schema.encoder import WEIGHTS
from kglink.prepare.schema.evidence import Evidence

FUSION_FILE = WEIGHTS / "fusion.npz"
_TRAINED_WIDTH = 15
_NO_RIVAL = -12.0
_PAIRS_AT_ONCE = 256
_BELIEF_ROUNDS = 5
_ALSO_IN_CONTEST = (
    "made_up",
    "made_up_apart",
    "name_same",
    "name_is_known_low",
    "named_low",
    "kappa_best",
    "contradiction",
)


@dataclass(frozen=True, eq=False)
class Trees:
    """The nodes of boosted trees, end to end. A leaf is its own two children."""

    names: np.ndarray  # of the features
    roots: Ids
    feature: Ids
    threshold: Floats
    children: Ids  # (nodes, 2): at most the threshold, and above it
    value: Floats
    depth: int

    def scores(self, features: Features) -> Floats:
        """Log odds."""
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


@dataclass(frozen=True, eq=False)
class Fusion:
    own: Trees  # reads a pair's own evidence
    contest: Trees  # reads the `contest_features`

    def probabilities(self, evidence: Evidence) -> Floats:
        odds = self.contest.scores(contest_features(evidence, self.own.scores(evidence.features)))
        # The trees learnt on small tables. Among hundreds of properties many look alike by chance, so the prior odds
        # fall with their number, and only agreement on linked entities makes up for that.
        width = np.sqrt((evidence.source.max() + 1.0) * (evidence.target.max() + 1.0))
        agreement = np.sqrt(evidence.word_shares[0] * evidence.word_shares[1])
        return np.asarray(expit(odds - max(np.log(width / _TRAINED_WIDTH), 0) * (1 - 2 * np.minimum(agreement, 0.6))))

    def save(self, path: Path) -> None:
        arrays = {f"{stage}.{name}": array for stage, trees in asdict(self).items() for name, array in trees.items()}
        np.savez_compressed(path, allow_pickle=False, **arrays)


def contest_features(evidence: Evidence, scores: Floats) -> Features:
    """How each pair stands against the other pairs of its two columns."""
    ends = evidence.source, evidence.target
    features = {name: evidence.features[name] for name in _ALSO_IN_CONTEST}
    features |= {"score": scores, "belief": _beliefs(ends, scores)}
    signals = {name: evidence.features[name] for name in ("agreement_words_low", "overlap_name_letters_low")}
    for name, own in (signals | {"score": scores}).items():
        leads = [own - best_rival(end, own, _NO_RIVAL if own is scores else 0) for end in ends]
        features[f"lead_{name}_low"], features[f"lead_{name}_high"] = np.minimum(*leads), np.maximum(*leads)
    return features


def _beliefs(ends: tuple[Ids, Ids], scores: Floats) -> Floats:
    """Log odds if no column could have two partners. A rival that is better off elsewhere then hardly counts."""
    odds = np.exp(scores.astype(np.float64))
    taken = [np.zeros(len(odds))] * 2
    for _ in range(_BELIEF_ROUNDS):
        for side, end in enumerate(ends):
            claims = odds / (1 + taken[1 - side])
            taken[side] = np.bincount(end, claims)[end] - claims
    return np.asarray(scores - np.log1p(taken[0]) - np.log1p(taken[1]))


@cache
def shipped_fusion() -> Fusion:
    with np.load(FUSION_FILE, allow_pickle=False) as arrays:
        return Fusion(*(Trees(*(arrays[f"{a.name}.{b.name}"] for b in fields(Trees))) for a in fields(Fusion)))
