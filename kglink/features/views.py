"""Every view that needs no training, brought up to date as the links grow."""

import numpy as np
import polars as pl

from kglink.core.arrays import Ids, Sparse
from kglink.core.execution import both, each
from kglink.core.known import Alignment
from kglink.core.pairs import NO_PAIRS, NOTHING_SCORED, Pairs, Scored
from kglink.core.records import Records
from kglink.core.views import Embeddings, Evidence, Views
from kglink.features.correlation import Projection, correlated, kind_traits
from kglink.features.evidence import Agreement, Facts
from kglink.features.propagation import Neighbourhoods, linked_neighbours, propagated
from kglink.index.facts import Holdings, held_neighbours, held_values, held_words
from kglink.index.terms import text_views

MAX_FIELDS = 8
MIN_LINKS_FOR_SPELLING = 300
MOST_LINKS_TO_CORRELATE = 40_000  # more add nothing
STATED = {"value_facts": held_values, "word_facts": held_words}


class ViewBuilder:
    """Besides the views, it keeps what the latest links taught it, so that drafts can be placed in them."""

    def __init__(self, source: Records, target: Records, alignment: Alignment) -> None:
        self.source, self.target, self.alignment = source, target, alignment
        self.text = text_views(source, target)
        stated = each(lambda held: Facts.of_equal_things(held(source), held(target)), STATED.values())
        self.stated = dict(zip(STATED, stated, strict=True))
        self._stated_roles = {
            name: (facts.source.roles(facts.source.is_telling), facts.target.roles(facts.target.is_telling))
            for name, facts in self.stated.items()
        }
        self.around = Neighbourhoods(source), Neighbourhoods(target)
        self.neighbours = both(lambda: held_neighbours(source), lambda: held_neighbours(target))
        self.anchors, self.correlated_on = NOTHING_SCORED, NO_PAIRS
        self.agreements: dict[str, Agreement] = {}
        self.projections: dict[str, Projection] = {}  # the source's
        self._correlations: dict[str, Embeddings] = {}

    def given(self, anchors: Scored, sure: Pairs) -> Views:
        """The views that follow from the links so far. `anchors` are spread; what agrees is learned from `sure`."""
        self.anchors, self.agreements = anchors, {}
        related, own = both(lambda: self._related(sure), lambda: self._own(sure))
        return Views(related.terms, own.evidence | related.evidence, own.embeddings | related.embeddings)

    def _own(self, sure: Pairs) -> Views:
        if len(sure) > 1.5 * len(self.correlated_on):  # a few more links would change little
            self.correlate(sure)
        evidence = {name: self._evidence(name, self.stated[name], self._stated_roles[name], sure) for name in STATED}
        return Views({}, evidence, self._correlations)

    def _related(self, sure: Pairs) -> Views:
        anchors, (ours, theirs) = self.anchors, self.neighbours
        if not (len(self.source.relations) and len(self.target.relations) and len(anchors)):
            return Views({}, {}, {})
        roles = _anchored_roles(ours, anchors.pairs.source), _anchored_roles(theirs, anchors.pairs.target)
        facts = Facts.of_linked_things(ours, theirs, anchors)
        return Views(
            {"neighbours": linked_neighbours(*self.around, anchors)},
            {"neighbour_facts": self._evidence("neighbour_facts", facts, roles, sure)},
            {"propagated": propagated(*self.around, anchors)},
        )

    def agreeing_properties(self) -> pl.DataFrame:
        """`property`, `property_target`, and the `matches` of their values and words among the links."""
        stated = pl.concat(self.agreements[name].matches() for name in STATED)
        return stated.group_by("property", "property_target").agg(pl.col("matches").sum())

    def fields(self, links: int) -> list[tuple[int, int]]:
        """The properties to compare one by one: those that agree most among the links, then the other aligned ones."""
        properties, matches = ["property", "property_target"], pl.col("matches")
        agreed = (
            self.agreeing_properties()
            .filter(matches >= max(3, links / 50))
            .filter(pl.any_horizontal(matches == matches.max().over(side) for side in properties))
            .sort("matches", *properties, descending=True)
        )
        aligned = self.alignment.pairs.filter(
            pl.col("property").is_in(self.source.values["property"].unique().implode()),
            pl.col("property_target").is_in(self.target.values["property"].unique().implode()),
        )
        chosen = pl.concat([agreed.select(properties), aligned.select(properties)]).unique(maintain_order=True)
        return chosen.head(MAX_FIELDS).rows()

    def correlate(self, links: Pairs) -> None:
        self.correlated_on, self.projections, self._correlations = links, {}, {}
        words, grams = self.text["words"], self.text["name_grams"]
        kinds = kind_traits(self.source, words.source), kind_traits(self.target, words.target)
        wanted = {"kind": (*kinds, 400, 48)}
        if len(links) >= MIN_LINKS_FOR_SPELLING:
            wanted["spelling"] = grams.source, grams.target, 1200, 128
        links = links[:: len(links) // MOST_LINKS_TO_CORRELATE + 1]
        for name, (source, target, traits, width) in wanted.items():
            if found := correlated(source[links.source], target[links.target], traits, width):
                self.projections[name], self._correlations[name] = (
                    found[0],
                    Embeddings(found[0](source), found[1](target)),
                )

    def _evidence(self, name: str, facts: Facts, roles: tuple[Sparse, Sparse], sure: Pairs) -> Evidence:
        self.agreements[name] = Agreement(facts, roles, sure, self.alignment)
        return facts.evidence(self.agreements[name], roles[0])


def _anchored_roles(holdings: Holdings, anchored: Ids) -> Sparse:
    anchors = np.bincount(anchored, minlength=holdings.holders.shape[1]).astype(np.float32)
    return holdings.roles(anchors[holdings.things])
