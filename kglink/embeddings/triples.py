"""What the models that score triples share."""

from functools import cached_property

import numpy as np
import torch

from kglink.core.arrays import Ids, binary, incidence, scale, unit_rows
from kglink.embeddings.training import Model

HOPS = 3


class TripleModel(Model):
    @cached_property
    def row(self) -> Ids:
        """Each entity's row in a table where the two ends of an anchor share one, which ties the spaces together."""
        row = np.arange(self.graph.entities)
        row[self.graph.anchors[:, 1]] = self.graph.anchors[:, 0]
        return row

    def entity_table(self, width: int, size: float) -> torch.nn.Parameter:
        """Entities start near the anchors around them. From random vectors, the two graphs take ages to meet.

        `size` is that of the numbers in a vector.
        """
        entities, anchors = self.graph.entities, self.graph.anchors[:, 0]
        heads, tails = self.row[self.graph.triples[:, ::2].T]
        adjacent = binary(incidence(heads, tails, (entities, entities)))
        adjacent = adjacent + adjacent.T
        adjacent = scale(adjacent, columns=np.maximum(np.diff(adjacent.indptr), 1) ** -0.5)
        start = unit_rows(self.random.standard_normal((entities, width), np.float32))
        vectors = np.zeros_like(start)
        for _ in range(HOPS):
            vectors[anchors] = start[anchors]
            vectors = unit_rows(adjacent @ vectors + vectors)
        return torch.nn.Parameter(torch.as_tensor(unit_rows(vectors + 0.01 * start) * np.float32(size * width**0.5)))

    @cached_property
    def _sides(self) -> list[Ids]:
        triples = self.graph.triples
        is_source = triples[:, 0] < self.graph.sources
        return [triples[is_source], triples[~is_source]]

    def draw(self, count: int) -> Ids:
        """Heads, relations and tails, each as side by triple."""
        drawn = [triples[self.random.integers(len(triples), size=count)] for triples in self._sides]
        return np.stack(drawn).transpose(2, 0, 1)

    def draw_both_ways(self, count: int) -> tuple[Ids, Ids, Ids, Ids]:
        """As `draw`, and each triple's direction: half are read backwards, so that heads are predicted too."""
        head, relation, tail = self.draw(count)
        flip = np.arange(count) % 2 == 1
        return np.where(flip, tail, head), relation, np.where(flip, head, tail), 1 - 2 * flip
