"""The user's conditions on links, each with the values that it names."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Ids
from kglink.core.errors import InputError
from kglink.core.pairs import Pairs

BROKEN, UNKNOWN, MET = -1, 0, 1
_ROWS_AT_ONCE = 2_000_000
_TRIED = 500  # entities of each side with different values, before a rule is said to hold for no pair

Path = list[list[str]]  # for each step, the predicates that it may stand for
Operands = dict[str, pl.DataFrame]  # `entity` and `value`, under a name such as "source.born"


@dataclass(frozen=True, eq=False)
class Rule:
    text: str
    test: Callable[[pl.DataFrame], pl.Series]  # of a column for each operand. Null where a missing value decides
    paths: dict[str, Path | None]  # of the operands. None stands for the place
    ends: tuple[Operands, Operands]  # within one input, either end has them all
    is_within: bool = False

    def verdicts(self, pairs: Pairs) -> Ids:
        """The best that any combination of a pair's values gives. Within one input, either entity may be the source."""
        forward = self._verdicts(pairs, is_turned=False)
        return np.maximum(forward, self._verdicts(pairs, is_turned=True)) if self.is_within else forward

    def _verdicts(self, pairs: Pairs, *, is_turned: bool) -> Ids:
        rows, verdicts = np.ones(len(pairs), np.int64), np.full(len(pairs), BROKEN)
        for _, entities, values in self._operands(pairs, is_turned):
            counts = np.bincount(values["entity"].to_numpy(), minlength=entities.max(initial=0) + 1)
            rows *= np.maximum(counts[entities], 1)
        for part in np.split(np.arange(len(pairs)), np.flatnonzero(np.diff(rows.cumsum() // _ROWS_AT_ONCE)) + 1):
            cells = self._cells(pairs[part], is_turned)
            found = (2 * self.test(cells).cast(pl.Int64) - 1).fill_null(UNKNOWN)
            np.maximum.at(verdicts, part[cells["pair"].to_numpy()], found.to_numpy())
        return verdicts

    def _operands(self, pairs: Pairs, is_turned: bool) -> list[tuple[str, Ids, pl.DataFrame]]:
        ends = {name: name.startswith("target") != is_turned for name in self.paths}
        return [(name, (pairs.source, pairs.target)[end], self.ends[end][name]) for name, end in ends.items()]

    def _cells(self, pairs: Pairs, is_turned: bool = False) -> pl.DataFrame:
        cells = pl.DataFrame({"pair": np.arange(len(pairs))})
        for name, entities, values in self._operands(pairs, is_turned):
            cells = cells.with_columns(entity=entities[cells["pair"].to_numpy()].astype(np.int64))
            cells = cells.join(values.rename({"value": name}), on="entity", how="left")
        return cells

    def shown(self, pair: Pairs) -> str:
        """One pair's values, for a message."""
        cells = self._cells(pair)
        texts = {name: cells[name].drop_nulls().unique().sort().head(3) for name, path in self.paths.items() if path}
        return ", ".join(
            f"{name} is {' or '.join(repr(text[:80]) for text in own) or 'missing'}" for name, own in texts.items()
        )


def breaking(rules: Sequence[Rule], pairs: Pairs) -> Flags:
    is_broken = np.zeros(len(pairs), bool)
    for rule in rules:
        is_broken |= rule.verdicts(pairs) == BROKEN
    return is_broken


def digests(rules: Sequence[Rule], end: int, size: int) -> Ids:
    """Equal for the entities of one side that the rules cannot tell apart, and 0 for those that have no value."""
    sums = np.zeros(size, np.uint64)
    for number, values in enumerate(values for rule in rules for values in rule.ends[end].values()):
        np.add.at(sums, values["entity"].to_numpy(), values["value"].hash(number).to_numpy())
    return sums


def check_rules(rules: Sequence[Rule], candidates: Pairs, sizes: tuple[int, int]) -> None:
    """Refuse rules that hold for none of the `candidates`, and for no pair of a sample either."""
    if not rules:
        return
    ours, theirs = (np.unique(digests(rules, end, sizes[end]), return_index=True)[1][:_TRIED] for end in (0, 1))
    pairs = Pairs.union(candidates, Pairs.of(np.repeat(ours, len(theirs)), np.tile(theirs, len(ours))))
    verdicts = np.array([rule.verdicts(pairs) for rule in rules])
    for rule, own in zip(rules, verdicts, strict=True):
        if own.max() < MET and own.min() == BROKEN:
            values = rule.shown(pairs[np.argmax((own == BROKEN) * (1 + pairs.within(candidates)), keepdims=True)])
            raise InputError(
                f"--require {rule.text} rules out every pair that has values for it. "
                + (f"In one pair, {values}. Text must match exactly." if values else "Check the condition.")
            )
    if (verdicts == MET).any(axis=1).all() and not ((verdicts.min(axis=0) > BROKEN) & (verdicts == MET).any(0)).any():
        raise InputError("Together, the rules of --require rule out every pair. Leave one out, or join two with OR.")
