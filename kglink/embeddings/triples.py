"""What the models that score triples share."""

from functools import cached_property

import numpy as np

from kglink.core.arrays import Ids
from kglink.embeddings.training import Model


class TripleModel(Model):
    @cached_property
    def row(self) -> Ids:
        """Each entity's row in a table where the two ends of an anchor share one, which ties the spaces together."""
        row = np.arange(self.graph.entities)
        row[self.graph.anchors[:, 1]] = self.graph.anchors[:, 0]
        return row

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
