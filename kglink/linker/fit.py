"""Fits a model in rounds: the winners of one round are the pseudo-labels of the next, and can be withdrawn there."""

import numpy as np

from kglink.core.arrays import Flags
from kglink.core.assignment import TIE, among_best, ends_of, leaders
from kglink.core.execution import current, own_threads
from kglink.core.pairs import NO_PAIRS, NOTHING_SCORED, Pairs, Scored
from kglink.core.rules import check_rules
from kglink.core.settings import Cardinality, MatchSettings
from kglink.core.state import RunState
from kglink.features.comparison import ANCHOR, FEW_LINKS, PLAUSIBLE, SETTLED, SURE, TYPICAL
from kglink.index.blocking import Blocking
from kglink.index.search import Sides
from kglink.linker.meanings import meanings
from kglink.linker.model import Model, by_id
from kglink.linker.pruning import pruned
from kglink.linker.training import trained_views
from kglink.progress import SILENT, Progress
from kglink.resolve.linkage import implied
from kglink.scoring.cardinality import infer_cardinality
from kglink.scoring.scorer import CONTENDERS, Scores, score

CALM = 0.01  # the rounds end when the expected number of right links changes by less than this share
REPEATING = 0.03  # or when the second round's links differ by less than this share from the first's typical ones
ALIKE, NEARLY_ALL = 0.7, 0.9  # the similarity of two names, and the share of links that have it
MAX_ROUNDS = 14
MAX_ROUNDS_WITHIN = 4  # with no rival to stop them, clusters would creep on from one lookalike to the next
ROUNDS_AFTER_TRAINING = 3
INFERRING_ROUND = 2  # the first in which conflicts are weighed, so that relatives are not taken for copies


