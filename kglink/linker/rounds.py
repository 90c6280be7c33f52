"""Matching in rounds: the confident links of one round are evidence in the next, and can be withdrawn there."""

from dataclasses import replace
from typing import TYPE_CHECKING

from kglink.core.execution import own_threads
from kglink.core.known import Barriers, Known
from kglink.core.pairs import NOTHING_SCORED, Pairs, Scored
from kglink.core.records import Records
from kglink.core.settings import EXCLUSIVE, Cardinality, MatchSettings
from kglink.core.views import Embeddings, Views
from kglink.features.comparer import Comparer
from kglink.features.views import ViewBuilder
from kglink.index.blocking import Shortlist
from kglink.index.search import Sides
from kglink.linker.training import trained_views
from kglink.progress import SILENT, Progress
from kglink.resolve.cardinality import infer_cardinality
from kglink.resolve.matching import Matching
from kglink.scoring.classifier import Classifier
from kglink.scoring.judge import Verdict, judge, settled

if TYPE_CHECKING:
    from kglink.scoring.adaptation import Adaptation

ANCHOR = 0.3  # links above this are spread to their neighbours, weighted by their probability
SURE = 0.6  # links above this teach which properties and traits go together
TYPICAL = 0.8  # links above this teach what links look like
SETTLED = 0.9  # entities with a link above this get no new candidates
WITHDRAWN = 0.05  # a premise that ended below this is not taken into the next run
CALM = 0.01  # the rounds end when the expected number of right links changes by less than this share
MAX_ROUNDS = 14
ROUNDS_AFTER_TRAINING = 3
MIN_LABELS_TO_ADAPT = 25  # of each answer


