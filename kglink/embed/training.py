"""What the trained models share: both graphs as one numbered graph, and the loop that fits a model to it."""

from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
import torch

from kglink.model.arrays import Floats, Ids, Sparse, unit_rows
from kglink.model.pairs import Pairs
from kglink.model.records import Records
from kglink.model.views import Embeddings


@dataclass(frozen=True, eq=False)
class JointGraph:
    """The target's entities and properties are numbered after the source's."""

    sources: int
    entities: int
    properties: int
    triples: Ids  # rows of subject, property, object
    anchors: Ids  # rows of source, target
    terms: Sparse  # entity by weighted term that both sides use

    @classmethod
    def of(cls, source: Records, target: Records, anchors: Pairs, terms: Sparse) -> Self:
        shift = np.array([len(source), len(source.properties), len(source)])
        return cls(
            sources=len(source),
            entities=len(source) + len(target),
            properties=len(source.properties) + len(target.properties),
            triples=np.vstack([source.relations.to_numpy(), target.relations.to_numpy() + shift]),
            anchors=np.column_stack([anchors.source, anchors.target + len(source)]),
            terms=terms,
        )


class Trainable(Protocol):
    steps: int

    def optimizer(self) -> torch.optim.Optimizer: ...

    def loss(self) -> torch.Tensor:
        """The loss of a freshly drawn batch."""

    def vectors(self) -> torch.Tensor:
        """A row for each entity of the joint graph."""


def fit(model: Trainable, graph: JointGraph) -> Embeddings:
    optimizer = model.optimizer()
    for _ in range(model.steps):
        optimizer.zero_grad()
        model.loss().backward()  # type: ignore[no-untyped-call]
        optimizer.step()
    with torch.no_grad():
        vectors: Floats = unit_rows(model.vectors().numpy())
    vectors[np.bincount(graph.triples[:, ::2].ravel(), minlength=graph.entities) == 0] = 0
    return Embeddings(vectors[: graph.sources], vectors[graph.sources :])


def random_table(random: np.random.Generator, rows: int, width: int, scale: float) -> torch.nn.Parameter:
    """Drawn with NumPy, which leaves the caller's torch seed alone."""
    return torch.nn.Parameter(torch.from_numpy(random.standard_normal((rows, width), np.float32) * np.float32(scale)))
