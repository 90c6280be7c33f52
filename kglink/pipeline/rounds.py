"""Matching in rounds: the confident links of one round are evidence in the next, and can be withdrawn there."""

from dataclasses import replace

import numpy as np
import polars as pl

from kglink.candidates import Sides, propose
from kglink.embed.text import sketch
from kglink.embed.views import ViewBuilder
from kglink.match.assignment import among_best, leaders
from kglink.match.classifier import Classifier
from kglink.match.features import Comparer
from kglink.match.judge import Verdict, judge
from kglink.model.arrays import Flags
from kglink.model.pairs import NOTHING_SCORED, Pairs, Scored
from kglink.model.records import Records
from kglink.model.views import Embeddings, Views
from kglink.pipeline.known import Known
from kglink.progress import SILENT, Progress
from kglink.text.terms import GRAINS

ANCHOR = 0.3  # links above this are spread to their neighbours, weighted by their probability
SURE = 0.6  # links above this teach what links look like
KEPT = 3  # of each entity's pairs, for the next round
SETTLED = 0.9  # entities with a link above this get no new candidates
MAX_ROUNDS = 10
ROUNDS_AFTER_TRAINING = 3
CALM = 0.01  # the rounds end when the expected number of right links changes by less than this share
MAX_FIELDS = 8
MIN_ANCHORS_TO_TRAIN = 100

# How many candidates each view proposes for an entity.
PROPOSALS = {
    **{"name": 4, "name_grams": 3, "words": 3, "grams": 2, "codes": 2, "values": 2, "context": 2},
    **{"value_facts": 2, "word_facts": 1, "neighbour_facts": 4, "neighbours": 2, "propagated": 3, "spelling": 2},
    **{"sketch": 2, "gnn": 4, "translational": 2},
}
_RELATIONAL = ("neighbour_facts", "neighbours", "propagated", "gnn", "translational")


class Rounds:
    def __init__(
        self, source: Records, target: Records, known: Known, classifier: Classifier, progress: Progress = SILENT
    ) -> None:
        self.source, self.target, self.known = source, target, known
        self.classifier, self.progress = classifier, progress
        self.exclusive = (True, True)
        self.count = 0
        self.scored = NOTHING_SCORED.with_certain(known.links)  # every pair of the last round
        self.verdict: Verdict | None = None
        progress.step("Embedding the text")
        self._builder = ViewBuilder(source, target)
        self._comparer = Comparer(source, target, self._builder.text)
        self._trained: dict[str, Embeddings] = {}
        taken = self._ends(known.shared_iris)
        self._open = (source.linkable & ~taken[0], target.linkable & ~taken[1])
        self._links_when_asked = 0

    @property
    def links(self) -> Scored:
        """The pairs that beat all their rivals."""
        scored = self.scored
        return scored[leaders(scored.pairs, scored.probability, self.exclusive) | scored.pairs.within(self.known.links)]

    def run(self, *, fast: bool) -> None:
        self._until_calm(MAX_ROUNDS)
        if not fast and self._train():
            self._until_calm(ROUNDS_AFTER_TRAINING)

    def _until_calm(self, most: int) -> None:
        for _ in range(most):
            before = self.links.above(ANCHOR).probability.sum()
            self.count += 1
            self.progress.step(f"Matching, round {self.count}")
            self._round()
            after = self.links.above(ANCHOR).probability.sum()
            if abs(after - before) <= CALM * (after - len(self.known.links)):
                return

    def _round(self) -> None:
        links = self.links
        sure = links.above(SURE).pairs
        views = self._builder.given(links.above(ANCHOR).with_certain(self.known.shared_iris), sure)
        views = replace(views, embeddings=views.embeddings | self._trained)
        pairs = self._candidates(views, links.above(SETTLED).pairs, sure)
        if len(pairs):
            features = self._comparer.features(pairs, views, self._fields(sure), sure)
            entities = min(self.source.size, self.target.size)
            self.verdict = judge(self.classifier, pairs, features, self.known.links, self.exclusive, entities)
            self.scored = self.verdict.scored

    def _candidates(self, views: Views, settled: Pairs, sure: Pairs) -> Pairs:
        """The last round's best pairs, and what the views now propose for the entities still undecided."""
        done = self._ends(settled)
        undecided = (self._open[0] & ~done[0], self._open[1] & ~done[1])
        asked = views.terms | views.evidence | views.embeddings
        if self.verdict is None:
            text = (propose(view, PROPOSALS.get(name, 0), self._open, self._open) for name, view in self._builder.text.items() if name in PROPOSALS)
            parts = [self.known.links, *text]
        else:
            last, logits = self.scored.pairs, self.verdict.logits
            kept = among_best(last.source, logits, KEPT) | among_best(last.target, logits, KEPT)
            if self.count == 2:  # the first round knew no links, so its verdict on the undecided is not final
                kept |= undecided[0][last.source] & undecided[1][last.target]
                asked["sketch"] = sketch(self._builder.text["name_grams"], self._builder.text["words"])
            parts = [self.known.links, last[kept]]
        # Only relations bring news in every round.
        if self.count > 2 and len(sure) <= 1.5 * self._links_when_asked:
            asked = {name: view for name, view in asked.items() if name in _RELATIONAL}
        else:
            self._links_when_asked = len(sure)
        parts += [propose(view, PROPOSALS[name], undecided, undecided) for name, view in asked.items() if name in PROPOSALS]
        pairs = Pairs.union(*parts)
        return pairs[~pairs.within(self.known.different)]

    def _fields(self, sure: Pairs) -> list[tuple[int, int]]:
        """The pairs of properties that agree most among the links, each property in the one where it agrees most."""
        roles = pl.col("role", "role_target")
        by_value = self._builder.value_facts.agreement(sure).with_columns(roles // GRAINS)
        matches = pl.col("matches")
        agreed = (
            pl.concat([by_value, self._builder.word_facts.agreement(sure)])
            .group_by(roles)
            .agg(matches.sum())
            .filter(matches >= max(3, len(sure) / 50))
            .filter((matches == matches.max().over("role")) | (matches == matches.max().over("role_target")))
            .sort(pl.all(), descending=True)
        )
        return agreed.sort("matches", descending=True, maintain_order=True).head(MAX_FIELDS).select(roles).rows()

    def _train(self) -> bool:
        """Train the embedding models, if there are relations to learn from and entities that they could decide."""
        anchors = self.links.above(SETTLED).with_certain(self.known.shared_iris).pairs
        anchored = self._ends(anchors)
        related = [np.isin(np.arange(len(side)), side.neighbours["entity"]) for side in (self.source, self.target)]
        if len(anchors) < MIN_ANCHORS_TO_TRAIN or not all(
            (self._open[side] & related[side] & ~anchored[side]).any() for side in (0, 1)
        ):
            return False
        from kglink.embed.trained import MODELS, train

        for name in MODELS:
            self.progress.step(f"Training the {name} model")
            view = train(name, self.source, self.target, anchors, self._builder.text)
            # A model flatters the pairs that it was trained on, so it gets no say about their entities.
            view.source[anchored[0]] = view.target[anchored[1]] = 0
            self._trained[name] = view
        return True

    def _ends(self, pairs: Pairs) -> Sides:
        """Which entities of each side are in one of `pairs`."""
        source: Flags = np.bincount(pairs.source, minlength=len(self.source)) > 0
        return source, np.bincount(pairs.target, minlength=len(self.target)) > 0
