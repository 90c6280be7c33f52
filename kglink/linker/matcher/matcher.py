"""Scores edited and unseen records with the same views, features and classifier as the run's last round."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np
import polars as pl

from kglink.core.arrays import Features, Flags, Floats
from kglink.core.errors import SettingsError
from kglink.core.pairs import Pairs
from kglink.core.settings import Settings, Side
from kglink.core.state import RunState
from kglink.features.drafts import DraftViews
from kglink.linker.known import find_known
from kglink.linker.matcher.contest import Contests
from kglink.linker.matcher.counterparts import Counterparts
from kglink.linker.matcher.drafting import Drafting
from kglink.linker.matcher.entities import Entities
from kglink.linker.matcher.index import TargetIndex
from kglink.linker.matcher.record import Record
from kglink.linker.preparation import described, prepared, rewriters
from kglink.linker.rounds import Rounds
from kglink.linker.state import by_id, embeddings_of
from kglink.resolve.assignment import End, leaders
from kglink.resolve.matching import TIE
from kglink.resolve.partition import ranks
from kglink.scoring.classifier import shipped
from kglink.scoring.judge import Scoring

_LEAST_FOR_A_QUERY = 0.7  # no source entity disputes its target, so a middling probability flatters it
_ANY_OTHER = ""  # a property that no input has


class Scores(NamedTuple):
    probability: Floats
    linked: Flags  # whether the pair would reach the threshold and beat its rivals
    log_odds: Floats  # the scorer's. They still move where the probability is all but 0 or 1.


class Matcher:
    """Loading takes about as long as one round of the run. After that, any number of threads can use it at once.

    Only the source's record can change. Everything that the run learned, and every other entity, stays as it was.
    """

    def __init__(self, state: RunState) -> None:
        if state.correspondences is None or state.premises is None:
            raise SettingsError("Only a run of two inputs, without --eager, can score other records.")
        self.state = state
        settings = Settings(source_class=state.classes[0], target_class=state.classes[1])
        source, target = described(state.graphs, settings, keep_counters=state.correspondences.is_complete)
        source = replace(source, properties=pl.concat([source.properties, pl.Series([_ANY_OTHER])]))
        source, target, alignment = prepared(source, target, state.correspondences)
        self.source, self.target = Entities(source, "source"), Entities(target, "target")
        self._pairs = state.pairs.filter(
            pl.col("source").is_in(self.source.nodes.implode()), pl.col("target").is_in(self.target.nodes.implode())
        )
        links, rejected = (by_id(self._pairs.filter(given=answer), source, target).pairs for answer in (True, False))
        known = replace(find_known(state.graphs, source, target), links=links, rejected=rejected, alignment=alignment)

        rounds = self._rounds = Rounds(source, target, known, shipped())
        rounds.embeddings = embeddings_of(state.premises, source, target)
        premises, correlated, scored = (
            by_id(table, source, target) for table in (state.premises.links, state.premises.correlated, self._pairs)
        )
        self._views = DraftViews(
            rounds.builder, rounds.replay(premises, correlated.pairs, scored.pairs, state.cardinality)
        )
        assert rounds.verdict
        self._referee, self._exclusive = rounds.verdict.referee, rounds.matching.exclusive
        self._contests = Contests(
            rounds.verdict, scored.probability, known, self._exclusive, (len(source), len(target))
        )
        rounds.verdict = None
        rewrite, _ = rewriters(source, target, state.correspondences)
        self._drafts = Drafting(self.source, self.target, rounds.builder.anchors, rewrite)
        self.counterparts = Counterparts(rounds.builder, self.source, self.target)
        self._open = known.open_entities(source, target)
        self._contest, self._index = lru_cache(64)(self._contests.around), lru_cache(8)(self._new_index)

    def pairs_of(self, side: Side, node: str) -> pl.DataFrame:
        """The run's pairs for one entity, the most probable first, with the columns of `RunState.pairs`."""
        rows = self._contests.rows[side == "target"][getattr(self, side).id(node)]
        return self._pairs[rows].sort("probability", descending=True, maintain_order=True)

    def are_kept_apart(self, source: str, target: str) -> bool:
        """Whether the inputs state that these differ, or that their classes share no member."""
        pair = Pairs(np.array([self.source.id(source)]), np.array([self.target.id(target)]))
        return bool(self._rounds.known.barriers.between(pair)[0])

    def score(self, source: str, target: str, edits: Sequence[Record]) -> Scores:
        """How the pair would fare against its rivals if the source entity had each of these records."""
        ours, theirs = self.source.id(source), self.target.id(target)
        contest, drafts = self._contest(ours, theirs), self._drafts(edits, ours)
        pairs = Pairs(np.repeat(np.arange(len(edits)), len(contest.targets)), np.tile(contest.targets, len(edits)))
        features = self._rounds.comparer.of_drafts(drafts, pairs, self._views.of(drafts))
        ends, features, settled = contest.for_each(len(edits), features)
        is_absent = self._absent(contest.pairs, edits)
        features["no_rival"][is_absent], settled[is_absent] = 1, -1
        scores = self._judged(ends, features, settled)
        asked = slice(0, None, len(contest.settled))
        is_open = (self._open[0][ours] and self._open[1][theirs]) or contest.settled[0] > 0
        return Scores(scores.probability[asked], scores.linked[asked] & is_open, scores.log_odds[asked])

    def search(self, queries: Sequence[Record], limit: int = 5, types: frozenset[str] = frozenset()) -> pl.DataFrame:
        """The best target entities for new records: `query` (a position), `target`, `probability` and `linked`.

        The records are in the source's terms. They compete neither with each other nor with the source's entities.
        With `types`, only entities of one of those classes are offered.
        """
        drafts = self._drafts(queries, None)
        views = self._views.of(drafts)
        pairs = self._index(types).candidates(views.terms, limit)
        ends = [End(entities) for entities in compress((pairs.source, np.arange(len(pairs))), self._exclusive)]
        features = self._rounds.comparer.of_drafts(drafts, pairs, views)
        scores = self._judged(ends, features, np.zeros(len(pairs), np.float32))
        order = np.lexsort((-scores.log_odds, -scores.probability.round(3), pairs.source))
        order = order[ranks(pairs.source[order]) < limit]
        found = {"query": pairs.source[order], "target": self.target.nodes.gather(pairs.target[order])}
        linked = scores.linked & (scores.probability >= _LEAST_FOR_A_QUERY)
        return pl.DataFrame(found | {"probability": scores.probability[order], "linked": linked[order]})

    def _absent(self, pairs: Pairs, edits: Sequence[Record]) -> Flags:
        """For each edit, which of the pairs have an entity that it supposes away."""
        is_absent = np.zeros((len(edits), len(pairs)), bool)
        for side, node in {rival for record in edits for rival in record.absent}:
            has_it = getattr(pairs, side) == getattr(self, side).id(node)
            is_absent |= np.outer([(side, node) in record.absent for record in edits], has_it)
        return is_absent.ravel()

    def _new_index(self, types: frozenset[str]) -> TargetIndex:
        records = self.target.records
        typed = records.types.filter(pl.col("type").is_in(self.target.ids(sorted(types)).tolist()))["entity"].to_numpy()
        is_typed = np.bincount(typed, minlength=len(records)) > 0
        return TargetIndex(self._rounds.builder.text, records.linkable & (is_typed | (not types)))

    def _judged(self, ends: list[End], features: Features, settled: Floats) -> Scores:
        ruling = self._referee.rule(Scoring(self._referee.classifier, ends, features), settled)
        adaptation = self._rounds.adaptation
        probability = adaptation.probability(ruling, settled) if adaptation else ruling.probability
        linked = leaders(ends, probability, by=TIE) & (probability >= self.state.threshold) | (settled > 0)
        return Scores(probability, linked, ruling.logits)
