"""Matching in rounds: the confident links of one round are evidence in the next, and can be withdrawn there."""

from dataclasses import replace

import numpy as np
import polars as pl

from kglink.candidates import Sides, propose
from kglink.embed.text import sketch
from kglink.embed.views import ViewBuilder
from kglink.match.assignment import MAX_LOGIT, among_best, leaders
from kglink.match.classifier import Classifier, contest_features
from kglink.match.features import Comparer, margins
from kglink.model.arrays import Features, Flags, Floats
from kglink.model.pairs import NOTHING_SCORED, Pairs, Scored
from kglink.model.records import Records
from kglink.model.views import Embeddings, Views
from kglink.pipeline.known import Known
from kglink.progress import SILENT, Progress
from kglink.text.terms import GRAINS

ANCHOR = 0.3  # links above this are spread to their neighbours, weighted by their probability
SURE = 0.6  # links above this teach what links look like
SETTLED = 0.95  # entities with a link above this get no new candidates
MAX_ROUNDS = 14
ROUNDS_AFTER_TRAINING = 3
CALM = 0.01  # the rounds end when fewer than this share of the links change
MAX_FIELDS = 8
MIN_ANCHORS_TO_TRAIN = 100

# How many candidates each view proposes for an entity.
PROPOSALS = {
    **{"name": 4, "name_grams": 3, "words": 3, "grams": 2, "codes": 2, "values": 2, "context": 2},
    **{"value_facts": 2, "word_facts": 1, "neighbour_facts": 4, "neighbours": 2, "propagated": 3, "spelling": 2},
    **{"gnn": 4, "translational": 2},
}


class Rounds:
    def __init__(
        self, source: Records, target: Records, known: Known, classifier: Classifier, progress: Progress = SILENT
    ) -> None:
        self.source, self.target, self.known = source, target, known
        self.classifier, self.progress = classifier, progress
        self.exclusive = (True, True)
        self.count = 0
        self.scored = NOTHING_SCORED.with_certain(known.links)  # every pair of the last round
        self.features: Features = {}
        progress.step("Embedding the text")
        self._builder = ViewBuilder(source, target)
        self._comparer = Comparer(source, target, self._builder.text)
        self._trained: dict[str, Embeddings] = {}
        taken = self._ends(known.shared_iris)
        self._open = (source.linkable & ~taken[0], target.linkable & ~taken[1])
        self._standing = Pairs.union(
            *(
                propose(view, PROPOSALS[name], self._open, self._open)
                for name, view in self._builder.text.items()
                if name in PROPOSALS
            )
        )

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
            before = self.links.above(ANCHOR).pairs
            self.count += 1
            self.progress.step(f"Matching, round {self.count}")
            self._round()
            after = self.links.above(ANCHOR).pairs
            changed = len(before) + len(after) - 2 * after.within(before).sum()
            if changed <= CALM * (len(after) - len(self.known.links)):
                return

    def _round(self) -> None:
        links = self.links
        sure = links.above(SURE).pairs
        views = self._builder.given(links.above(ANCHOR).with_certain(self.known.shared_iris), sure)
        views = replace(views, embeddings=views.embeddings | self._trained)
        pairs = self._candidates(views, links.above(SETTLED).pairs)
        if len(pairs):
            self.features = self._comparer.features(pairs, views, self._fields(sure), sure)
            self.scored = Scored(pairs, self.judge(pairs, self.features, self.exclusive))

    def judge(self, pairs: Pairs, features: Features, exclusive: tuple[bool, bool]) -> Floats:
        is_known = pairs.within(self.known.links)
        self.scorer_inputs = features | margins(features, pairs, exclusive)
        self._logits = np.where(is_known, np.float32(MAX_LOGIT), self.classifier.scorer.logits(self.scorer_inputs))
        self.contest = contest_features(pairs, self._logits, exclusive)
        self.contest |= {name: column for name, column in features.items() if name.startswith("run.")}
        probability = np.where(is_known, np.float32(1), self.classifier.probabilities(self.contest))
        total = np.ones(len(pairs))
        for end, counts in zip((pairs.source, pairs.target), exclusive, strict=True):
            if counts:
                total = np.maximum(total, np.bincount(end, probability)[end])
        return np.where(is_known, np.float32(1), probability / total).astype(np.float32)

    def _candidates(self, views: Views, settled: Pairs) -> Pairs:
        """The last round's best pairs, and what the views now propose for the entities still undecided."""
        done = self._ends(settled)
        undecided = (self._open[0] & ~done[0], self._open[1] & ~done[1])
        parts = [self.known.links, self._standing]
        if self.features:
            if self.count == 2:
                text = self._builder.text
                dense = propose(sketch(text["name_grams"], text["words"]), 2, undecided, undecided)
                self._standing = Pairs.union(self._standing, dense)
            last, standing = self.scored.pairs, self._standing
            parts[1] = standing[undecided[0][standing.source] & undecided[1][standing.target]]
            parts.append(last[among_best(last.source, self._logits, 2) | among_best(last.target, self._logits, 2)])
        for name, view in (views.terms | views.evidence | views.embeddings).items():
            if name in PROPOSALS:
                parts.append(propose(view, PROPOSALS[name], undecided, undecided))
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
