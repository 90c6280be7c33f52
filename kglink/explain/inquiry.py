"""One pair of a run: its facts side by side, the edits to try, and the model that scores them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl

from kglink.core.records import Records
from kglink.core.settings import EXCLUSIVE, Side
from kglink.core.text.normalize import MAX_TEXT_LENGTH
from kglink.explain.pairing import Comparison, pair_neighbours, pair_values
from kglink.explain.space import Space
from kglink.explain.steps import away, towards, without
from kglink.explain.trials import Model
from kglink.linker.matcher import Matcher, Record, Scores
from kglink.linker.matcher.contest import RIVAL_SOURCES, RIVAL_TARGETS
from kglink.prepare.describe.name_roles import MAIN


class Inquiry:
    def __init__(self, matcher: Matcher, source: str, target: str) -> None:
        self._matcher, self._source, self._target = matcher, source, target
        self.record = matcher.source.record(source)
        self._counterpart = _counterpart(matcher, self.record)
        self.pair = self._beside(target)
        ends = (matcher.source, source), (matcher.target, target)
        self.points = np.vstack(
            [side.records.entities[side.id(node), ["latitude", "longitude"]] for side, node in ends]
        )
        self.model = Model(self.score, self.record)

    def score(self, records: Sequence[Record]) -> Scores:
        return self._matcher.score(self._source, self._target, list(map(_as_read, records)))

    def space(self, is_linked: bool) -> Space:
        if not is_linked:
            return Space(self.record, towards(self.pair))
        foil = self._foil()
        return Space(self.record, away(self.pair, None if foil is None else self._beside(foil)))

    def space_with_rivals(self) -> Space:
        """The steps towards the target, and for each of the pair's strongest rivals one that takes it away."""
        matcher, steps = self._matcher, list(towards(self.pair))
        of_source, of_target = EXCLUSIVE[matcher.state.cardinality]
        targets = matcher.pairs_of("source", self._source).filter(pl.col("target") != self._target)
        sources = matcher.pairs_of("target", self._target).filter(pl.col("source") != self._source)
        rivals: dict[Side, pl.DataFrame] = {
            "target": targets.head(RIVAL_TARGETS // 2 * of_source),
            "source": sources.head(RIVAL_SOURCES * of_target),
        }
        steps += [without(side, *row) for side, own in rivals.items() for row in own.select(side, "probability").rows()]
        return Space(self.record, steps)

    def _beside(self, target: str) -> Comparison:
        matcher, theirs = self._matcher, self._matcher.target.record(target)
        values = pair_values(self.record, theirs, self._counterpart)
        columns = matcher.state.graphs[0].predicates if matcher.state.graphs[0].is_table else None
        return Comparison(values, pair_neighbours(matcher, self.record, theirs), columns is None, columns)

    def _foil(self) -> str | None:
        """The target entity that the source most nearly is instead, or else any other."""
        others = self._matcher.pairs_of("source", self._source).filter(pl.col("outcome").ne_missing("linked"))["target"]
        if others.is_empty():
            entities = self._matcher.target
            others = entities.nodes.gather(np.flatnonzero(entities.records.linkable)[:2])
        return next((other for other in others if other != self._target), None)


def _as_read(record: Record) -> Record:
    """A huge literal would otherwise be copied for each edit."""
    if all(len(value.text) <= MAX_TEXT_LENGTH for value in record.values):
        return record
    return replace(record, values=tuple(value._replace(text=value.text[:MAX_TEXT_LENGTH]) for value in record.values))


def _counterpart(matcher: Matcher, record: Record) -> Callable[[str], str]:
    """An aligned property comes before the one that agrees most, which for a name may be a long description.

    In a graph, one that the entity has comes first of all: a book's `name` may be its `title`, and a person's not.
    """
    assert matcher.state.correspondences
    source = matcher.source.records
    aligned = matcher.state.correspondences.properties.sort("probability", descending=True)
    rows = aligned.filter(aligned["source"].is_in(source.properties.implode())).select("source", "target").rows()
    held = set() if matcher.state.graphs[0].is_table else {value.property for value in record.values}
    our_names, their_names = _naming(source), _naming(matcher.target.records)

    @cache
    def counterpart(name: str) -> str:
        options = [*(own for own, other in rows if other == name), matcher.counterparts.of_value(name)]
        options += our_names if name in their_names else []
        return next((option for option in options if option in held), options[0])

    return counterpart


def _naming(records: Records) -> list[str]:
    return records.properties.gather(records.name_roles.filter(role=MAIN)["property"]).sort().to_list()
