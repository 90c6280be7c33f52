"""MultiKE (Zhang et al. 2019): views of names, relations and attributes, which are pulled into one shared space."""

import numpy as np
import polars as pl
import torch
from torch.nn import functional

from kglink.core.arrays import Flags, Ids
from kglink.core.graph import positions
from kglink.core.text.normalize import term_words
from kglink.core.text.terms import grams
from kglink.embeddings.bootstrap import confident_pairs
from kglink.embeddings.training import JointGraph, Rates, rows_of
from kglink.embeddings.translational import Translation
from kglink.embeddings.triples import TripleModel
from kglink.index.terms import TermSpace, TermTable, sketch

BATCH = 2048
FILTERS, KERNEL = 2, 4
SAME_PROPERTY = 0.8  # the cosine of their names from which two properties are drawn together
SHARPNESS = 8.0
NEGATIVES = 128
RATE = 0.02


class MultiKE(TripleModel):
    def __init__(self, graph: JointGraph) -> None:
        super().__init__(graph)
        source, target, self._names = graph.source, graph.target, torch.as_tensor(graph.names)
        width = self._names.shape[1]
        batch = int(np.clip(len(graph.triples), NEGATIVES, BATCH))
        self._relations = Translation(graph, width, batch) if len(source.relations) and len(target.relations) else None

        texts = [side.values["text"].unique().sort() for side in (source, target)]
        self._literals = _spelled(*texts)
        self._property_names = _spelled(term_words(source.properties), term_words(target.properties))
        ours, theirs = (
            side.values.select("entity", "property", positions("text", known)).to_numpy().astype(np.int64)
            for side, known in zip((source, target), texts, strict=True)
        )
        self._facts = [ours, theirs + np.array([graph.sources, len(source.properties), len(texts[0])])]
        sides = np.split(np.arange(graph.properties), [len(source.properties)])
        self._alike = confident_pairs(self._property_names, (sides[0], sides[1]), SAME_PROPERTY)

        self._by_attributes = self.table(graph.entities, width, 0.01)
        self._attribute = self.table(graph.properties, width, 0.01)
        self._reader = torch.nn.Sequential(
            *(torch.nn.Conv1d(2, FILTERS, KERNEL, padding=KERNEL // 2), torch.nn.Tanh()),
            *(torch.nn.Conv1d(FILTERS, FILTERS, KERNEL, padding=KERNEL // 2 - 1), torch.nn.Tanh()),
            *(torch.nn.Flatten(), torch.nn.Linear(FILTERS * width, width, bias=False)),
        )
        self._has_values = np.bincount(np.vstack(self._facts)[:, 0], minlength=graph.entities) > 0
        self._has_view = torch.as_tensor(np.stack([graph.names.any(axis=1), self._has_values, graph.degree > 0]))
        facts = max(len(graph.triples), len(ours) + len(theirs))
        self.steps = int(np.clip(5 * facts / BATCH, 60, 300))

    def rates(self) -> Rates:
        tables = [self._by_attributes, self._attribute]
        tables += [self._relations.entity, self._relations.relation] if self._relations else []
        return [(RATE, tables), (RATE / 10, list(self._reader.parameters()))]

    def knows(self) -> Flags:
        return self._has_view[: 3 if self._relations else 2].any(0).numpy(force=True)

    def _views(self, entities: Ids) -> torch.Tensor:
        """View by entity by width. An entity that lacks a view has zeros there."""
        tables = [self._by_attributes, self._relations.entity] if self._relations else [self._by_attributes]
        trained = [functional.normalize(rows_of(table, self.row[entities])) for table in tables]
        views = torch.stack([self._names[entities], *trained])
        return views * self._has_view[: len(views), entities, None]

    def vectors(self) -> torch.Tensor:
        """The shared vector is the point nearest to an entity's views, which is their mean."""
        return self._views(np.arange(self.graph.entities)).mean(0)

    def loss(self) -> torch.Tensor:
        views = self._views(self.random.integers(self.graph.entities, size=min(BATCH, self.graph.entities)))
        loss = -(views * functional.normalize(views.sum(0)).detach()).sum(-1).mean()
        loss = loss + sum(self._attribute_loss(facts) for facts in self._facts if len(facts))
        if self._relations:
            ours, theirs = rows_of(self._relations.relation, self._alike).unbind(1)
            loss = loss + self._relations.loss() + (ours - theirs).square().sum() / self.graph.properties
        return loss

    def _attribute_loss(self, facts: Ids) -> torch.Tensor:
        """What the convolutions read in an attribute and its value should point to the entity that has them."""
        entity, attribute, literal = facts[self.random.integers(len(facts), size=min(BATCH, len(facts)))].T
        # Attributes start from their names, so those that are named alike start alike.
        attributes = self._property_names[attribute] + rows_of(self._attribute, attribute)
        values = self._literals[literal]
        read = functional.normalize(values + self._reader(torch.stack([attributes, values], dim=1)))
        owners = functional.normalize(rows_of(self._by_attributes, self.row[entity]))
        scores = torch.cat([(read * owners).sum(-1, keepdim=True), read @ owners[:NEGATIVES].T], dim=1)
        return -(SHARPNESS * scores).log_softmax(1)[:, 0].mean() / 2


def _spelled(source: pl.Series, target: pl.Series) -> torch.Tensor:
    """A unit vector for each folded text of both sides, from its trigrams."""
    rows = (grams(texts.to_frame("text").with_row_index("entity"), 3, spaces=True) for texts in (source, target))
    ours, theirs = map(TermTable, rows, (len(source), len(target)))
    vectors = sketch(TermSpace(ours, theirs).place(ours))
    return torch.as_tensor(np.vstack([vectors.source, vectors.target]))
