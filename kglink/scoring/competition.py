"""What the calibrator sees: how a score fares against its rivals, its cluster, and the scores of wrong links."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.special import expit

from kglink.core.arrays import Features, Floats, Ids, Sparse
from kglink.core.assignment import MAX_LOGIT, End, exclusive
from kglink.core.pairs import Pairs
from kglink.features.comparison import AGAINST, FOR, NEUTRAL, squash
from kglink.features.intersect import shared_sums
from kglink.features.run_fitted import LOCAL

_DIRECTIONS = {
    "contest": dict.fromkeys(("score", "marginal", "local", "local_lead", "matched", "covered"), FOR)
    | dict.fromkeys(("least_pressure", "most_pressure", "weaker_rival", "stronger_rival"), AGAINST)
    | dict.fromkeys(("least_behind", "most_behind"), AGAINST)
    | dict.fromkeys(("least_partners", "most_partners"), NEUTRAL),
    "decoys": dict.fromkeys(("above", "near", "odds", "gap", "rank", "excess", "fit", "deficit"), FOR)
    | {"credit": NEUTRAL},
    "cluster": dict.fromkeys(("shared", "least_share", "most_share", "odds", "share_closed"), FOR),
    "seeds": {"below": FOR},
}
FEATURES = {f"{group}.{name}": way for group, names in _DIRECTIONS.items() for name, way in names.items()}
_GRID = np.linspace(-8, 8, 33, dtype=np.float32)  # log-odds at which links and decoys are counted
_FEW = 2.0  # added to both counts, so that a handful of pairs proves nothing
_LIKELY = 0.05  # a pair below this ties no cluster together


def rival_features(ends: list[End], logits: Floats, pressure: list[Floats]) -> Features:
    """`logits` are the pairs' claims, and `pressure` is what the other claims put on them at each exclusive end."""
    shared = [end for end in ends if not end.is_exclusive]
    pressure = pressure + [np.zeros_like(logits)] * len(shared)
    rivals = [end.best_rival("logit", logits, -MAX_LOGIT) for end in exclusive(ends)]
    rivals += [np.full_like(logits, -5)] * len(shared)
    features = {
        "score": logits,
        "marginal": np.maximum(logits - pressure[0] - pressure[1], -MAX_LOGIT),
        "least_pressure": np.minimum(*pressure),
        "most_pressure": np.maximum(*pressure),
        "weaker_rival": np.minimum(*rivals),
        "stronger_rival": np.maximum(*rivals),
    }
    features = {name: column / np.float32(4) for name, column in features.items()}
    if shared:
        chance = expit(logits)
        behind = [np.tanh((end.best_rival("logit", logits, -6) - logits) / 5) for end in shared]
        partners = [squash(np.maximum(end.total("chance", chance) - chance, 0)) for end in shared]
        for which, pick in (("least", np.min), ("most", np.max)):
            features |= {f"{which}_behind": pick(behind, axis=0), f"{which}_partners": pick(partners, axis=0)}
    return {f"contest.{name}": column for name, column in features.items()}


def local_features(ends: list[End], features: Features, claims: Floats) -> Features:
    """The local model's second opinion, and its lead over the rivals."""
    if LOCAL not in features:
        return {}
    score, as_met = features[LOCAL], np.where(claims > -MAX_LOGIT, features[LOCAL], -1)
    rival = np.max([np.full_like(score, -0.5), *(end.best_rival(LOCAL, as_met, -0.5) for end in exclusive(ends))], 0)
    return {"contest.local": score, "contest.local_lead": score - rival}


def likely(entities: Ids, partners: Ids, logits: Floats, size: int) -> Sparse:
    """Each entity's chance with each of `size` possible partners."""
    chance, rows = expit(logits), np.flatnonzero(expit(logits) > _LIKELY)
    return csr_matrix((chance[rows], (entities[rows], partners[rows])), (max(size, entities.max(initial=0) + 1), size))


