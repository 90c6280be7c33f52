"""The part of two large graphs that a model is trained on while linking, which bounds its time and memory."""

import numpy as np

from kglink.core.arrays import Flags, Floats
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.views import Embeddings

MOST_ENTITIES = 250_000  # a side


class Region:
    """The best connected entities that have no anchor, and as many anchors, those with most of them as neighbours."""

    def __init__(self, source: Records, target: Records, anchors: Pairs) -> None:
        self.keep: list[Flags] = []
        nearness = np.zeros(len(anchors))
        for records, anchored in ((source, anchors.source), (target, anchors.target)):
            degree = np.diff(records.adjacent.indptr)
            degree[anchored] = 0
            self.keep.append(_most(degree))
            nearness += (records.adjacent @ self.keep[-1].astype(np.float32))[anchored]
        near = anchors[_most(nearness)]
        self.keep[0][near.source] = self.keep[1][near.target] = True
        self.source, self.target = source.only(self.keep[0]), target.only(self.keep[1])
        self.anchors = Pairs(np.cumsum(self.keep[0])[near.source] - 1, np.cumsum(self.keep[1])[near.target] - 1)

    def in_whole_graphs(self, view: Embeddings) -> Embeddings:
        def placed(vectors: Floats, keep: Flags) -> Floats:
            whole = np.zeros((len(keep), vectors.shape[1]), np.float32)
            whole[keep] = vectors
            return whole

        return Embeddings(placed(view.source, self.keep[0]), placed(view.target, self.keep[1]))


def _most(scores: Floats) -> Flags:
    chosen = np.zeros(len(scores), bool)
    chosen[np.argsort(-scores, kind="stable")[: MOST_ENTITIES // 2]] = True
    return chosen & (scores > 0)
