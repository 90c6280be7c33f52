"""TransE over both inputs. The two ends of an anchor share one vector, which ties the two spaces together."""

import os
import tempfile

import numpy as np
import torch
from torch.nn import functional

from kglink.embed.training import JointGraph, random_table

# Importing PyKEEN creates its data folders, by default in the user's home. kglink stores nothing there.
with tempfile.TemporaryDirectory() as _scratch:
    _is_ours = os.environ.setdefault("PYSTOW_HOME", _scratch) == _scratch
    from pykeen.losses import CrossEntropyLoss
    from pykeen.nn.modules import TransEInteraction

    if _is_ours:
        del os.environ["PYSTOW_HOME"]

WIDTH = 96
BATCH = 4096
NEGATIVES = 256
SHARPNESS = 4.0


class Translation:
    def __init__(self, graph: JointGraph) -> None:
        self._random = np.random.default_rng(0)
        self._row = np.arange(graph.entities)
        self._row[graph.anchors[:, 1]] = graph.anchors[:, 0]
        is_source = graph.triples[:, 0] < graph.sources
        self._sides = [graph.triples[is_source], graph.triples[~is_source]]
        self._entity = random_table(self._random, graph.entities, WIDTH, 0.01)
        self._relation = random_table(self._random, graph.properties, WIDTH, 0.01)
        self._interaction, self._loss = TransEInteraction(p=2, power_norm=True), CrossEntropyLoss()
        self.steps = 200

    def optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.Adam([self._entity, self._relation], lr=0.01, fused=True)

    def vectors(self) -> torch.Tensor:
        return self._entity[self._row]

    def loss(self) -> torch.Tensor:
        random = self._random
        drawn = [triples[random.integers(len(triples), size=BATCH)] for triples in self._sides]
        head, relation, tail = np.stack(drawn).transpose(2, 0, 1)  # each: side by triple
        # Half of the triples are read backwards, so that heads are predicted too.
        flip = np.arange(BATCH) % 2 == 1
        head, tail = np.where(flip, tail, head), np.where(flip, head, tail)
        ends = functional.embedding(torch.from_numpy(self._row[np.stack([head, tail])]), self._entity)
        heads, tails = functional.normalize(ends, dim=-1)
        shifts = (
            functional.embedding(torch.from_numpy(relation), self._relation) * torch.from_numpy(1 - 2 * flip)[:, None]
        )
        true = self._interaction(heads, shifts, tails)
        # Negatives come from the same graph, or training would push unlinked twins apart. The whole batch shares them,
        # so their scores, the same squared distances, are one matrix product.
        moved, others = heads + shifts, tails[:, :NEGATIVES]
        false = 2 * moved @ others.mT - moved.square().sum(-1, keepdim=True) - 1
        loss: torch.Tensor = self._loss.process_slcwa_scores(
            SHARPNESS * true.reshape(-1, 1), SHARPNESS * false.reshape(-1, NEGATIVES)
        )
        return loss