class Rounds:
    def __init__(self, model: Model, progress: Progress = SILENT, inferred: Cardinality | None = None) -> None:
        """A cardinality that an earlier pass has `inferred` takes the place of this one's own inference."""
        self._inferred = inferred
        self.model, self.task, self.progress = model, model.task, progress
        self.count, self.scored = 0, NOTHING_SCORED.with_certain(self.task.for_scoring.links)
        self.scores: Scores | None = None
        self._blocking = Blocking(is_within=self.task.inputs.are_one)
        self._has_shrunk, self._is_inferring = False, self.task.cardinality is None
        self._start: Scored | None = None
        self._first = NO_PAIRS  # the first round's contenders

    def run(self, settings: MatchSettings) -> Scored:
        self.settle(settings)
        return self.finish(settings)

    def settle(self, settings: MatchSettings) -> Scored:
        """The rounds before any embeddings are trained. It gives their winners."""
        task, model = self.task, self.model
        if vectors := meanings(*task.inputs.records, settings, self.progress):
            model.vectors["meaning"] = vectors
        self._until_calm(MAX_ROUNDS_WITHIN if task.inputs.are_one else MAX_ROUNDS)
        return self._winners(self.scored)

    def finish(self, settings: MatchSettings) -> Scored:
        task, model = self.task, self.model
        if not (settings.fast or task.inputs.are_one):
            anchors = self._winners(self.scored).above(TYPICAL).with_certain(task.identities).pairs
            trained = trained_views(task.inputs, anchors, task.open, settings.embedder, model.vectors, self.progress)
            model.vectors |= current().kept(trained)
            if trained:  # the first round may withdraw as many links as it adds, which only looks calm
                self._until_calm(1)
                self._until_calm(ROUNDS_AFTER_TRAINING - 1, CALM / 4)
        return Scored(self.scored.pairs, model.adapted(self.scores)) if self.scores else self.scored

    def resume(self, previous: RunState, changed: Sides) -> None:
        """Start from an earlier run's pairs, so that only the `changed` entities look for candidates.

        Its last round is taken again from nearly the same pseudo-labels. One more round each week would drift.
        """
        assert previous.premises
        known, is_open, sides = self.task.for_scoring, self.task.open, self.task.inputs.records
        # A pair that was given would still be certain, although the seed or the decision may have been withdrawn.
        scored = by_id(previous.pairs.filter(previous.pairs["given"].is_null()), *sides)
        given = by_id(previous.pairs.filter(previous.pairs["given"].is_not_null()), *sides).pairs
        pairs, winners = scored.pairs, self.model.take_over(previous.premises)
        scored = scored[is_open[0][pairs.source] & is_open[1][pairs.target] & ~pairs.within(known.rejected)]
        self.model.cardinality, self._is_inferring = self.task.cardinality or previous.cardinality, False
        self.scored = scored.with_certain(known.links)
        standing = winners[winners.pairs.within(Pairs.union(scored.pairs, known.asked))]
        newly_sure = scored[~scored.pairs.within(standing.pairs)].above(SETTLED).pairs
        self._start = self._winners(standing.with_certain(Pairs.union(newly_sure, known.links)))
        # Besides the changed, those ask who were refused a partner or had no candidate, perhaps for not being linkable.
        sizes = len(sides[0]), len(sides[1])
        refused, paired = Pairs.union(known.rejected, given).ends(*sizes), scored.pairs.ends(*sizes)
        ours, theirs = ((changed[side] | refused[side] | ~paired[side]) & is_open[side] for side in (0, 1))
        self._blocking.resume(scored.pairs, (ours, theirs))

    def _winners(self, scored: Scored) -> Scored:
        """The known links and the pairs that beat all their rivals."""
        leads = leaders(ends_of(scored.pairs, self.model.exclusive), scored.probability, by=TIE)
        return scored[leads | scored.pairs.within(self.task.for_scoring.links)].above(PLAUSIBLE)

    def _until_calm(self, most: int, calm: float = CALM) -> None:
        can_spread = all(len(side.relations) for side in self.task.inputs.records) or self.task.inputs.are_one
        for _ in range(most):
            before = self._winners(self.scored).above(ANCHOR).probability.sum()
            self.progress.step(f"Matching, round {self.count + 1}")
            with own_threads():
                self._round()
            links = self._winners(self.scored).above(ANCHOR)
            is_calm = abs(links.probability.sum() - before) <= calm * (
                links.probability.sum() - len(self.task.for_scoring.links)
            )
            may_be_chance = self.scores is not None and self.scores.calibrator.among_coincidences
            could_spread = can_spread and len(links) and not may_be_chance
            has_nothing_to_teach = len(links.above(SURE)) < FEW_LINKS and not could_spread
            if has_nothing_to_teach and self.count == 1:
                return
            if (is_calm and self._blocking.is_past_opening) or self._are_the_labels(links):
                return

    def _are_the_labels(self, links: Scored) -> bool:
        """Whether a round has found just the links that it learnt from, so that the next would repeat it."""
        if self.count != INFERRING_ROUND:
            return False
        changed = np.setxor1d(links.pairs.keys, self.model.winners.above(TYPICAL).pairs.keys, assume_unique=True)
        return len(changed) <= REPEATING * len(links)

    def _round(self) -> None:
        model, known, undecided = self.model, self.task.for_scoring, self._undecided()
        is_spelt_alike = self.scores is not None and self._is_spelt_alike(self.scores)
        if self.scores:
            self._first = current().kept(self.scored.pairs[self.scores.contenders]) if self.count == 1 else self._first
            self._blocking.keep(self.scored.pairs, self._contenders(self.scores, undecided))
            self.scores = None  # frees the last round's features
        model.fit(self._next_labels())
        views = {name: view for name, view in model.comparer.placed.items() if name != "spelling" or not is_spelt_alike}
        proposed = [self._blocking.next(views, undecided, len(model.labels.sure))]
        if self.task.inputs.are_one:
            proposed.append(implied(model.winners.above(ANCHOR), len(self.task.source)))
        if self._is_inferring and self.count == INFERRING_ROUND and not all(model.exclusive):
            proposed.append(self._first)  # some were dropped for a partner that now proves not to be the only one
        candidates = Pairs.union(*proposed)
        if self.count == 0:
            check_rules(known.rules, candidates, (len(self.task.source), len(self.task.target)))
        allowed = pruned(candidates, self.task, model.comparer)
        if len(pairs := Pairs.union(allowed, known.links, known.rejected, known.asked)):
            pairs = current().kept(pairs.with_keys())
            del proposed, candidates, allowed
            self.scores, self.count = model.score(pairs), self.count + 1
            if self._is_inferring and self.count == INFERRING_ROUND:
                model.cardinality = self._inferred or infer_cardinality(self.scores)
                if not all(model.exclusive):
                    self.scores = score(model.classifier, self.scores.candidates, model.exclusive)
            self.scored = self.scores.scored

    def _contenders(self, scores: Scores, undecided: Sides) -> Flags:
        """Most entities of a larger input are nobody's choice. Their pairs with settled entities tell nothing more."""
        pairs, logits, (sources, targets) = scores.candidates.pairs, scores.calibrated.logits, scores.candidates.sizes
        few, many = (pairs.source, pairs.target)[:: 1 if sources <= targets else -1]
        is_chosen = np.isin(many, many[among_best(few, logits, CONTENDERS)])
        return scores.contenders & (is_chosen | undecided[sources > targets][few])

    def _is_spelt_alike(self, scores: Scores) -> bool:
        """Whether the links' names look alike. Then the learnt spellings would propose what the plain ones have."""
        alike = scores.candidates.features["names.dice"][scores.calibrated.probability > SURE] > ALIKE
        return bool(np.count_nonzero(alike) > NEARLY_ALL * len(alike))

    def _next_labels(self) -> Scored:
        """Once the links stop growing, a new one must last for two rounds, or wrong ones would breed each other."""
        winners, before, self._start = self._start or self._winners(self.scored), self.model.winners, None
        self._has_shrunk |= bool(winners.above(ANCHOR).probability.sum() < before.above(ANCHOR).probability.sum())
        return winners.averaged_with(before).above(PLAUSIBLE) if self._has_shrunk else winners

    def _undecided(self) -> Sides:
        """Everyone at first, so that known links get rivals too; then those who could still gain a partner."""
        is_open, single = self.task.open, self.model.exclusive
        if self.scores is None:
            return is_open
        taken = self._winners(self.scored).above(SETTLED).pairs.ends(*map(len, is_open))
        return is_open[0] & ~np.logical_and(taken[0], single[0]), is_open[1] & ~np.logical_and(taken[1], single[1])
