"""What the trained models share: both graphs as one numbered graph, and the loop that fits a model to it."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from scipy.sparse import hstack, vstack
from torch.nn import functional
from torch.optim.adam import adam

from kglink.core.arrays import Flags, Floats, Ids, Sparse, incidence, scale, unit_rows, unit_sparse_rows
from kglink.core.execution import current
from kglink.core.pairs import Pairs
from kglink.core.records import Records
from kglink.core.views import Embeddings
from kglink.embeddings.bootstrap import confident_pairs
from kglink.index.index import Inputs
from kglink.index.terms import sketch, text_view

Rates = list[tuple[float, Sequence[torch.Tensor]]]


@dataclass(frozen=True, eq=False)
class JointGraph:
    """The target's entities and properties are numbered after the source's."""

    inputs: Inputs
    links: Pairs

    @property
    def source(self) -> Records:
        return self.inputs.source.records

    @property
    def target(self) -> Records:
        return self.inputs.target.records

    @property
    def sources(self) -> int:
        return len(self.source)

    @property
    def entities(self) -> int:
        return len(self.source) + len(self.target)

    @property
    def properties(self) -> int:
        return len(self.source.properties) + len(self.target.properties)

    @cached_property
    def triples(self) -> Ids:
        """Rows of subject, property, object."""
        shift = np.array([self.sources, len(self.source.properties), self.sources])
        return np.vstack([self.source.relations.to_numpy(), self.target.relations.to_numpy() + shift])

    @cached_property
    def anchors(self) -> Ids:
        """Rows of source, target."""
        return np.column_stack([self.links.source, self.links.target + self.sources])

    @cached_property
    def degree(self) -> Ids:
        return np.bincount(self.triples[:, ::2].ravel(), minlength=self.entities)

    @cached_property
    def edges(self) -> tuple[Ids, Ids, Ids]:
        """Each triple from both its ends: entity, neighbour, and role, which is a property and a direction."""
        subject, relation, object_ = self.triples.T
        return np.r_[subject, object_], np.r_[object_, subject], np.r_[2 * relation, 2 * relation + 1]

    @cached_property
    def roles(self) -> Sparse:
        """How many neighbours each entity has in each role."""
        return incidence(self.edges[0], self.edges[2], (self.entities, 2 * self.properties))

    @property
    def alike(self) -> tuple[Floats, Floats]:
        """For each edge, how many its entity has in that role, and how many have its neighbour in that role.

        A neighbour counts less as these grow.
        """
        entity, neighbour, role = self.edges
        return np.asarray(self.roles[entity, role]).ravel(), np.asarray(self.roles[neighbour, role ^ 1]).ravel()

    @cached_property
    def terms(self) -> Sparse:
        """Entity by weighted term that both sides use. Words and values weigh alike, or prose would drown a date."""
        parts = [
            scale(vstack([view.source, view.target], "csr"), columns=np.sqrt(view.weights.weight))[
                :, view.weights.is_shared
            ]
            for view in (text_view(self.inputs, "words"), text_view(self.inputs, "values"))
        ]
        return unit_sparse_rows(hstack([unit_sparse_rows(part) for part in parts], "csr"))

    @cached_property
    def names(self) -> Floats:
        """A unit vector for each entity's names, or zeros."""
        names = sketch(text_view(self.inputs, "name_grams"), text_view(self.inputs, "name_words"))
        return np.vstack([names.source, names.target])

    @cached_property
    def unanchored(self) -> tuple[Ids, Ids]:
        """Each side's entities that have relations and no anchor, the best connected first."""
        order = np.argsort(-self.degree, kind="stable")
        order = order[(self.degree[order] > 0) & ~np.isin(order, self.anchors)]
        return order[order < self.sources], order[order >= self.sources]


class Model(ABC):
    steps: int  # in each round
    rounds = 1  # between rounds, the pairs of which the model is sure join its anchors
    least_cosine = 0.7  # of such a pair

    def __init__(self, graph: JointGraph) -> None:
        self.graph, self.anchors, self.random = graph, graph.anchors, np.random.default_rng(0)

    @abstractmethod
    def rates(self) -> Rates:
        """The parameters to train, in groups that each have a learning rate."""

    @abstractmethod
    def loss(self) -> torch.Tensor:
        """The loss of a freshly drawn batch."""

    @abstractmethod
    def vectors(self) -> torch.Tensor:
        """A row for each entity of the joint graph."""

    def knows(self) -> Flags:
        """The entities whose vectors mean something."""
        return self.graph.degree > 0

    def table(self, rows: int, width: int, scale: float) -> torch.nn.Parameter:
        drawn = self.random.standard_normal((rows, width), np.float32)
        return torch.nn.Parameter(torch.as_tensor(drawn * np.float32(scale)))


class _Adam:
    """torch's own class would load its compiler, which takes as long as the default model's training."""

    def __init__(self, rate: float, parameters: Sequence[torch.Tensor]) -> None:
        self._settings: dict[str, Any] = {"lr": rate, "beta1": 0.9, "beta2": 0.999, "eps": 1e-8, "weight_decay": 0}
        self._settings |= {"fused": True, "amsgrad": False, "maximize": False}
        self._states = [(one, torch.zeros_like(one), torch.zeros_like(one), torch.zeros(())) for one in parameters]

    @torch.no_grad()
    def step(self) -> None:
        for parameter, mean, square, steps in self._states:
            if parameter.grad is not None:
                adam([parameter], [parameter.grad], [mean], [square], [], [steps], **self._settings)
                parameter.grad = None


def fit(kind: Callable[[JointGraph], Model], graph: JointGraph) -> Embeddings:
    device = current().device
    cards = [] if device == "cpu" else [torch.cuda.current_device()]
    with (
        torch.random.fork_rng(devices=cards),  # leaves the caller's random state alone
        torch.enable_grad(),
        nullcontext() if device == "cpu" else torch.device(device),  # every tensor made inside is placed there
    ):
        for generator in (torch.default_generator, *(torch.cuda.default_generators[card] for card in cards)):
            generator.manual_seed(0)
        model = kind(graph)
        optimizers = [_Adam(*group) for group in model.rates()]
        for done in range(model.rounds):
            if done:
                _relabel(model)
            for _ in range(model.steps):
                model.loss().backward()  # type: ignore[no-untyped-call]
                for optimizer in optimizers:
                    optimizer.step()
        with torch.no_grad():
            vectors = unit_rows(model.vectors().numpy(force=True))
        vectors[~model.knows()] = 0
    return Embeddings(vectors[: graph.sources], vectors[graph.sources :])


@torch.no_grad()
def _relabel(model: Model) -> None:
    """The last round's pairs are judged afresh, so a wrong one can be withdrawn."""
    found = confident_pairs(functional.normalize(model.vectors()), model.graph.unanchored, model.least_cosine)
    model.anchors = np.vstack([model.graph.anchors, found])


def rows_of(table: torch.Tensor, ids: Ids) -> torch.Tensor:
    """`table[ids]`, with a gradient that does not depend on the order in which threads finish."""
    return table.index_select(0, torch.as_tensor(ids.ravel())).view(*ids.shape, *table.shape[1:])
