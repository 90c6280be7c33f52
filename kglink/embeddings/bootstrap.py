"""Self-training: the pairs of which a model is sure become its anchors for the next round."""

import numpy as np
import torch

from kglink.core.arrays import Floats, Ids

MOST_ENTITIES = 30_000  # a side; the search is exact, so in larger inputs only the best connected take part
NEAREST = 8
TEMPERATURE = 0.03
PASSES = 10
SURE = 0.7
ROWS = 512


def confident_pairs(vectors: torch.Tensor, free: tuple[Ids, Ids], floor: float) -> Ids:
    """Rows of source and target, one to one, among the `free` entities. `floor` is the least cosine of a pair."""
    sources, targets = (side[:MOST_ENTITIES] for side in free)
    if min(len(sources), len(targets)) < 2:
        return np.empty((0, 2), np.int64)
    right = vectors[targets].T
    best = [(left @ right).topk(min(NEAREST, len(targets))) for left in torch.split(vectors[sources], ROWS)]
    cosine, column = (torch.cat(parts).numpy(force=True) for parts in zip(*best, strict=True))
    row, rank = np.nonzero((_shares(cosine, column) > SURE) & (cosine > floor))
    return np.column_stack([sources[row], targets[column[row, rank]]])


def _shares(cosine: Floats, column: Ids) -> Floats:
    """Sinkhorn's scaling, so that a target which is near to many sources goes to the one that needs it most."""
    share: Floats = np.exp(cosine.astype(np.float64) / TEMPERATURE)
    for _ in range(PASSES):
        share /= share.sum(axis=1, keepdims=True)
        share /= np.bincount(column.ravel(), share.ravel())[column]
    # A target that only one source has among its nearest gets a whole share from it, however far it is.
    least: Floats = np.minimum(share, share / share.sum(axis=1, keepdims=True))
    return least
