"""Places records that are not in the source in a round's views. All that the round learned stays as it is."""

from dataclasses import replace

import numpy as np
import polars as pl

from kglink.core.arrays import Floats, Sparse, incidence, scale
from kglink.core.pairs import Pairs, Scored
from kglink.core.records import Drafts
from kglink.core.views import Embeddings, Evidence, Terms, Views, Weights
from kglink.features.correlation import kind_traits
from kglink.features.evidence import Facts
from kglink.features.propagation import anchor_vectors, blended
from kglink.features.views import STATED, ViewBuilder
from kglink.index.context import Context
from kglink.index.facts import Holdings
from kglink.index.terms import TEXT_VIEWS, placed


class DraftViews:
    def __init__(self, builder: ViewBuilder, views: Views) -> None:
        self._builder, self._views = builder, views
        self._context = Context(builder.source, builder.target, builder.text)
        if "propagated" in views.embeddings:
            self._vectors = anchor_vectors(len(builder.source), builder.anchors)
            self._own = builder.around[0].own(builder.anchors.pairs.source)

    def of(self, drafts: Drafts) -> Views:
        """The views with `drafts` in place of the source, those of the text among them."""
        builder = self._builder
        terms = {name: placed(builder.text[name], read(drafts), len(drafts)) for name, read in TEXT_VIEWS.items()}
        if not builder.text["context"].is_idle:
            terms["context"] = builder.text["context"].with_source(self._context.of_drafts(drafts, terms))
        evidence = {name: self._stated(name, held(drafts)) for name, held in STATED.items()}
        traits = {"kind": kind_traits(drafts, terms["words"].source), "spelling": terms["name_grams"].source}
        vectors = {name: project(traits[name]) for name, project in builder.projections.items()}
        if "neighbours" in self._views.terms:
            links, held = _links(drafts)
            terms["neighbours"] = self._linked_neighbours(links, held)
            evidence["neighbour_facts"] = self._neighbour_facts(drafts, links)
            vectors["propagated"] = self._propagated(drafts, links.pairs, held)
        vectors |= {name: self._inherited(name, drafts) for name in self._views.embeddings.keys() - vectors}
        embeddings = {name: Embeddings(ours, self._views.embeddings[name].target) for name, ours in vectors.items()}
        return Views(terms, evidence, embeddings)

    def _stated(self, name: str, ours: Holdings) -> Evidence:
        graph = self._builder.stated[name]
        ours.count_as_in(graph.source, ours.things)
        facts = Facts.of_equal_things(ours, graph.target)
        return facts.evidence(self._builder.agreements[name], ours.roles(ours.is_telling))

    def _linked_neighbours(self, links: Scored, held: Sparse) -> Terms:
        (source, target), view = self._builder.around, self._views.terms["neighbours"]
        counts = source.degree[links.pairs.source], target.degree[links.pairs.target]
        weights = Weights(counts, view.weights.entities, links.probability)
        return replace(view, target=target.beside(links.pairs.target), weights=weights).with_source(held)

    def _neighbour_facts(self, drafts: Drafts, links: Scored) -> Evidence:
        """Here a thing is a link, since drafts may disagree about what a neighbour is linked to."""
        source, target = self._builder.neighbours
        things = drafts.links.with_columns(thing=links.pairs.locate(_pairs(drafts.links))[0])
        ours = Holdings(drafts.edges.join(things, on=["entity", "neighbour"]), drafts, source.roles_per_property)
        ours.count_as_in(source, links.pairs.source[ours.things].astype(source.things.dtype))
        same = Scored(Pairs(np.arange(len(links)), links.pairs.target), links.probability)
        facts = Facts.of_linked_things(ours, target, same)
        return facts.evidence(self._builder.agreements["neighbour_facts"], ours.roles(ours.is_telling))

    def _propagated(self, drafts: Drafts, links: Pairs, held: Sparse) -> Floats:
        around = self._builder.around[0]
        anchors, is_anchor = self._builder.anchors.pairs.locate(links)
        vectors = self._vectors.take(anchors, axis=0, mode="clip") * is_anchor[:, None]
        first = scale(held, columns=around.damping[links.source]) @ vectors
        near, columns = np.unique(drafts.adjacent.indices, return_inverse=True)
        rows = np.repeat(np.arange(len(drafts)), np.diff(drafts.adjacent.indptr))
        back = scale(incidence(rows, columns, (len(drafts), len(near))), columns=around.damping[near] ** 2)
        spread = around.spread[near]
        spread.data[spread.indices == drafts.original] = 0
        return blended(first, back @ (spread @ self._own @ self._vectors))

    def _inherited(self, name: str, drafts: Drafts) -> Floats:
        """Vectors from a model cannot be made anew. An edit keeps its original's while it has what they came from."""
        table = self._views.embeddings[name].source
        if drafts.original is None:
            return np.zeros((len(drafts), table.shape[1]), np.float32)
        original = drafts.original
        basis, had = (
            (drafts.names, original in drafts.graph.names["entity"])
            if name == "meaning"
            else (drafts.edges, self._builder.around[0].degree[original] > 0)
        )
        keeps = (np.bincount(basis["entity"].to_numpy(), minlength=len(drafts)) > 0) | (not had)
        return np.outer(keeps, table[original])


def _pairs(links: pl.DataFrame) -> Pairs:
    return Pairs(*(links[column].to_numpy().astype(np.int64) for column in ("neighbour", "partner")))


def _links(drafts: Drafts) -> tuple[Scored, Sparse]:
    """The distinct links of the drafts' neighbours, and which draft has which."""
    each = _pairs(drafts.links)
    pairs = Pairs.from_keys(each.keys)
    places, probability = pairs.locate(each)[0], np.empty(len(pairs), np.float32)
    probability[places] = drafts.links["probability"].to_numpy()
    return Scored(pairs, probability), incidence(drafts.links["entity"], places, (len(drafts), len(pairs)))
