"""Views made from the links of an entity's neighbours."""

from dataclasses import replace

import numpy as np
import polars as pl

from kglink.core.arrays import Floats, Ids, Sparse, held_by, incidence, row_range, scale, unit_rows
from kglink.core.execution import current, in_chunks
from kglink.core.pairs import NOTHING_SCORED, Pairs, Scored
from kglink.core.records import Drafts, Records
from kglink.core.views import Embeddings, Evidence, Terms, Weights, as_bytes
from kglink.features.comparison import PseudoLabels
from kglink.features.evidence import Agreement, Facts
from kglink.features.overlap import Cosine, FactOverlap, TermOverlap
from kglink.index.facts import Holdings, held_neighbours
from kglink.index.index import Index, Inputs

WIDTH = 128


def degrees(records: Records) -> Floats:
    """How many neighbours each entity has."""
    return np.asarray(np.diff(records.adjacent.indptr), np.float32)


def _degrees_beside(source: Index, batch: Records, neighbours: Ids) -> Floats:
    """The degrees of a batch's neighbours. An edit that adds a relation adds to its neighbour's degree too."""
    counts: Floats = source.part(degrees)[neighbours]
    if isinstance(batch, Drafts) and batch.original is not None:
        counts = counts + ~np.isin(neighbours, source.records.adjacent[batch.original].indices)
    return counts


def _anchors(inputs: Inputs, labels: PseudoLabels) -> Scored:
    return labels.anchors if all(len(side.relations) for side in inputs.records) else NOTHING_SCORED


def _beside(records: Records, entities: Ids) -> Sparse:
    """Which of `entities`, by position, each entity is related to."""
    return current().run(held_by, records.adjacent, entities)


def _neighbours_links(records: Records, anchors: Scored) -> tuple[Scored, Sparse]:
    """The links that the records' neighbours have, and which record is beside which. A draft may suppose its own."""
    if not isinstance(records, Drafts):
        return anchors, _beside(records, anchors.pairs.source)
    each = _ends(records.links)
    pairs = Pairs.from_keys(each.keys)
    places, probability = pairs.locate(each)[0], np.empty(len(pairs), np.float32)
    probability[places] = records.links["probability"].to_numpy()
    return Scored(pairs, probability), incidence(records.links["entity"], places, (len(records), len(pairs)))


def _ends(links: pl.DataFrame) -> Pairs:
    return Pairs(*(links[column].to_numpy().astype(np.int64) for column in ("neighbour", "partner")))


class LinkedNeighbours(TermOverlap):
    """Each link is a term, which the neighbours of its two ends have."""

    is_fitted = True

    def fit(self, labels: PseudoLabels) -> None:
        self.anchors = _anchors(self.inputs, labels)

    def place(self, batch: Index) -> Terms | None:
        if not len(self.anchors):
            return None
        source, target = self.inputs.source, self.inputs.target
        links, held = _neighbours_links(batch.records, self.anchors)
        counts = _degrees_beside(source, batch.records, links.pairs.source), target.part(degrees)[links.pairs.target]
        weights = Weights(counts, (len(source), len(target)), links.probability)
        view = current().kept(Terms.of(held, _beside(target.records, links.pairs.target), weights))
        if not isinstance(batch.records, Drafts):
            self._of_target = view.mass[1], view.findable[1]
            return view
        # A target has its other linked neighbours too, of which the batch knows nothing.
        return replace(view, mass=(view.mass[0], self._of_target[0]), findable=(view.findable[0], self._of_target[1]))


