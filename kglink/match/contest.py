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
    won, fooled = ((scores[:, None] >= _GRID).sum(axis=0) for scores in (winners, decoys))
    above = np.log((won + _FEW) / (fooled + _FEW))
    near = np.log((_around(winners) + _FEW) / (_around(decoys) + _FEW))
    excess = np.max(won - fooled) / (entities + _FEW)
    features = {
        "above": np.interp(logits, _GRID, np.maximum.accumulate(above)) / 3,
        "near": np.interp(logits, _GRID, np.maximum.accumulate(near)) / 3,
        "excess": np.full(len(logits), excess),
        "strong_excess": np.full(len(logits), np.max((won - 3 * fooled)[_GRID >= 0]).clip(0) / (entities + _FEW)),
        "size": np.full(len(logits), entities / (entities + 100)),
    }
    return {f"decoys.{name}": column.astype(np.float32) for name, column in features.items()}


def _around(scores: Floats) -> Floats:
    distance = np.abs(np.clip(scores, _GRID[0], _GRID[-1])[:, None] - _GRID)
    counts: Floats = np.maximum(1 - distance / 1.5, 0).sum(axis=0)
    return counts
