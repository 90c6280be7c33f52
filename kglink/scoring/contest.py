"""What the referee sees: how a pair's score fares against its rivals, and against scores known to be of wrong links."""

import numpy as np

from kglink.core.arrays import Features, Floats
from kglink.features.margins import CONTESTED, LOCAL, as_rival
from kglink.resolve.assignment import MAX_LOGIT, End

_GRID = np.linspace(-8, 8, 33, dtype=np.float32)  # log-odds at which links and decoys are counted
_FEW = 2.0  # added to both counts, so that a handful of pairs proves nothing


def rival_features(ends: list[End], logits: Floats, pressure: list[Floats]) -> Features:
    """`logits` are the pairs' claims, and `pressure` is what the other claims put on them at each end."""
    unopposed = 2 - len(ends)
    pressure = pressure + [np.zeros_like(logits)] * unopposed
    rivals = [end.best_rival("logit", logits, -MAX_LOGIT) for end in ends] + [np.full_like(logits, -5)] * unopposed
    features = {
        "score": logits,
        "marginal": np.maximum(logits - pressure[0] - pressure[1], -MAX_LOGIT),
        "least_pressure": np.minimum(*pressure),
        "most_pressure": np.maximum(*pressure),
        "weaker_rival": np.minimum(*rivals),
        "stronger_rival": np.maximum(*rivals),
    }
    return {f"contest.{name}": column / np.float32(4) for name, column in features.items()}


def local_features(ends: list[End], features: Features) -> Features:
    """The local model's second opinion, and its lead over the rivals."""
    if LOCAL not in features:
        return {}
    score, as_met = features[LOCAL], as_rival(features, LOCAL)
    rival = np.full_like(score, CONTESTED[LOCAL])
    for end in ends:
        rival = np.maximum(rival, end.best_rival(LOCAL, as_met, CONTESTED[LOCAL]))
    return {"contest.local": score, "contest.local_lead": score - rival}


class Decoys:
    """`winners` are the scores of the pairs that beat their rivals, `decoys` of those that win once these are gone.

    A decoy shows how an entity without a partner scores. Where winners far outnumber decoys, they are real.
    So many `entities` could have a partner.
    """

    def __init__(self, winners: Floats, decoys: Floats, entities: int) -> None:
        self._ranked = np.sort(winners)
        won, fooled = (len(scores) - np.searchsorted(scores, _GRID) for scores in (self._ranked, np.sort(decoys)))
        near_winners, near_decoys = _around(winners), _around(decoys)
        # Few real links score as low as a typical decoy, so the winners down there tell how many are false in all.
        typical = np.median(decoys) if len(decoys) else _GRID[0]
        false_share = min(((winners <= typical).sum() + _FEW) / (len(decoys) / 2 + _FEW), 1.5)
        false_near = false_share * near_decoys + _FEW / 2
        by_score = {
            "above": np.log((won + _FEW) / (fooled + _FEW)),
            "near": np.log((near_winners + _FEW) / (near_decoys + _FEW)),
            "odds": np.log((np.maximum(near_winners - false_near, 0) + 0.1 * near_winners + _FEW / 2) / false_near),
        }
        self._by_score = {name: _rising(curve) / 3 for name, curve in by_score.items()}
        real = self._ranked[len(winners) - max(int(np.max(won - fooled)), 0) :]
        self._typical_link = np.median(np.append(real, 4))
        spare = _FEW + entities / 50
        self._overall = {
            "excess": np.max(won - fooled) / (entities + _FEW),
            # Where most entities have partners, far fewer are left over by the winners than by the decoys.
            "fit": np.log((max(entities - len(decoys), 0) + spare) / (max(entities - len(winners), 0) + spare)) / 2,
            "deficit": -np.log(false_share) / 2,
            "size": entities / (entities + 100),
        }

    def features(self, logits: Floats) -> Features:
        features = {name: np.interp(logits, _GRID, curve) for name, curve in self._by_score.items()}
        # A straggler far below the other winners is suspect, however many of those are real.
        features["gap"] = np.clip(logits - self._typical_link, -12, 0) / 4
        features["rank"] = (
            np.log((np.searchsorted(self._ranked, logits + 1) + 1) / (len(self._ranked) + 1)).clip(-5) / 3
        )
        features = {name: column.astype(np.float32) for name, column in features.items()}
        features |= {name: np.broadcast_to(np.float32(value), len(logits)) for name, value in self._overall.items()}
        return {f"decoys.{name}": column for name, column in features.items()}


def seed_features(logits: Floats, seeds: Floats) -> Features:
    """The share of the known links' sorted scores that are no better. It only ever helps: seeds are often easy."""
    below = np.sqrt(np.searchsorted(seeds, logits) * len(seeds)) / (len(seeds) + 10)  # a handful says little
    return {"seeds.below": below.astype(np.float32)}


def _rising(curve: Floats) -> Floats:
    """A higher score is never worse: hold the curve level beyond its peak, where the counts run out."""
    return np.where(np.arange(len(curve)) < curve.argmax(), curve, curve.max())


def _around(scores: Floats) -> Floats:
    nearest = np.searchsorted((_GRID[1:] + _GRID[:-1]) / 2, scores)
    return np.convolve(np.bincount(nearest, minlength=len(_GRID)), [1 / 3, 2 / 3, 1, 2 / 3, 1 / 3], "same")
