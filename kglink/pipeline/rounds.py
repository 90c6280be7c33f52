"""Matching in rounds: the confident links of one round are evidence in the next, and can be withdrawn there."""

from dataclasses import replace

import numpy as np

from kglink.candidates import Sides
from kglink.embed.choices import DEFAULT_EMBEDDERS, slot
from kglink.embed.views import ViewBuilder
from kglink.match.cardinality import EXCLUSIVE, infer_cardinality
from kglink.match.classifier import Classifier
from kglink.match.features import Comparer
from kglink.match.judge import Verdict, judge
from kglink.match.matching import Matching
from kglink.model.known import Known
from kglink.model.pairs import NOTHING_SCORED, Pairs
from kglink.model.records import Records
from kglink.model.views import Embeddings
from kglink.pipeline.shortlist import Shortlist
from kglink.progress import SILENT, Progress
from kglink.settings import Cardinality, MatchSettings

ANCHOR = 0.3  # links above this are spread to their neighbours, weighted by their probability
SURE = 0.6  # links above this teach which properties and traits go together
TYPICAL = 0.8  # links above this teach what links look like
SETTLED = 0.9  # entities with a link above this get no new candidates
CALM = 0.01  # the rounds end when the expected number of right links changes by less than this share
MAX_ROUNDS = 14
ROUNDS_AFTER_TRAINING = 3
MIN_ANCHORS_TO_TRAIN = 100


class Rounds:
    def __init__(
        self, source: Records, target: Records, known: Known, classifier: Classifier, progress: Progress = SILENT
    ) -> None:
        self.source, self.target, self.known = source, target, known
        self.classifier, self.progress = classifier, progress
        self.matching = Matching(source, target, known, NOTHING_SCORED.with_certain(known.links))
        self.verdict: Verdict | None = None
        self.embeddings: dict[str, Embeddings] = {}  # views that no round changes, by their name among the features
        self._cardinality: Cardinality | None = None
        progress.step("Embedding the text")
        self._builder = ViewBuilder(source, target, known.alignment)
        self._comparer = Comparer(source, target, self._builder.text, known.alignment)
        self._shortlist = Shortlist(self._builder.text)
        self._open = known.open_entities(source, target)

    def run(self, settings: MatchSettings) -> Matching:
        self._cardinality = settings.cardinality
        self._until_calm(MAX_ROUNDS)
        if not settings.fast and self._train(settings.embedder):
            self._until_calm(ROUNDS_AFTER_TRAINING)
        if self.verdict and len(self.known.rejected):
            from kglink.match.adaptation import adapted

            self.matching = replace(self.matching, scored=adapted(self.verdict, self.known))
        return self.matching

    def _until_calm(self, most: int) -> None:
        for _ in range(most):
            before = self.matching.links.above(ANCHOR).probability.sum()
            self.progress.step(f"Matching, round {self.matching.rounds + 1}")
            self._round()
            after = self.matching.links.above(ANCHOR).probability.sum()
            if abs(after - before) <= CALM * (after - len(self.known.links)):
                return

    def _round(self) -> None:
        known, links = self.known, self.matching.links
        sure = links.above(SURE).pairs
        views = self._builder.given(links.above(ANCHOR).with_certain(known.shared_iris), sure)
        views = replace(views, embeddings=views.embeddings | self.embeddings)
        proposed = self._shortlist.next(views, self.verdict, self._undecided(), len(sure))
        pairs = Pairs.union(proposed, known.links, known.rejected, known.asked)
        if not len(pairs):
            return
        self.verdict = None  # frees the last round's features first
        features = self._comparer.features(pairs, views, self._builder.fields(sure), links.above(TYPICAL).pairs)
        cardinality = self._cardinality = self._cardinality or infer_cardinality(pairs, features)
        entities = min(self.source.size, self.target.size)
        self.verdict = judge(self.classifier, pairs, features, known, EXCLUSIVE[cardinality], entities)
        self.matching = replace(
            self.matching, scored=self.verdict.scored, cardinality=cardinality, rounds=self.matching.rounds + 1
        )

    def _undecided(self) -> Sides:
        """Everyone at first, so that known links get rivals too; then those who could still gain a partner."""
        if self.verdict is None:
            return self._open
        settled, exclusive = self._ends(self.matching.links.above(SETTLED).pairs), self.matching.exclusive
        return self._open[0] & ~(settled[0] & exclusive[0]), self._open[1] & ~(settled[1] & exclusive[1])

    def _train(self, embedders: tuple[str, ...]) -> bool:
        """Train the embedding models, if there are relations to learn from and entities that they could decide."""
        anchors = self.matching.links.above(SETTLED).with_certain(self.known.shared_iris).pairs
        anchored = self._ends(anchors)
        left = (
            (is_open & ~is_anchored)[records.neighbours["entity"].to_numpy()].any()
            for records, is_open, is_anchored in zip((self.source, self.target), self._open, anchored, strict=True)
        )
        if len(anchors) < MIN_ANCHORS_TO_TRAIN or not all(left):
            if embedders:
                needs = f"{MIN_ANCHORS_TO_TRAIN} sure links, and undecided entities with relations"
                self.progress.note(f"No embedder was trained: that takes {needs}.")
            return False
        from kglink.embed.trained import train

        for name in embedders or DEFAULT_EMBEDDERS:
            self.progress.step(f"Training the {name} model")
            view = train(name, self.source, self.target, anchors, self._builder.text)
            # A model flatters the pairs that it was trained on, so it gets no say about their entities.
            view.source[anchored[0]] = view.target[anchored[1]] = 0
            self.embeddings[slot(name)] = view
        return True

    def _ends(self, pairs: Pairs) -> Sides:
        """Which entities of each side are in one of `pairs`."""
        source, target = len(self.source), len(self.target)
        return np.bincount(pairs.source, minlength=source) > 0, np.bincount(pairs.target, minlength=target) > 0
