"""Every view that needs no training, brought up to date as the links grow."""

from kglink.embed.correlation import correlated, kind_traits
from kglink.embed.evidence import neighbour_facts, value_facts, word_facts
from kglink.embed.propagation import Neighbourhoods, linked_neighbours, propagated
from kglink.embed.text import text_views
from kglink.model.pairs import Pairs, Scored
from kglink.model.records import Records
from kglink.model.views import Embeddings, Views


class ViewBuilder:
    def __init__(self, source: Records, target: Records) -> None:
        self.source, self.target = source, target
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
        evidence = {"value_facts": self.value_facts.evidence(sure), "word_facts": self.word_facts.evidence(sure)}
        if self.has_relations and len(anchors):
            terms["neighbours"] = linked_neighbours(*self._around, anchors)
            embeddings["propagated"] = propagated(*self._around, anchors)
            facts = neighbour_facts(self.source, self.target, anchors)
            evidence["neighbour_facts"] = facts.evidence(sure, anchors.probability)
        return Views(terms, evidence, embeddings)

    def _correlated(self, sure: Pairs) -> dict[str, Embeddings]:
        if len(sure) > 1.5 * self._correlated_links:  # a few more links would change little
            self._correlated_links = len(sure)
            grams = self.text["name_grams"]
            found = {
                "kind": correlated(*self._kinds, sure, traits=400, width=48),
                "spelling": correlated(grams.source, grams.target, sure, traits=1200, width=128),
            }
            self._correlations = {name: view for name, view in found.items() if view is not None}
        return dict(self._correlations)
