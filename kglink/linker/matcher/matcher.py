"""Scores edited and unseen records with the model of a finished run."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
import polars as pl

from kglink.core.arrays import Features, Flags, Floats, Ids
from kglink.core.assignment import TIE, End, leaders
from kglink.core.cache import recall
from kglink.core.errors import SettingsError
from kglink.core.execution import own_threads, running
from kglink.core.graph import positions
from kglink.core.guidance import Guidance
from kglink.core.pairs import Pairs
from kglink.core.records import Drafts
from kglink.core.rules import BROKEN, breaking
from kglink.core.settings import EngineSettings, ReadOptions, Settings, Side
from kglink.core.state import RunState
from kglink.index.blocking import QueryBlocking
from kglink.index.index import Index
from kglink.io.read import read_graph
from kglink.linker.authority import without_run
from kglink.linker.matcher.contest import Contests
from kglink.linker.matcher.counterparts import Counterparts
from kglink.linker.matcher.drafting import Drafting
from kglink.linker.matcher.entities import Entities, RowsOf
from kglink.linker.matcher.record import Record
from kglink.linker.matcher.ruling import rules_for
from kglink.linker.model import Model, by_id
from kglink.linker.preparation import described, described_alone, rewriter
from kglink.linker.task import Task
from kglink.progress import LOGGED, Progress
from kglink.resolve.constraints import find_constraints
from kglink.resolve.partition import ranks
from kglink.scoring.classifier import shipped
from kglink.scoring.scorer import Calibrator, Scoring

if TYPE_CHECKING:
    from kglink.features.run_fitted import RunFitted
    from kglink.scoring.adaptation import Adaptation

_LEAST_FOR_A_QUERY = 0.7  # no source entity disputes its target, so a middling probability flatters it


class Scores(NamedTuple):
    probability: Floats
    linked: Flags  # whether the pair would reach the threshold and beat its rivals
    log_odds: Floats  # the scorer's. They still move where the probability is all but 0 or 1.


class Matcher:
    """Loading takes about as long as one round of the run, and less if a project has kept its cache.

    After that, any number of threads can use it at once.
    Only the source's record can change. Everything that the run learned, and every other entity, stays as it was.
    A run that made clusters has a matcher for each two of its inputs, which `part` gives.
    """

    def __init__(self, state: RunState, task: Task | None = None) -> None:
        self.state, self.part = state, cache(self._part)
        if state.parts:
            return
        if state.correspondences is None or state.premises is None:
            advice = "Link again with --fresh." if state.cardinality == "many-to-many" else "Link without --eager."
            raise SettingsError(f"This run kept no model with which to score other records. {advice}")
        with running(EngineSettings()), own_threads():
            task = self._task = task or _task_of(state)
            self.source, self.target = Entities(task.source, "source"), Entities(task.target, "target")
            model = self._model = Model(replace(task, inputs=task.inputs.with_cache(state.cache)), shipped())
            model.cardinality, self._turn = state.cardinality, Lock()
            model.fit(model.take_over(state.premises))
            self._calibrator, model.comparer.run_fitted, model.adaptation, contests = recall(self._scored, state)
        rewrite = rewriter(task.source, state.correspondences.transformations)
        self._drafts = Drafting(self.source, self.target, model.labels.anchors, rewrite)
        self.counterparts = Counterparts(model, self.source, self.target)
        self._pairs = both_ways(state.pairs) if state.is_within else state.pairs
        self._pairs = self._pairs.filter(
            pl.col("source").is_in(self.source.nodes.implode()), pl.col("target").is_in(self.target.nodes.implode())
        )
        self._rows = {
            side.side: RowsOf(self._pairs.select(positions(side.side, side.nodes)).to_series(), len(side.nodes))
            for side in (self.source, self.target)
        }
        self._contest, self._blocking = (
            lru_cache(64)(partial(contests.around, features_of=self._features_of)),
            lru_cache(8)(self._new_blocking),
        )

    @classmethod
    def of_target(cls, data: object, progress: Progress = LOGGED) -> Self:
        """For `search` in any input, best a stored index, with no run. Records are in the target's own terms."""
        return cls(*without_run(read_graph(data, ReadOptions(side="target"), progress)))

    def _scored(self, state: RunState) -> "tuple[Calibrator, RunFitted, Adaptation | None, Contests]":
        """All that is needed of the scores of the run's pairs."""
        task, model = self._task, self._model
        is_first, scored = task.original == np.arange(len(task.original)), by_id(state.pairs, task.source, task.target)
        is_scored = is_first[scored.pairs.source] & (is_first[scored.pairs.target] if state.is_within else True)
        scores = model.score(Pairs.union(scored.pairs[is_scored], task.for_scoring.asked))
        known, sizes = replace(task.for_scoring, rules=()), (len(task.source), len(task.target))
        contests = Contests(scores, model.adapted(scores), known, model.exclusive, sizes)
        return scores.calibrator, model.comparer.run_fitted, model.adaptation, contests

    def _features_of(self, pairs: Pairs) -> Features:
        with self._turn:  # the comparisons remember the last pairs of the whole source
            return self._model.comparer.transform(self._model.comparer.placed, pairs)

    def _part(self, one: int, other: int) -> "Matcher":
        part = self.state.part(one, other)
        assert part
        return Matcher(part)

    def __contains__(self, node: str) -> bool:
        return any(node in graph.nodes for graph in self.state.graphs)

    def pairs_of(self, side: Side, node: str) -> pl.DataFrame:
        """The run's pairs for one entity, the most probable first, with the columns of `RunState.pairs`."""
        rows = self._rows[side][getattr(self, side).id(node)]
        return self._pairs[rows].sort("probability", descending=True, maintain_order=True)

    def are_kept_apart(self, source: str, target: str) -> bool:
        """Whether the inputs state that these differ, or that their classes share no member."""
        pair = Pairs(np.array([self.source.id(source)]), np.array([self.target.id(target)]))
        return bool(self._task.constraints.barriers.between(pair)[0])

    def broken_rule(self, source: str, target: str) -> tuple[str, str] | None:
        """The text of a rule that the pair breaks, and the pair's values for it."""
        pair = Pairs(np.array([self.source.id(source)]), np.array([self.target.id(target)]))
        broken = (rule for rule in self._task.constraints.rules if rule.verdicts(pair)[0] == BROKEN)
        return next(((rule.text, rule.shown(pair)) for rule in broken), None)

    def ruled_out(self, queries: Sequence[Record], targets: Sequence[Sequence[str]]) -> set[tuple[int, str]]:
        """Among the `targets` of each query, those with which it breaks a rule. A query goes by its position."""
        named = [(number, node) for number, own in enumerate(targets) for node in own if node in self.target]
        if not (named and self._task.constraints.rules):
            return set()
        pairs = Pairs.of(np.array([number for number, _ in named]), self.target.ids([node for _, node in named]))
        pairs = pairs[self._breaking(pairs, queries, self._drafts(queries, None))]
        return set(zip(pairs.source.tolist(), self.target.nodes.gather(pairs.target), strict=True))

    def score(self, source: str, target: str, edits: Sequence[Record]) -> Scores:
        """How the pair would fare against its rivals if the source entity had each of these records."""
        task, comparer, theirs = self._task, self._model.comparer, self.target.id(target)
        ours, theirs = (
            int(task.original[self.source.id(source)]),
            int(task.original[theirs] if self.state.is_within else theirs),
        )
        contest, drafts = self._contest(ours, theirs), self._drafts(edits, ours)
        pairs = Pairs(np.repeat(np.arange(len(edits)), len(contest.targets)), np.tile(contest.targets, len(edits)))
        ends, features, settled = contest.for_each(len(edits), comparer.transform(comparer.place(Index(drafts)), pairs))
        own = settled.reshape(len(edits), -1)[:, : len(contest.targets)]
        own[self._breaking(pairs, edits, drafts).reshape(own.shape) & (own == 0)] = -1
        settled[self._absent(contest.pairs, edits)] = -1
        scores = self._judged(ends, features, settled, np.tile(contest.pairs.target, len(edits)))
        asked = slice(0, None, len(contest.settled))
        is_open = (task.open[0][ours] and task.open[1][theirs]) or contest.settled[0] > 0
        return Scores(scores.probability[asked], scores.linked[asked] & is_open, scores.log_odds[asked])

    def search(self, queries: Sequence[Record], limit: int = 5, types: frozenset[str] = frozenset()) -> pl.DataFrame:
        """The best target entities for new records: `query` (a position), `target`, `probability` and `linked`.

        The records are in the source's terms. They compete neither with each other nor with the source's entities.
        With `types`, only entities of one of those classes are offered.
        """
        comparer, single = self._model.comparer, self._model.exclusive
        placed = comparer.place(Index(drafts := self._drafts(queries, None)))
        pairs = self._blocking(types).candidates(placed, len(queries), limit)
        pairs = pairs[~self._breaking(pairs, queries, drafts)]
        ends = [End(pairs.source, single[0]), End(np.arange(len(pairs)), single[1])]
        scores = self._judged(ends, comparer.transform(placed, pairs), np.zeros(len(pairs), np.float32), pairs.target)
        order = np.lexsort((-scores.log_odds, -scores.probability.round(3), pairs.source))
        order = order[ranks(pairs.source[order]) < limit]
        found = {"query": pairs.source[order], "target": self.target.nodes.gather(pairs.target[order])}
        linked = scores.linked & (scores.probability >= _LEAST_FOR_A_QUERY)
        return pl.DataFrame(found | {"probability": scores.probability[order], "linked": linked[order]})

    def _breaking(self, pairs: Pairs, records: Sequence[Record], drafts: Drafts) -> Flags:
        rules, ours = self._task.constraints.rules, drafts.original
        original = (ours, self.source.record(self.source.nodes[ours])) if rules and ours is not None else None
        return breaking(rules_for(rules, self.state.graphs[0], records, drafts.entities, original), pairs)

    def _absent(self, pairs: Pairs, edits: Sequence[Record]) -> Flags:
        """For each edit, which of the pairs have an entity that it supposes away."""
        is_absent = np.zeros((len(edits), len(pairs)), bool)
        for side, node in {rival for record in edits for rival in record.absent}:
            has_it = getattr(pairs, side) == getattr(self, side).id(node)
            is_absent |= np.outer([(side, node) in record.absent for record in edits], has_it)
        return is_absent.ravel()

    def _new_blocking(self, types: frozenset[str]) -> QueryBlocking:
        records = self._task.inputs.target.records
        typed = records.types.filter(pl.col("type").is_in(self.target.ids(sorted(types)).tolist()))["entity"].to_numpy()
        is_typed = np.bincount(typed, minlength=len(records)) > 0
        return QueryBlocking(self._model.comparer.placed, records.linkable & (is_typed | (not types)))

    def _judged(self, ends: list[End], features: Features, settled: Floats, targets: Ids) -> Scores:
        scores = self._calibrator(Scoring(self._model.classifier, ends, features, settled), targets)
        adaptation = self._model.adaptation
        probability = adaptation.probability(scores, settled) if adaptation else scores.probability
        linked = leaders(ends, probability, by=TIE) & (probability >= self.state.threshold) | (settled > 0)
        return Scores(probability, linked, scores.logits)


def _task_of(state: RunState) -> Task:
    assert state.correspondences
    settings = Settings(**state.describing or {"source_class": state.classes[0], "target_class": state.classes[1]})
    if state.is_within:
        source = target = described_alone(state.graphs[0], settings)
    else:
        source, target = described(state.graphs, settings, keep_counters=state.correspondences.is_complete)
    given = state.pairs.drop_nulls("given").select("source", "target", label="given")
    constraints = find_constraints(state.graphs, source, target, Guidance(decisions=given), settings)
    return Task.of(source, target, state.correspondences, constraints, state.cardinality, state.has_repeats)


def both_ways(pairs: pl.DataFrame) -> pl.DataFrame:
    return pl.concat([pairs, pairs.with_columns(source="target", target="source")])
