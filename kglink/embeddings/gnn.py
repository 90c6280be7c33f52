"""A graph network over both inputs, trained so that linked entities come out alike."""

import numpy as np
import torch
from scipy.sparse import csr_matrix, hstack
from torch.nn import functional

from kglink.core.arrays import unit_sparse_rows
from kglink.embeddings.messages import Edges
from kglink.embeddings.training import JointGraph, Model, Rates

WIDTH = 96
LAYERS = 2
BATCH = 1536
OTHERS = 1024  # entities drawn at random, which a batch of anchors must not resemble
SHARPNESS = 12.0
RATE = 0.02


class GraphNetwork(Model):
    """An entity starts from a free vector and those of its relations and terms; then it hears its neighbours."""

    def __init__(self, graph: JointGraph) -> None:
        super().__init__(graph)
        self.steps = int(np.clip(2 * len(graph.anchors) / BATCH, 18, 40))
        roles, (own, theirs) = graph.roles, graph.alike
        adjacent = csr_matrix(((own * theirs) ** -0.25, graph.edges[:2]), shape=(graph.entities,) * 2)
        self._neighbours = Edges(unit_sparse_rows(adjacent))
        self._traits = Edges(hstack([unit_sparse_rows(roles.log1p()) * 0.5, graph.terms], "csr"))
        self._own = self.table(graph.entities, WIDTH, 0.02)
        self._trait = self.table(roles.shape[1] + graph.terms.shape[1], WIDTH, 0.05)
        with torch.no_grad():
            source, target = torch.as_tensor(graph.anchors).T
            self._own[source] = self._own[target] = self._own[source] * 5
            self._trait[: roles.shape[1]] = 0

    def rates(self) -> Rates:
        return [(RATE, [self._own, self._trait])]

    def _layers(self) -> list[torch.Tensor]:
        traits = self._traits(self._trait)
        layers = [traits, self._own + traits]
        for _ in range(LAYERS):
            layers.append(self._neighbours(functional.normalize(layers[-1])))
        return [traits, *layers[2:]]

    def vectors(self) -> torch.Tensor:
        return _joined(self._layers())

    def loss(self) -> torch.Tensor:
        graph, random = self.graph, self.random
        batch = self.anchors[random.permutation(len(self.anchors))[:BATCH]]
        sources = np.r_[batch[:, 0], random.integers(graph.sources, size=OTHERS)]
        targets = np.r_[batch[:, 1], random.integers(graph.sources, graph.entities, size=OTHERS)]
        rows = torch.as_tensor(np.r_[sources, targets])
        left, right = _joined([layer.index_select(0, rows) for layer in self._layers()]).chunk(2)
        partners = torch.arange(len(batch))
        forward = functional.cross_entropy(SHARPNESS * left[: len(batch)] @ right.T, partners)
        return forward + functional.cross_entropy(SHARPNESS * right[: len(batch)] @ left.T, partners)


class BootstrappedNetwork(GraphNetwork):
    """The same network, which goes on to learn from the pairs of which it is sure."""

    rounds = 6
    least_cosine = 0.3

    def __init__(self, graph: JointGraph) -> None:
        super().__init__(graph)
        self.steps //= 2


def _joined(layers: list[torch.Tensor]) -> torch.Tensor:
    joined: torch.Tensor = torch.cat([functional.normalize(layer) for layer in layers], dim=1) / len(layers) ** 0.5
    return joined
