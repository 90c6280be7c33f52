"""What a run leaves behind, by name: enough to score any pair again, and to start the next run from."""

from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from kglink.core.cache import Cacheable
from kglink.core.graph import Graph
from kglink.core.settings import Cardinality


@dataclass(frozen=True, eq=False)
class Correspondences:
    properties: pl.DataFrame  # source, target, probability, inverse
    transformations: pl.DataFrame  # property (the source's; null for all), from, to, score, support
    is_complete: bool = False  # the properties are the user's own table
    is_one_way: bool = False  # only the source is respelled


@dataclass(frozen=True, eq=False)
class Premises:
    """The pseudo-labels and vectors from which the run's model is fitted again."""

    links: pl.DataFrame  # source, target, probability
    correlated: pl.DataFrame  # source, target: the links from which the correlated views were learned
    vectors: dict[str, tuple[pl.DataFrame, pl.DataFrame]]  # trained or given views; `node` and `vector` for each side


@dataclass(frozen=True, eq=False)
class RunState(Cacheable):
    graphs: tuple[Graph, Graph]
    classes: tuple[str | None, str | None]  # to which each side was kept
    cardinality: Cardinality
    threshold: float
    # Every pair of the last round, in the order of the names: source, target, probability; `given`, which is true for
    # a known link, false for a rejected pair and otherwise null; and `outcome`, which is "linked", "withheld" (tied or
    # doubtful), "unchained" (it would join things that are kept apart) or null; and the outcome's `reason`,
    # which the runs of project format 1 lack.
    pairs: pl.DataFrame
    correspondences: Correspondences | None  # None after EAGER, which uses neither these nor premises
    premises: Premises | None
    describing: dict[str, Any] = field(default_factory=dict)  # the settings for the graphs' Records and the rules
    has_repeats: bool = False  # identical source records were scored as one
    is_within: bool = False  # the two graphs are one, and a pair has the lower name first
    relations: pl.DataFrame | None = None  # the broader and narrower matches that were proposed, as links
    # For clusters: the run of each two inputs by their positions, such as "0 2", without its graphs. Several `inputs`
    # are kept here too, under the names that the pairs use.
    parts: "dict[str, RunState]" = field(default_factory=dict)
    inputs: tuple[Graph, ...] = ()

    def part(self, one: int, other: int) -> "RunState | None":
        graphs, part = self.inputs or self.graphs, self.parts.get(f"{one} {other}")
        return part and replace(part, graphs=(graphs[one], graphs[other]))
