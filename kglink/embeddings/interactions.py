"""Any of PyKEEN's scoring functions, over tables in which the two ends of an anchor share a row."""

import inspect
import math
from collections.abc import Iterable

import numpy as np
import torch
from torch.nn import functional

from kglink.core.arrays import Ids
from kglink.embeddings.keen import interaction_resolver
from kglink.embeddings.training import JointGraph, Rates, rows_of
from kglink.embeddings.triples import TripleModel

WIDTH = 64
MATRIX_WIDTH = 32  # for functions that multiply by a matrix
GROUP, GROUPS = 16, 128  # triples that are each other's negatives, and such groups a side in a batch
SHARPNESS = 2.0
EPOCHS = 6
RATE = 0.01
START = 0.3


class Interaction(TripleModel):
    def __init__(self, name: str, graph: JointGraph) -> None:
        super().__init__(graph)
        kind = interaction_resolver.lookup(name)
        width = MATRIX_WIDTH if name in ("rescal", "se", "transr") else WIDTH
        options = {"p": 2, "power_norm": True, "embedding_dim": width}
        accepted = inspect.signature(kind).parameters
        self._score = kind(**{key: value for key, value in options.items() if key in accepted})
        # PyKEEN spells a shape in letters: "d" and "e" are widths, and "k" is the four parts of a quaternion.
        sizes = {"d": width // 4 if name == "quate" else width, "e": width, "k": 4}
        entity_shapes, relation_shapes = (
            [[sizes[letter] for letter in shape] for shape in shapes]
            for shapes in (self._score.entity_shape, self._score.relation_shape)
        )
        self._entities = [_shaped(self.entity_table(math.prod(shape), START), shape) for shape in entity_shapes]
        self._relations = [
            _shaped(self.table(graph.properties, math.prod(shape), 0.05), shape) for shape in relation_shapes
        ]
        for table in self._relations:
            if table.shape[1:] == (width, width):  # from random matrices, the two graphs never find one space
                table.data += torch.eye(width)
        self._groups = min(GROUPS, 1 + len(graph.triples) // (4 * GROUP))
        self.steps = int(np.clip(EPOCHS * len(graph.triples) / (2 * GROUP * GROUPS), 60, 600))

    def rates(self) -> Rates:
        return [(RATE, [*self._entities, *self._relations, *self._score.parameters()])]

    def vectors(self) -> torch.Tensor:
        return self._entities[0][self.row].flatten(1)

    def loss(self) -> torch.Tensor:
        head, relation, tail = self.draw(self._groups * GROUP).reshape(3, -1, GROUP)
        heads = self._looked_up(self._entities, self._score.head_indices, self.row[head[:, :, None]], unit=True)
        tails = self._looked_up(self._entities, self._score.tail_indices, self.row[tail[:, None, :]], unit=True)
        relations = self._looked_up(self._relations, range(len(self._relations)), relation[:, :, None], unit=False)
        scores = SHARPNESS * self._score(heads, relations, tails)  # group by head and relation by tail
        loss: torch.Tensor = -(scores.log_softmax(1) + scores.log_softmax(2)).diagonal(dim1=1, dim2=2).mean()
        return loss

    def _looked_up(
        self, tables: list[torch.nn.Parameter], which: Iterable[int], ids: Ids, *, unit: bool
    ) -> torch.Tensor | tuple[torch.Tensor, ...]:
        """One end or the relation of some triples, in the form that PyKEEN's function takes."""
        parts = []
        for index in which:
            part = rows_of(tables[index], ids)
            if unit and part.ndim > ids.ndim:  # a bias has no length
                part = functional.normalize(part.flatten(ids.ndim), dim=-1).view_as(part)
            parts.append(torch.view_as_complex(part.view(*ids.shape, -1, 2)) if self._score.is_complex else part)
        return parts[0] if len(parts) == 1 else tuple(parts)


def _shaped(table: torch.Tensor, shape: list[int]) -> torch.nn.Parameter:
    return torch.nn.Parameter(table.detach().view(len(table), *shape))
