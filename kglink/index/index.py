"""What is known of one input alone, and the two such indexes that a task compares."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from threading import Lock
from typing import Any, TypeVar

import polars as pl

from kglink.core.arrays import Floats, Ids, looked_up
from kglink.core.cache import Cacheable, recall
from kglink.core.pairs import Pairs
from kglink.core.records import Records

Part = TypeVar("Part")
ALIGNED = pl.Schema({"property": pl.UInt32, "property_target": pl.UInt32, "probability": pl.Float64})


class Index:
    """Records, and the tables made from them alone. A batch of query records is indexed like a whole input."""

    def __init__(self, records: Records) -> None:
        self.records = records
        self._parts: dict[tuple[object, ...], Any] = {}
        self._turns: dict[tuple[object, ...], Lock] = {}

    def __len__(self) -> int:
        return len(self.records)

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_turns": {}}

    def part(self, build: Callable[..., Part], *arguments: object) -> Part:
        """`build(records, *arguments)`, made on first use. A stored input keeps it on disk, if it is only data."""
        if (key := (build, *arguments)) not in self._parts:
            with self._turns.setdefault(key, Lock()):  # or two threads that need it would both make it
                if key not in self._parts:
                    self._parts[key] = recall(build, self.records, *arguments)
        part: Part = self._parts[key]
        return part


@dataclass(frozen=True, eq=False)
class Alignment:
    """Properties that are known, or thought, to correspond."""

    pairs: pl.DataFrame = field(default_factory=ALIGNED.to_frame)
    is_complete: bool = False  # the user's own table: no other properties are compared with each other

    def probability(self, properties: Pairs) -> Floats:
        """That each pair of properties corresponds, or 0."""
        return looked_up(*self._by_key, properties.keys, 0.0)

    @cached_property
    def _by_key(self) -> tuple[Ids, Floats]:
        source, target, probability = self.pairs.sort("property", "property_target")
        return Pairs(source.cast(pl.Int64).to_numpy(), target.cast(pl.Int64).to_numpy()).keys, probability.to_numpy()


@dataclass(frozen=True, eq=False)
class Inputs(Cacheable):
    """They have a cache when a finished run is loaded again, for what was learned from both."""

    source: Index
    target: Index
    alignment: Alignment = Alignment()

    @property
    def are_one(self) -> bool:
        """Whether an input is compared with itself. A pair then has the lower entity first."""
        return self.source is self.target

    @property
    def records(self) -> tuple[Records, Records]:
        return self.source.records, self.target.records