class NeighbourFacts(FactOverlap):
    """Linked neighbours, each under some property."""

    agreement: Agreement | None = None

    def fit(self, labels: PseudoLabels) -> None:
        self._anchors, self.agreement = _anchors(self.inputs, labels), None
        if len(self._anchors):
            ours, theirs = self.inputs.source.part(held_neighbours), self.inputs.target.part(held_neighbours)
            self._facts, ends = Facts.of_linked_things(ours, theirs, self._anchors), self._anchors.pairs
            self._roles = tuple(
                current().run(_anchored_roles, *side) for side in ((ours, ends.source), (theirs, ends.target))
            )
            self.agreement = current().run(Agreement, self._facts, self._roles, labels.sure, self.inputs.alignment)

    def place(self, batch: Index) -> Evidence | None:
        if self.agreement is None:
            return None
        if not isinstance(drafts := batch.records, Drafts):
            return self._facts.evidence(self.agreement, self._roles[0])
        # Here a thing is a link, since drafts may disagree about what a neighbour is linked to.
        (links, _), source = _neighbours_links(drafts, self._anchors), self._facts.source
        things = drafts.links.with_columns(thing=links.pairs.locate(_ends(drafts.links))[0])
        ours = Holdings(drafts.edges.join(things, on=["entity", "neighbour"]), drafts, source.roles_per_property)
        ours.count_as_in(source, links.pairs.source[ours.things].astype(source.things.dtype))
        same = Scored(Pairs(np.arange(len(links)), links.pairs.target), links.probability)
        facts = Facts.of_linked_things(ours, self._facts.target, same)
        return facts.evidence(self.agreement, ours.roles(ours.is_telling))


def _anchored_roles(holdings: Holdings, anchored: Ids) -> Sparse:
    anchors = np.bincount(anchored, minlength=holdings.holders.shape[1]).astype(np.float32)
    return holdings.roles(anchors[holdings.things])


class Propagated(Cosine):
    """Both ends of each link get the same random vector, so entities near the same links get similar ones."""

    def fit(self, labels: PseudoLabels) -> None:
        anchors = self._anchors = _anchors(self.inputs, labels)
        if len(anchors):
            source, target = self.inputs.records
            table = np.frombuffer(np.random.default_rng(0).bytes(len(source) * WIDTH), np.int8).reshape(-1, WIDTH)
            entities, weight = anchors.pairs.source, anchors.probability[:, None] / np.float32(256)
            self._vectors = in_chunks(lambda rows: table[entities[rows]] * weight[rows], len(anchors))
            del table
            self._target = _Spread(target, anchors.pairs.target, self._vectors).whole()
            self._source = _Spread(source, anchors.pairs.source, self._vectors)

    def place(self, batch: Index) -> Embeddings | None:
        if not len(self._anchors):
            return None
        if not isinstance(drafts := batch.records, Drafts):
            return Embeddings(self._source.whole(), self._target)
        links, held = _neighbours_links(drafts, self._anchors)
        places, is_anchor = self._anchors.pairs.locate(links.pairs)
        vectors = self._vectors.take(places, axis=0, mode="clip") * is_anchor[:, None]
        damping = _damping(_degrees_beside(self.inputs.source, drafts, links.pairs.source))
        first = scale(held, columns=damping) @ vectors
        originals = None if drafts.original is None else np.full(len(drafts), drafts.original)
        return Embeddings(self._source.two_hops(first, drafts.adjacent, originals), self._target)


def _damping(degree: Floats) -> Floats:
    return 1 / np.sqrt(degree + 1)  # a hub says little


class _Spread:
    """The vectors of one side's `anchored` entities, as seen from one and two steps away."""

    def __init__(self, records: Records, anchored: Ids, vectors: Floats) -> None:
        self._adjacent, self._vectors, size = records.adjacent, vectors, len(records)
        self.damping = _damping(degrees(records))
        self._twice_damped = self.damping**2
        self._own = incidence(anchored, np.arange(len(anchored)), (size, len(anchored)))
        self._first = in_chunks(self._one_hop, size)

    def _one_hop(self, rows: slice) -> Floats:
        first: Floats = scale(row_range(self._adjacent, rows), columns=self.damping) @ self._own @ self._vectors
        return first

    def whole(self) -> Floats:
        everyone = np.arange(len(self._first))
        return in_chunks(
            lambda rows: self.two_hops(self._first[rows], row_range(self._adjacent, rows), everyone[rows]),
            len(everyone),
        )

    def two_hops(self, first: Floats, adjacent: Sparse, entities: Ids | None) -> Floats:
        """Of records that stand for these `entities`. None sees its own vector come back, or links would stick."""
        back = scale(adjacent, columns=self._twice_damped)
        second = back @ self._first
        if entities is not None:
            echo = np.asarray(back.multiply(self._adjacent[entities]).sum(axis=1)).ravel() * self.damping[entities]
            second -= scale(self._own[entities], rows=echo) @ self._vectors
            second[np.einsum("ij,ij->i", second, second) < 1e-8] = 0  # what rounding left
        return as_bytes(unit_rows(0.7 * unit_rows(first) + unit_rows(second)))
