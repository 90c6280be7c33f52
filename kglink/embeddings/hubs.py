"""Marks down the entities that are near to many others, so that each has a fair claim to a partner."""

import numpy as np

from kglink.core.arrays import Flags, Floats
from kglink.core.views import Embeddings
from kglink.features.overlap import cosines
from kglink.index.search import Sides, propose

NEAREST = 12
SHARPNESS = 30.0
PASSES = 15
LEVER = 0.4  # any value gives the same products. This one keeps the vectors fit for an approximate search


def balanced(view: Embeddings, among: Sides, alone: float) -> Embeddings:
    """Vectors for the entities `among`, and zeros for the others.

    Sinkhorn's scaling gives each entity a handicap. Two more dimensions add both handicaps to a pair's cosine.
    `alone` is the cosine at which an entity would as soon have no partner.
    """
    known = among[0] & view.source.any(axis=1), among[1] & view.target.any(axis=1)
    pairs = propose(view, NEAREST, known, known)
    odds = np.exp(SHARPNESS * (cosines(view, pairs).astype(np.float64) - alone))
    theirs: Floats = np.ones(len(view.target))
    for _ in range(PASSES):
        ours = 1 / (1 + np.bincount(pairs.source, odds * theirs[pairs.target], len(view.source)))
        theirs = 1 / (1 + np.bincount(pairs.target, odds * ours[pairs.source], len(view.target)))
    return Embeddings(_extended(view.source, known[0], ours, 0), _extended(view.target, known[1], theirs, 1))


def _extended(vectors: Floats, known: Flags, scaling: Floats, side: int) -> Floats:
    width, handicap = vectors.shape[1], np.log(scaling[known]) / SHARPNESS
    extended = np.zeros((len(vectors), width + 2), np.float32)
    extended[known, :width], extended[known, width:] = vectors[known], LEVER
    extended[known, width + side] = (handicap - handicap.sum() / max(len(handicap), 1)) / LEVER
    return extended
