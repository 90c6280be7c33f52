"""TransE over both inputs. The two ends of an anchor share one vector, which ties the two spaces together."""

import numpy as np
import torch
from torch.nn import functional

from kglink.embeddings.keen import CrossEntropyLoss, TransEInteraction
from kglink.embeddings.training import JointGraph, Rates
from kglink.embeddings.triples import TripleModel

WIDTH = 96
BATCH = 4096
NEGATIVES = 128
SHARPNESS = 4.0
EPOCHS = 10
RATE = 0.007
START = 0.05


class Translation(TripleModel):
    def __init__(self, graph: JointGraph, width: int = WIDTH, batch: int = BATCH) -> None:
        super().__init__(graph)
        self._batch = batch
        self.entity = self.entity_table(width, START)
        self.relation = self.table(graph.properties, width, 0.01)
        self._interaction, self._loss = TransEInteraction(p=2, power_norm=True), CrossEntropyLoss()
        self.steps = int(np.clip(EPOCHS * len(graph.triples) / (2 * BATCH), 60, 300))

    def rates(self) -> Rates:
        return [(RATE, [self.entity, self.relation])]

    def vectors(self) -> torch.Tensor:
        return self.entity[self.row]

    def loss(self) -> torch.Tensor:
        head, relation, tail, direction = self.draw_both_ways(self._batch)
        ends = functional.embedding(torch.as_tensor(self.row[np.stack([head, tail])]), self.entity)
        heads, tails = functional.normalize(ends, dim=-1)
        shifts = functional.embedding(torch.as_tensor(relation), self.relation) * torch.as_tensor(direction)[:, None]
        true = self._interaction(heads, shifts, tails)
        # Negatives come from the same graph, or training would push unlinked twins apart. The whole batch shares them,
        # so their scores, the same squared distances, are one matrix product.
        moved, others = heads + shifts, tails[:, :NEGATIVES]
        false = 2 * moved @ others.mT - moved.square().sum(-1, keepdim=True) - 1
        loss: torch.Tensor = self._loss.process_slcwa_scores(
            SHARPNESS * true.reshape(-1, 1), SHARPNESS * false.reshape(-1, NEGATIVES)
        )
        return loss
