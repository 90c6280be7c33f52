"""Every view that needs no training, brought up to date as the links grow."""

import polars as pl

from kglink.embed.correlation import correlated, kind_traits
from kglink.embed.evidence import neighbour_facts, value_facts, word_facts
from kglink.embed.propagation import Neighbourhoods, linked_neighbours, propagated
from kglink.embed.text import text_views
from kglink.model.known import Alignment
from kglink.model.pairs import Pairs, Scored
from kglink.model.records import Records
from kglink.model.views import Embeddings, Views

MAX_FIELDS = 8
MIN_LINKS_FOR_SPELLING = 300


class ViewBuilder:
    def __init__(self, source: Records, target: Records, alignment: Alignment) -> None:
        self.source, self.target, self.alignment = source, target, alignment
        self.text = text_views(source, target)
        self.value_facts, self.word_facts = value_facts(source, target), word_facts(source, target)
        self.has_relations = bool(len(source.relations) and len(target.relations))
        self._around = Neighbourhoods(source), Neighbourhoods(target)
        words = self.text["words"]
        self._kinds = kind_traits(source, words.source), kind_traits(target, words.target)
        self._correlations: dict[str, Embeddings] = {}
        self._correlated_links = 0

    def given(self, anchors: Scored, sure: Pairs) -> Views:
        """The views that follow from the links so far. `anchors` are spread; what agrees is learned from `sure`."""
        terms, embeddings = {}, self._correlated(sure)
        evidence = {
            "value_facts": self.value_facts.evidence(sure, self.alignment),
            "word_facts": self.word_facts.evidence(sure, self.alignment),
        }
        if self.has_relations and len(anchors):
            terms["neighbours"] = linked_neighbours(*self._around, anchors)
            embeddings["propagated"] = propagated(*self._around, anchors)
            facts = neighbour_facts(self.source, self.target, anchors)
            evidence["neighbour_facts"] = facts.evidence(sure, self.alignment, anchors.probability)
        return Views(terms, evidence, embeddings)

    def fields(self, sure: Pairs) -> list[tuple[int, int]]:
        """The properties to compare one by one: those that agree most among the links, then the other aligned ones."""
        properties, matches = ["property", "property_target"], pl.col("matches")
        agreed = (
            pl.concat(facts.agreement(sure, self.alignment) for facts in (self.value_facts, self.word_facts))
            .group_by(properties)
            .agg(matches.sum())
            .filter(matches >= max(3, len(sure) / 50))
            .filter(pl.any_horizontal(matches == matches.max().over(side) for side in properties))
            .sort("matches", *properties, descending=True)
        )
        aligned = self.alignment.pairs.filter(
            pl.col("property").is_in(self.source.values["property"].unique().implode()),
            pl.col("property_target").is_in(self.target.values["property"].unique().implode()),
        )
        chosen = pl.concat([agreed.select(properties), aligned.select(properties)]).unique(maintain_order=True)
        return chosen.head(MAX_FIELDS).rows()

    def _correlated(self, sure: Pairs) -> dict[str, Embeddings]:
        if len(sure) > 1.5 * self._correlated_links:  # a few more links would change little
            self._correlated_links = len(sure)
            grams = self.text["name_grams"]
            found = {"kind": correlated(*self._kinds, sure, traits=400, width=48)}
            if len(sure) >= MIN_LINKS_FOR_SPELLING:
                found["spelling"] = correlated(grams.source, grams.target, sure, traits=1200, width=128)
            self._correlations = {name: view for name, view in found.items() if view is not None}
        return dict(self._correlations)
