"""RDGCN (Wu et al. 2019): names, refined by attention over a graph of relations and by gated convolutions."""

import numpy as np
import torch
from scipy.sparse import csr_matrix, identity
from torch.nn import functional
from torch_geometric.utils import softmax

from kglink.core.arrays import Flags, Ids, Sparse, binary, incidence, scale
from kglink.embeddings.messages import Edges
from kglink.embeddings.training import JointGraph, Model, Rates, rows_of

ATTENTION_WEIGHTS = (0.1, 0.3)  # of each round's result, as it is added to the names
LAYERS = 2
MARGIN = 1.0
NEGATIVES = 10
POOL = 4096  # an anchor's negatives are the nearest of this many entities of each side, which are drawn at random
BATCH = 1536
RATE, NAME_RATE = 0.02, 0.002


class RDGCN(Model):
    steps = 40

    def __init__(self, graph: JointGraph) -> None:
        super().__init__(graph)
        size, width = graph.names.shape
        subject, relation, object_ = graph.triples.T
        ends = [binary(incidence(relation, end, (graph.properties, size))) for end in (subject, object_)]
        self._ends = [Edges(scale(end, rows=1 / np.maximum(np.diff(end.indptr), 1))) for end in ends]
        self._dual = (_jaccard(ends[0]) + _jaccard(ends[1])).tocoo()
        self._entity, self._neighbour = np.r_[subject, object_], np.r_[object_, subject]
        self._role = np.r_[relation, relation]
        order = np.argsort(self._entity, kind="stable")
        self._entity, self._neighbour, self._role = self._entity[order], self._neighbour[order], self._role[order]
        adjacent = binary(incidence(self._entity, self._neighbour, (size, size)) + identity(size, format="csr"))
        damping = np.diff(adjacent.indptr) ** -0.5
        self._convolution = Edges(scale(adjacent, rows=damping, columns=damping))

        start = graph.names.copy()
        nameless = graph.anchors[~np.abs(start[graph.anchors]).sum(axis=2).all(axis=1)]
        start[nameless] = self.random.normal(0, width**-0.5, (len(nameless), 1, width))  # stands in for a shared name
        self._names = torch.nn.Parameter(torch.as_tensor(start))
        self._dual_attention = self.table(2 * len(ATTENTION_WEIGHTS), 2 * width, width**-0.5)
        self._attention = self.table(len(ATTENTION_WEIGHTS), 2 * width, width**-0.5)
        self._diagonals = torch.nn.Parameter(torch.ones(LAYERS, width))
        self._gates = torch.nn.ModuleList(torch.nn.Linear(width, width) for _ in range(LAYERS))

    def rates(self) -> Rates:
        weights = [self._dual_attention, self._attention, self._diagonals, *self._gates.parameters()]
        return [(RATE, weights), (NAME_RATE, [self._names])]

    def knows(self) -> Flags:
        return super().knows() | self.graph.names.any(axis=1)

    def _attended(self) -> torch.Tensor:
        """Relations listen to those that share their entities; then they say how much each neighbour counts."""
        names: torch.Tensor = self._names
        vectors = names
        if not len(self.graph.triples):
            return names
        dual, passed = self._dual, None
        for index, weight in enumerate(ATTENTION_WEIGHTS):
            relations = torch.cat([mean(vectors) for mean in self._ends], dim=1)
            ours, theirs = self._dual_attention[2 * index : 2 * index + 2] @ relations.T
            scores = (rows_of(ours, dual.row) + rows_of(theirs, dual.col)) * torch.as_tensor(dual.data)
            passed = _attend(relations if passed is None else passed, dual.row, dual.col, scores)
            scores = rows_of(passed @ self._attention[index], self._role)
            vectors = names + weight * _attend(vectors, self._entity, self._neighbour, scores)
        return vectors

    def _output(self) -> torch.Tensor:
        vectors = self._attended()
        for diagonal, gate in zip(self._diagonals, self._gates, strict=True):
            vectors = torch.lerp(vectors, self._convolution(vectors * diagonal).relu(), gate(vectors).sigmoid())
        return vectors

    def vectors(self) -> torch.Tensor:
        """Distances ignore a shift that all vectors share, and cosines do not, so it is taken out."""
        vectors = self._output()
        return vectors - vectors.mean(0)

    def loss(self) -> torch.Tensor:
        graph, vectors = self.graph, self._output()
        batch = self.anchors[self.random.permutation(len(self.anchors))[:BATCH]]
        with torch.no_grad():
            unit = functional.normalize(vectors - vectors.mean(0))
            rivals = []
            for ours, (first, end) in enumerate(((graph.sources, graph.entities), (0, graph.sources))):
                pool = first + self.random.permutation(end - first)[:POOL]
                near = (unit[batch[:, ours]] @ unit[pool].T).topk(min(NEGATIVES, len(pool))).indices
                rivals.append(pool[near.numpy(force=True)])
        others = np.hstack(rivals)
        is_source_rival = np.arange(others.shape[1]) >= rivals[0].shape[1]
        ends, false_ends = torch.split(rows_of(vectors, np.hstack([batch, others])), [2, others.shape[1]], dim=1)
        true = (ends[:, 0] - ends[:, 1]).abs().sum(-1, keepdim=True)
        false = (ends.index_select(1, torch.as_tensor(is_source_rival).long()) - false_ends).abs().sum(-1)
        is_partner = (others[..., None] == batch[:, None]).any(-1)
        return ((true - false + MARGIN).relu() * torch.as_tensor(~is_partner)).mean()


def _jaccard(members: Sparse) -> Sparse:
    shared, sizes = (members @ members.T).tocoo(), np.diff(members.indptr).astype(np.float32)
    union = sizes[shared.row] + sizes[shared.col] - shared.data
    return csr_matrix((shared.data / union, (shared.row, shared.col)), shape=shared.shape)


def _attend(vectors: torch.Tensor, listener: Ids, speaker: Ids, scores: torch.Tensor) -> torch.Tensor:
    """Each row becomes a weighted mean of those that it listens to. Edges are sorted by `listener`."""
    shares = softmax(functional.leaky_relu(scores), torch.as_tensor(listener).long(), num_nodes=len(vectors))
    starts = torch.as_tensor(np.searchsorted(listener, np.arange(len(vectors))))
    speakers = torch.as_tensor(speaker).long()
    return functional.embedding_bag(speakers, vectors, starts, mode="sum", per_sample_weights=shares).relu()
