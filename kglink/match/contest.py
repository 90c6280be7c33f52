"""What the referee sees: how a pair's score fares against its rivals, and against scores known to be of wrong links."""

import numpy as np

from kglink.match.assignment import MAX_LOGIT, Exclusive, pressures
from kglink.model.arrays import Features, Floats
from kglink.model.pairs import Pairs, best_rival

_GRID = np.linspace(-8, 8, 33, dtype=np.float32)  # log-odds at which links and decoys are counted
_FEW = 2.0  # added to both counts, so that a handful of pairs proves nothing


def rival_features(pairs: Pairs, logits: Floats, exclusive: Exclusive) -> Features:
    logits = np.maximum(logits, -MAX_LOGIT)
    pressure = pressures(pairs, logits, exclusive)
    rivals = [
        best_rival(end, logits, -MAX_LOGIT) if counts else np.full(len(pairs), -5, np.float32)
        for end, counts in zip((pairs.source, pairs.target), exclusive, strict=True)
    ]
    features = {
        "score": logits,
        "marginal": np.maximum(logits - pressure[0] - pressure[1], -MAX_LOGIT),
        "least_pressure": np.minimum(*pressure),
        "most_pressure": np.maximum(*pressure),
        "weaker_rival": np.minimum(*rivals),
        "stronger_rival": np.maximum(*rivals),
    }
    return {f"contest.{name}": column / np.float32(4) for name, column in features.items()}


def decoy_features(logits: Floats, winners: Floats, decoys: Floats, entities: int) -> Features:
    """`winners` are the scores of the pairs that beat their rivals, `decoys` of those that win once these are gone.

    A decoy shows how an entity without a partner scores. Where winners far outnumber decoys, they are real.
    """
    won, fooled = (len(scores) - np.searchsorted(np.sort(scores), _GRID) for scores in (winners, decoys))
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
    features = {name: np.interp(logits, _GRID, _rising(curve)) / 3 for name, curve in by_score.items()}
    # A straggler far below the other winners is suspect, however many of those are real.
    ranked = np.sort(winners)
    real = ranked[len(ranked) - max(int(np.max(won - fooled)), 0) :]
    features["gap"] = np.clip(logits - np.median(np.append(real, 4)), -12, 0) / 4
    features["rank"] = np.log((np.searchsorted(ranked, logits + 1) + 1) / (len(ranked) + 1)).clip(-5) / 3
    spare = _FEW + entities / 50
    overall = {
        "excess": np.max(won - fooled) / (entities + _FEW),
        # Where most entities have partners, far fewer are left over by the winners than by the decoys.
        "fit": np.log((max(entities - len(decoys), 0) + spare) / (max(entities - len(winners), 0) + spare)) / 2,
        "deficit": -np.log(false_share) / 2,
        "size": entities / (entities + 100),
    }
    features |= {name: np.full(len(logits), value) for name, value in overall.items()}
    return {f"decoys.{name}": column.astype(np.float32) for name, column in features.items()}


def seed_features(logits: Floats, seeds: Floats) -> Features:
    """The share of known links that score no better. It only ever helps, since users' seeds are often the easy ones."""
    return {"seeds.below": (np.searchsorted(np.sort(seeds), logits) / (len(seeds) + 10)).astype(np.float32) ** 0.5}


def _rising(curve: Floats) -> Floats:
    """A higher score is never worse: hold the curve level beyond its peak, where the counts run out."""
    return np.where(np.arange(len(curve)) < curve.argmax(), curve, curve.max())


def _around(scores: Floats) -> Floats:
    nearest = np.searchsorted((_GRID[1:] + _GRID[:-1]) / 2, scores)
    return np.convolve(np.bincount(nearest, minlength=len(_GRID)), [1 / 3, 2 / 3, 1, 2 / 3, 1 / 3], "same")