class Rounds:
    def __init__(
        self, source: Records, target: Records, known: Known, classifier: Classifier, progress: Progress = SILENT
    ) -> None:
        self.source, self.target, self.known = source, target, known
        self.classifier, self.progress = classifier, progress
        self.matching = Matching(source, target, known, NOTHING_SCORED.with_certain(known.links))
        self.verdict: Verdict | None = None
        self.embeddings: dict[str, Embeddings] = {}  # views that no round changes, by their name among the features
        self.premises = NOTHING_SCORED  # the links that the last round started from
        self.adaptation: Adaptation | None = None
        self._has_shrunk = False
        self._start: Scored | None = None
        self._cardinality: Cardinality | None = None
        progress.step("Embedding the text")
        self.builder = ViewBuilder(source, target, known.alignment)
        self.comparer = Comparer(source, target, self.builder.text, known.alignment)
        self._shortlist = Shortlist(self.builder.text)
        self._open = known.open_entities(source, target)

    def run(self, settings: MatchSettings) -> Matching:
        self._cardinality = settings.cardinality
        self._until_calm(MAX_ROUNDS)
        if not settings.fast:
            anchors = self.matching.links.above(SETTLED).with_certain(self.known.shared_iris).pairs
            trained = trained_views(
                self.builder, anchors, self._open, settings.embedder, self.embeddings, self.progress
            )
            self.embeddings |= trained
            self._until_calm(ROUNDS_AFTER_TRAINING if trained else 0)
        self._adapt()
        return self.matching

    def resume(self, scored: Scored, premises: Scored, cardinality: Cardinality, changed: Sides) -> None:
        """Start from an earlier run's pairs, so that only the `changed` entities look for candidates.

        Its last round is taken again from nearly the same `premises`. One more round each week would drift.
        """
        known, pairs = self.known, scored.pairs
        is_open = self._open[0][pairs.source] & self._open[1][pairs.target]
        scored = scored[is_open & ~pairs.within(known.rejected)]
        self.matching = replace(self.matching, scored=scored.with_certain(known.links), cardinality=cardinality)
        standing = premises[premises.pairs.within(scored.above(WITHDRAWN).pairs)]
        newly_sure = scored[~scored.pairs.within(standing.pairs)].above(SETTLED).pairs
        self._start = replace(self.matching, scored=standing.with_certain(Pairs.union(newly_sure, known.links))).links
        self._shortlist.resume(scored.pairs, (changed[0] & self._open[0], changed[1] & self._open[1]))

    def replay(self, premises: Scored, correlated_on: Pairs, pairs: Pairs, cardinality: Cardinality) -> Views:
        """Go through a run's last round again, and give its views."""
        self._cardinality, self.premises = cardinality, premises
        with own_threads():
            if len(correlated_on):
                self.builder.correlate(correlated_on)
            views = self._views()
            self._judge(pairs, views)
        self._adapt()
        return views

    def _adapt(self) -> None:
        if self.verdict and min(len(self.known.links), len(self.known.rejected)) >= MIN_LABELS_TO_ADAPT:
            from kglink.scoring.adaptation import Adaptation  # only now, since it loads scikit-learn

            pairs, ruling = self.verdict.scored.pairs, self.verdict.ruling
            self.adaptation = Adaptation(ruling, settled(pairs, replace(self.known, barriers=Barriers())))
            probability = self.adaptation.probability(ruling, settled(pairs, self.known))
            self.matching = replace(self.matching, scored=Scored(pairs, probability))

    def _until_calm(self, most: int) -> None:
        for _ in range(most):
            before = self.matching.links.above(ANCHOR).probability.sum()
            self.progress.step(f"Matching, round {self.matching.rounds + 1}")
            with own_threads():
                self._round()
            after = self.matching.links.above(ANCHOR).probability.sum()
            if abs(after - before) <= CALM * (after - len(self.known.links)) and self._shortlist.is_past_opening:
                return

    def _round(self) -> None:
        known, self.premises, undecided = self.known, self._next_premises(), self._undecided()
        if self.verdict:
            self._shortlist.keep(self.verdict.scored.pairs, self.verdict.contenders, undecided)
            self.verdict = None  # frees the last round's features
        views = self._views()
        proposed = self._shortlist.next(views, undecided, len(self.premises.above(SURE)))
        if len(pairs := Pairs.union(proposed, known.links, known.rejected, known.asked)):
            self._judge(pairs, views)

    def _next_premises(self) -> Scored:
        """Once the links stop growing, a new one must last for two rounds, or wrong ones would breed each other."""
        links, self._start = self._start or self.matching.links.above(ANCHOR), None
        self._has_shrunk |= bool(links.probability.sum() < self.premises.probability.sum())
        return links.averaged_with(self.premises).above(ANCHOR) if self._has_shrunk else links

    def _views(self) -> Views:
        views = self.builder.given(self.premises.with_certain(self.known.shared_iris), self.premises.above(SURE).pairs)
        return replace(views, embeddings=views.embeddings | self.embeddings)

    def _judge(self, pairs: Pairs, views: Views) -> None:
        fields = self.builder.fields(len(self.premises.above(SURE)))
        exclusive = EXCLUSIVE[self._cardinality or self.matching.cardinality]
        features = self.comparer.features(pairs, views, fields, self.premises.above(TYPICAL).pairs, exclusive)
        cardinality = self._cardinality = self._cardinality or infer_cardinality(pairs, features)
        sizes = self.source.size, self.target.size
        self.verdict = judge(self.classifier, pairs, features, self.known, EXCLUSIVE[cardinality], sizes)
        self.matching = replace(
            self.matching, scored=self.verdict.scored, cardinality=cardinality, rounds=self.matching.rounds + 1
        )

    def _undecided(self) -> Sides:
        """Everyone at first, so that known links get rivals too; then those who could still gain a partner."""
        if self.verdict is None:
            return self._open
        taken = self.matching.links.above(SETTLED).pairs.ends(len(self.source), len(self.target))
        exclusive = self.matching.exclusive
        return self._open[0] & ~(taken[0] & exclusive[0]), self._open[1] & ~(taken[1] & exclusive[1])
