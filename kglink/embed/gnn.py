"""A graph network over both inputs, trained so that linked entities come out alike."""

import warnings

import numpy as np
import torch
from scipy.sparse import hstack
from torch.nn import functional
from torch_geometric.nn import SimpleConv

from kglink.embed.training import JointGraph, random_table
from kglink.model.arrays import Sparse, incidence, scale

WIDTH = 96
LAYERS = 2
BATCH = 1536
OTHERS = 3072  # entities drawn at random, which a batch of anchors must not resemble
SHARPNESS = 20.0


class _Spread(torch.autograd.Function):
    """One round of messages. Its gradient uses a stored transpose, which torch would otherwise rebuild each step."""

    @staticmethod
    def forward(context: torch.autograd.function.FunctionCtx, vectors: torch.Tensor, edges: "_Edges") -> torch.Tensor:
        context.edges = edges  # type: ignore[attr-defined]
        return edges.send(vectors, edges.forward)

    @staticmethod
    def backward(context: torch.autograd.function.FunctionCtx, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        edges = context.edges  # type: ignore[attr-defined]
        return edges.send(gradients[0].contiguous(), edges.backward), None


class _Edges:
    def __init__(self, matrix: Sparse) -> None:
        self.forward, self.backward = _tensor(matrix), _tensor(matrix.T.tocsr())
        self._convolution = SimpleConv(aggr="sum")

    def send(self, vectors: torch.Tensor, along: torch.Tensor) -> torch.Tensor:
        received: torch.Tensor = self._convolution((vectors, None), along)
        return received

    def __call__(self, vectors: torch.Tensor) -> torch.Tensor:
        received: torch.Tensor = _Spread.apply(vectors, self)  # type: ignore[no-untyped-call]
        return received


def _tensor(matrix: Sparse) -> torch.Tensor:
    matrix.sort_indices()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch calls its CSR support a beta
        return torch.sparse_csr_tensor(matrix.indptr, matrix.indices, matrix.data, matrix.shape, check_invariants=False)


def _unit_sparse_rows(matrix: Sparse) -> Sparse:
    return scale(matrix, rows=np.maximum(np.asarray(matrix.power(2).sum(axis=1)).ravel(), 1e-12) ** -0.5)


class GraphNetwork:
    """An entity starts from a free vector, its relations' vectors and its terms' vectors; then it hears its neighbours."""

    steps = 30

    def __init__(self, graph: JointGraph) -> None:
        self._graph, self._random = graph, np.random.default_rng(0)
        subject, relation, object_ = graph.triples.T
        entity, neighbour = np.r_[subject, object_], np.r_[object_, subject]
        role = np.r_[2 * relation, 2 * relation + 1]
        roles = incidence(entity, role, (graph.entities, 2 * graph.properties))
        # A neighbour counts less when it is one of many in its role, or when many others have it in that role.
        alike = np.asarray(roles[entity, role]).ravel() * np.asarray(roles[neighbour, role ^ 1]).ravel()
        adjacent = type(roles)((alike**-0.25, (entity, neighbour)), shape=(graph.entities,) * 2)
        self._neighbours = _Edges(_unit_sparse_rows(adjacent.sqrt().multiply(adjacent.sqrt()).tocsr()))
        self._traits = _Edges(hstack([_unit_sparse_rows(roles.log1p()) * 0.5, _unit_sparse_rows(graph.terms)], "csr"))
        self._own = random_table(self._random, graph.entities, WIDTH, 0.02)
        self._trait = random_table(self._random, roles.shape[1] + graph.terms.shape[1], WIDTH, 0.05)
        with torch.no_grad():
            source, target = torch.from_numpy(graph.anchors).T
            self._own[source] = self._own[target] = self._own[source] * 5
            self._trait[: roles.shape[1]] = 0

    def optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.Adam([self._own, self._trait], lr=0.02, fused=True)

    def _layers(self) -> list[torch.Tensor]:
        traits = self._traits(self._trait)
        layers = [traits, self._own + traits]
        for _ in range(LAYERS):
            layers.append(self._neighbours(functional.normalize(layers[-1])))
        return [traits, *layers[2:]]

    def vectors(self) -> torch.Tensor:
        return _joined(self._layers())

    def loss(self) -> torch.Tensor:
        graph, random = self._graph, self._random
        batch = graph.anchors[random.permutation(len(graph.anchors))[:BATCH]]
        sources = np.r_[batch[:, 0], random.integers(graph.sources, size=OTHERS)]
        targets = np.r_[batch[:, 1], random.integers(graph.sources, graph.entities, size=OTHERS)]
        rows = torch.from_numpy(np.r_[sources, targets])
        left, right = _joined([layer.index_select(0, rows) for layer in self._layers()]).chunk(2)
        partners = torch.arange(len(batch))
        forward = functional.cross_entropy(SHARPNESS * left[: len(batch)] @ right.T, partners)
        return forward + functional.cross_entropy(SHARPNESS * right[: len(batch)] @ left.T, partners)


def _joined(layers: list[torch.Tensor]) -> torch.Tensor:
    return torch.cat([functional.normalize(layer) for layer in layers], dim=1) / len(layers) ** 0.5
