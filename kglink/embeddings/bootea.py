"""BootEA (Sun et al. 2018): TransE with a limit loss and near negatives, which goes on to label pairs itself."""

import numpy as np
import torch
from torch.nn import functional

from kglink.core.arrays import Ids
from kglink.embeddings.training import JointGraph, Rates, rows_of
from kglink.embeddings.triples import TripleModel

WIDTH = 100
TRUE_LIMIT, FALSE_LIMIT, FALSE_WEIGHT = 0.01, 2.0, 0.2  # the limits are squared distances
NEGATIVES = 10
POOL = 128  # a triple's negatives are the nearest of this many entities, which are drawn at random
GROUP, GROUPS = 256, 16  # triples that share a pool, and such groups a side in a batch
SWAPPED = 0.5  # the chance that a linked entity gives its place in a triple to its partner
EPOCHS = 10  # in each round
RATE = 0.01
START = 0.02  # the size of the numbers that a vector starts with


class BootEA(TripleModel):
    rounds = 6
    least_cosine = 0.5

    def __init__(self, graph: JointGraph) -> None:
        super().__init__(graph)
        self._entity = self.entity_table(WIDTH, START)
        self._relation = self.table(graph.properties, WIDTH, WIDTH**-0.5)
        self._groups = min(GROUPS, 1 + len(graph.triples) // (2 * GROUP))
        self.steps = int(np.clip(EPOCHS * len(graph.triples) / (2 * GROUP * GROUPS), 20, 300))

    def rates(self) -> Rates:
        return [(RATE, [self._entity, self._relation])]

    def vectors(self) -> torch.Tensor:
        return self._entity[self.row]

    def _swapped(self, entities: Ids) -> Ids:
        """Given anchors share a row for good. Found ones only stand in for each other, so that they can part again."""
        partner = np.arange(self.graph.entities)
        partner[self.anchors] = self.anchors[:, ::-1]
        return np.where(self.random.random(entities.shape) < SWAPPED, partner[entities], entities)

    def loss(self) -> torch.Tensor:
        graph, groups = self.graph, self._groups
        drawn = self.draw_both_ways(groups * GROUP)
        head, relation, tail, direction = (part.reshape(-1, GROUP) for part in np.broadcast_arrays(*drawn))
        first, end = np.repeat([[0, graph.sources], [graph.sources, graph.entities]], groups, axis=1)[..., None]
        pool = self.random.integers(first, end, (2 * groups, POOL))
        rows = self.row[np.hstack([self._swapped(np.hstack([head, tail])), pool])]
        vectors = functional.normalize(rows_of(self._entity, rows), dim=-1)
        heads, tails, others = torch.split(vectors, [GROUP, GROUP, POOL], dim=1)
        shifts = rows_of(functional.normalize(self._relation), relation)
        moved = heads + shifts * torch.as_tensor(direction)[..., None]
        with torch.no_grad():
            near = (tails @ others.mT).topk(NEGATIVES, sorted=False).indices
        true = (moved - tails).square().sum(-1)
        false = moved.square().sum(-1, keepdim=True) + 1 - 2 * (moved @ others.mT).gather(-1, near)
        return (true - TRUE_LIMIT).relu().sum() + FALSE_WEIGHT * (FALSE_LIMIT - false).relu().sum()
