"""A graph network of one layer, which learns to tell entities apart when few of their neighbours are linked."""

import numpy as np
import torch
from scipy.sparse import block_diag, csr_matrix, hstack
from torch.nn import functional

from kglink.core.arrays import Ids, Sparse, binary, column_counts, incidence, offsets, spans, unit_sparse_rows
from kglink.embeddings.training import JointGraph, Model, Rates, rows_of
from kglink.index.terms import TermTable

WIDTH = 128
GROUP, GROUPS = 256, 8  # anchors that are each other's negatives, and such groups in a batch
EPOCHS = 3
NEIGHBOURS = 24  # that an entity hears at most
# Anchors are the easy cases. Hiding these shares of the links and relations makes them more like the undecided.
HIDDEN_LINKS, HIDDEN_RELATIONS = 0.3, 0.1
COMMON = 6  # entities that must have a term for its vector to be trained. A rarer one would be learnt by heart
RARE_VECTORS = 2**14  # which the rare terms share
SHARPNESS = 8.0
RATE, ROLE_RATE = 0.02, 0.12
ROWS_AT_ONCE = 16_384


class RelationalNetwork(Model):
    """Half of an entity's vector is its traits: its properties, words and values.

    The other half is what its neighbours tell: their traits and their links, with a trained weight for each role.
    """

    def __init__(self, graph: JointGraph) -> None:
        super().__init__(graph)
        anchors = len(graph.anchors)
        self.steps = int(np.clip(EPOCHS * anchors / (GROUP * GROUPS), 24, 80))
        entity, neighbour, role = graph.edges
        own, theirs = graph.alike
        weight = (own**-0.4 * theirs**-0.1).astype(np.float32)
        order = np.lexsort((-weight, entity))
        self._neighbour, self._role, self._weight = neighbour[order], role[order], weight[order]
        self._starts, self._counts = offsets(graph.degree), np.minimum(graph.degree, NEIGHBOURS)
        self._link_of = np.full(graph.entities, anchors)  # the last link stands for none
        self._link_of[graph.anchors] = np.arange(anchors)[:, None]

        terms, habits = graph.terms, _habits(graph)
        is_common = column_counts(terms) >= COMMON
        self._traits, rare = hstack([habits, terms[:, is_common]], "csr"), terms[:, ~is_common]
        rare = csr_matrix((rare.data, rare.indices % RARE_VECTORS, rare.indptr), (graph.entities, RARE_VECTORS))
        self._rare = torch.as_tensor(rare @ self.table(RARE_VECTORS, WIDTH, 0.1).numpy(force=True))
        self._trait = self.table(self._traits.shape[1], WIDTH, 0.1)
        self._trait.data[: habits.shape[1]] *= 0.1  # only one side has each, so at first they are noise
        self._link = self.table(anchors + 1, WIDTH, 0.2)
        self._attention = torch.nn.Parameter(torch.zeros(graph.roles.shape[1]))

    def rates(self) -> Rates:
        return [(RATE, [self._trait, self._link]), (ROLE_RATE, [self._attention])]

    def vectors(self) -> torch.Tensor:
        parts = np.array_split(np.arange(self.graph.entities), 1 + self.graph.entities // ROWS_AT_ONCE)
        return torch.cat([self._embedded(part, 0, 0) for part in parts])

    def loss(self) -> torch.Tensor:
        size = min(GROUP, len(self.anchors))
        groups = min(GROUPS, len(self.anchors) // size)
        batch = self.random.choice(self.anchors, groups * size, replace=False)
        left, right = self._embedded(batch.T.ravel(), HIDDEN_LINKS, HIDDEN_RELATIONS).view(2, groups, size, -1)
        scores = SHARPNESS * left @ right.mT
        loss: torch.Tensor = -(scores.log_softmax(1) + scores.log_softmax(2)).diagonal(dim1=1, dim2=2).mean()
        return loss

    def _embedded(self, entities: Ids, hidden_links: float, hidden_relations: float) -> torch.Tensor:
        """It touches only these entities and their neighbours, so a step costs the same in a graph of any size."""
        counts = self._counts[entities]
        edges = spans(self._starts[entities], counts)
        needed, place = np.unique(np.r_[entities, self._neighbour[edges]], return_inverse=True)
        listeners, speakers = np.split(place, [len(entities)])
        held, link = self._traits[needed], self._link_of[needed]
        traits = _sums(self._trait, held.indices, held.indptr, torch.as_tensor(held.data)) + rows_of(self._rare, needed)
        is_shown = np.append(self.random.random(len(self.anchors)) >= hidden_links, False)[link]
        messages = traits.addcmul(rows_of(self._link, link), torch.as_tensor(is_shown, dtype=torch.float32)[:, None])
        weights = torch.as_tensor(self._weight[edges] * (self.random.random(len(edges)) >= hidden_relations))
        weights = weights * rows_of(self._attention.exp(), self._role[edges])
        heard = _sums(messages, speakers, offsets(counts), weights / rows_of(messages.norm(dim=1) + 1e-6, speakers))
        halves = functional.normalize(rows_of(traits, listeners)), functional.normalize(heard)
        joined: torch.Tensor = torch.cat(halves, dim=1) * 0.5**0.5
        return joined


def _habits(graph: JointGraph) -> Sparse:
    """Entity by role, by attribute and by common word. Each side has its own, and training finds what corresponds."""
    attributes, words = [], []
    for side in (graph.inputs.source, graph.inputs.target):
        values, shape = side.records.values, (len(side), len(side.records.properties))
        attributes.append(binary(incidence(values["entity"], values["property"], shape)))
        table = side.part(TermTable.of, "words")
        words.append(binary(table.matrix[:, table.counts >= 10]))
    parts = graph.roles.log1p(), block_diag(attributes, "csr"), block_diag(words, "csr")
    return hstack([unit_sparse_rows(part) * 0.5 for part in parts], "csr")


def _sums(table: torch.Tensor, rows: Ids, starts: Ids, weights: torch.Tensor) -> torch.Tensor:
    """For each run of `rows`, the weighted sum of those rows of the table."""
    chosen, runs = (torch.as_tensor(ids, dtype=torch.int64) for ids in (rows, starts[:-1]))
    return functional.embedding_bag(chosen, table, runs, mode="sum", per_sample_weights=weights)
