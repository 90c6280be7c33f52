"""A linking task: the indexes to compare, and what is settled about their entities."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from kglink.core.arrays import Ids, spans
from kglink.core.cache import cached
from kglink.core.constraints import Constraints
from kglink.core.pairs import NO_PAIRS, Pairs, Scored
from kglink.core.records import Records
from kglink.core.rules import Rule, digests
from kglink.core.settings import EXCLUSIVE, Cardinality
from kglink.core.state import Correspondences
from kglink.index.index import Index, Inputs
from kglink.index.search import Sides
from kglink.linker.preparation import prepared

WORTH_COPYING = 0.005  # a pair below this is not listed again for each repeat of its source


@dataclass(frozen=True, eq=False)
class Task:
    """Of identical source records only the first is indexed and scored. The others, its repeats, get its answer."""

    inputs: Inputs
    source: Records  # with the repeats
    original: Ids  # for each source entity, the first of those that are identical to it
    constraints: Constraints
    cardinality: Cardinality | None  # to be inferred if None

    @classmethod
    def of(
        cls,
        source: Records,
        target: Records,
        correspondences: Correspondences,
        constraints: Constraints,
        cardinality: Cardinality | None = None,
        may_repeat: bool | None = None,
        indexed: Index | None = None,
    ) -> Self:
        """To find the duplicates within one input, give its records as both the source and the target.

        Unless `may_repeat` says otherwise, the source can have repeats if the cardinality does not rule them out.
        An index that is `indexed` already serves if the target stays as it is.
        """
        is_within, source = source is target, open_ended(source)
        source, target, alignment = prepared(source, source if is_within else open_ended(target), correspondences)
        if may_repeat is None:
            may_repeat = is_within or cardinality is None or not EXCLUSIVE[cardinality][1]
        original = _originals(source, constraints.rules) if may_repeat else np.arange(len(source))
        is_repeat = original != np.arange(len(source))
        distinct = Index(_without(source, is_repeat) if is_repeat.any() else source)
        indexed = indexed if indexed and indexed.records is target else Index(target)
        inputs = Inputs(distinct, distinct if is_within else indexed, alignment)
        return cls(inputs, source, original, constraints, "many-to-many" if is_within else cardinality)

    @property
    def target(self) -> Records:
        return self.source if self.inputs.are_one else self.inputs.target.records

    @cached_property
    def for_scoring(self) -> Constraints:
        """What is settled of one repeat says nothing of the others, so it is left to `resolve`."""
        given, is_alone = self.constraints, np.bincount(self.original)[self.original] == 1
        holds = is_alone[given.table["source"].to_numpy()]
        asked = Pairs.of(self.original[given.asked.source], given.asked.target)
        if self.inputs.are_one:  # a record with repeats is compared with itself
            holds &= is_alone[given.table["target"].to_numpy()]
            asked = Pairs.of(self.original[~is_alone], self.original[~is_alone])
        return replace(given, table=given.table.filter(holds), asked=asked)

    @cached_property
    def open(self) -> Sides:
        """Who looks for a partner."""
        return self.constraints.open_entities(*self.inputs.records)

    @cached_property
    def identities(self) -> Pairs:
        if not self.inputs.are_one:
            return self.constraints.shared_iris
        return Pairs(*np.tile(np.arange(len(self.source)), (2, 1))) if len(self.source.relations) else NO_PAIRS

    def with_repeats(self, scored: Scored) -> Scored:
        """Within one input a repeat is paired with its original, and otherwise with its original's candidates."""
        pairs, repeats = scored.pairs, np.flatnonzero(self.original != np.arange(len(self.original)))
        is_own = (pairs.source == pairs.target) & self.inputs.are_one
        is_shown = (scored.probability >= WORTH_COPYING) | (len(self.constraints.asked) > 0)
        copied = scored[is_own if self.inputs.are_one else is_shown]
        starts, ends = (
            np.searchsorted(copied.pairs.source, self.original[repeats], side) for side in ("left", "right")
        )
        copied, repeats = copied[spans(starts, ends - starts)], np.repeat(repeats, ends - starts)
        added = Pairs(copied.pairs.target, repeats) if self.inputs.are_one else Pairs(repeats, copied.pairs.target)
        keys = np.append(pairs.keys[~is_own], added.keys)
        return Scored(Pairs.from_keys(keys), np.append(scored.probability[~is_own], copied.probability)[keys.argsort()])


def open_ended(records: Records) -> Records:
    """With a last property that has no name, which in a query stands for any that the source lacks.

    A target gets one too, so that a stored input has the same cache on either side.
    """
    return records if records.properties.last() == "" else _with_nameless_property(records)


@cached
def _with_nameless_property(records: Records) -> Records:
    return replace(records, properties=pl.concat([records.properties, pl.Series([""])]))


def _originals(records: Records, rules: tuple[Rule, ...]) -> Ids:
    """In a graph, entities with no name are not taken for repeats: there, to be alike is common."""
    sums, everyone = digests(rules, 0, len(records)), np.arange(len(records))
    for rows in (
        records.values.select("entity", "property", "text"),
        records.names.select("entity", "text"),
        records.neighbours,
    ):
        np.add.at(sums, rows["entity"].to_numpy(), rows.drop("entity").hash_rows().to_numpy())
    telling = records.names if len(records.relations) else records.values
    may_repeat = records.linkable & (np.bincount(telling["entity"].to_numpy(), minlength=len(records)) > 0)
    _, first, group = np.unique(sums[may_repeat], return_index=True, return_inverse=True)
    everyone[may_repeat] = everyone[may_repeat][first][group]
    return everyone


@cached
def _without(records: Records, is_repeat: np.ndarray) -> Records:
    """The repeats keep their numbers, but say nothing."""

    def kept(rows: pl.DataFrame, *columns: str) -> pl.DataFrame:
        return rows.filter(~np.any([is_repeat[rows[column].to_numpy()] for column in columns], axis=0))

    return replace(
        records,
        entities=records.entities.with_columns(linkable=records.linkable & ~is_repeat),
        values=kept(records.values, "entity"),
        names=kept(records.names, "entity"),
        relations=kept(records.relations, "subject", "object"),
    )