def cluster_features(ends: list[End], targets: Ids, logits: Floats, ours: Sparse, theirs: Sparse) -> Features:
    """Within one input, two duplicates have the same other duplicates. The matrices are from `likely`."""
    shared, fewer, more = _others(ends, targets, logits, ours, theirs)
    found = {"shared": squash(shared), "least_share": shared / (more + 0.5), "most_share": shared / (fewer + 0.5)}
    return {f"cluster.{name}": np.minimum(column, 1).astype(np.float32) for name, column in found.items()}


def _others(ends: list[End], targets: Ids, logits: Floats, ours: Sparse, theirs: Sparse) -> list[Floats]:
    """How many other duplicates a pair's entities share, and how many the one with fewer and with more has."""
    pairs, chance = Pairs(ends[0].entities, targets), expit(logits)
    (shared,) = shared_sums(ours, theirs, pairs, np.ones((ours.shape[1], 1), np.float32))
    return [shared, *np.sort([np.maximum(end.total("chance", chance) - chance, 0) for end in ends], axis=0)]


class Decoys:
    """`winners` are the scores of the pairs that beat their rivals, `decoys` of those that win once these are gone.

    A decoy shows how an entity without a partner scores. Where winners far outnumber decoys, they are real.
    So many `entities` could have a partner. A short list shows next to nothing of this, so there it hardly counts.
    """

    def __init__(self, winners: Floats, decoys: Floats, entities: int, asking: int) -> None:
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
        }
        self._credit = np.float32(asking**2 / (asking**2 + 30**2))

    def features(self, logits: Floats) -> Features:
        features = {name: np.interp(logits, _GRID, curve) for name, curve in self._by_score.items()}
        # A straggler far below the other winners is suspect, however many of those are real.
        features["gap"] = np.clip(logits - self._typical_link, -12, 0) / 4
        features["rank"] = (
            np.log((np.searchsorted(self._ranked, logits + 1) + 1) / (len(self._ranked) + 1)).clip(-5) / 3
        )
        features |= {name: np.full(len(logits), value) for name, value in (self._overall | {"credit": 1}).items()}
        return {f"decoys.{name}": column.astype(np.float32) * self._credit for name, column in features.items()}


class Triangles:
    """What a score is worth within one input, as shown by the pairs whose entities both have other duplicates.

    Such a pair is nearly always right if they have one in common, and wrong if they have none.
    """

    def __init__(self, ends: list[End], targets: Ids, logits: Floats, duplicates: Sparse) -> None:
        self.duplicates = duplicates
        shared, fewer, _ = _others(ends, targets, logits, duplicates, duplicates)
        is_tested = fewer > 0.5
        closed = np.minimum(2 * shared / (fewer + 0.5), 1)[is_tested]
        inside, between = (_around(logits[is_tested], weights) for weights in (closed, 1 - closed))
        self._odds = _rising(np.log((inside + _FEW) / (between + _FEW))) / 3
        doubtful = (_GRID > -4) & (_GRID < 0)
        self._share = np.float32(inside[doubtful].sum() / (inside + between + _FEW)[doubtful].sum())

    def features(self, logits: Floats) -> Features:
        odds = np.interp(logits, _GRID, self._odds).astype(np.float32)
        return {"cluster.odds": odds, "cluster.share_closed": np.broadcast_to(self._share, len(logits))}


def seed_features(logits: Floats, seeds: Floats) -> Features:
    """The share of the known links' sorted scores that are no better. It only ever helps: seeds are often easy."""
    below = np.sqrt(np.searchsorted(seeds, logits) * len(seeds)) / (len(seeds) + 10)  # a handful says little
    return {"seeds.below": below.astype(np.float32)}


def _rising(curve: Floats) -> Floats:
    """A higher score is never worse: hold the curve level beyond its peak, where the counts run out."""
    return np.where(np.arange(len(curve)) < curve.argmax(), curve, curve.max())


def _around(scores: Floats, weights: Floats | None = None) -> Floats:
    nearest = np.searchsorted((_GRID[1:] + _GRID[:-1]) / 2, scores)
    return np.convolve(np.bincount(nearest, weights, len(_GRID)), [1 / 3, 2 / 3, 1, 2 / 3, 1 / 3], "same")
