"""The trained models, by name. Importing this module imports torch."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import hstack, vstack

from kglink.embed.gnn import GraphNetwork
from kglink.embed.training import JointGraph, Trainable, fit
from kglink.embed.translational import Translation
from kglink.model.arrays import scale
from kglink.model.pairs import Pairs
from kglink.model.records import Records
from kglink.model.views import Embeddings, Terms

MODELS: dict[str, Callable[[JointGraph], Trainable]] = {"gnn": GraphNetwork, "translational": Translation}


def train(model: str, source: Records, target: Records, anchors: Pairs, text: dict[str, Terms]) -> Embeddings:
    """Embed both inputs with one of `MODELS`, tied together by `anchors`."""
    terms = [
        scale(vstack([view.source, view.target], "csr"), columns=np.sqrt(view.weight))[:, view.is_shared > 0]
        for view in (text["words"], text["values"])
    ]
    graph = JointGraph.of(source, target, anchors, hstack(terms, "csr"))
    return fit(MODELS[model](graph), graph)
