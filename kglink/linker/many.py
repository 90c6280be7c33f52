"""Links each two of a pool's inputs, or its only one with itself."""

from dataclasses import replace
from itertools import combinations

import polars as pl

from kglink.core.constraints import Constraints
from kglink.core.graph import positions
from kglink.core.guidance import Guidance
from kglink.core.pairs import Scored
from kglink.core.settings import DESCRIBING, EXCLUSIVE, Settings
from kglink.core.state import RunState
from kglink.linker.clustering import Findings
from kglink.linker.graphs import link_graphs
from kglink.linker.pool import Pool
from kglink.progress import Progress
from kglink.resolve.partition import scored_pairs, strongest


def link_each_pair(
    pool: Pool, constraints: Constraints, previous: RunState | None, settings: Settings, progress: Progress
) -> Findings:
    """An input is `single` unless some other input was found to have several partners in it."""
    given = constraints.table.select(pl.lit(pool.graph.nodes).gather(end).alias(end) for end in ("source", "target"))
    given = given.with_columns(constraints.table["origin"], label=constraints.table["same"])
    given, is_alone = pl.concat([given, given.with_columns(source="target", target="source")]), len(pool.inputs) == 1
    parts, rounds, single = dict[str, RunState](), 0, set(range(1, len(pool.inputs) + 1))
    as_source = {name: getattr(settings, name.replace("source", "target")) for name in DESCRIBING}
    for one, other in [(0, 0)] if is_alone else combinations(range(len(pool.inputs)), 2):
        own = settings.model_copy(update=as_source) if one else settings
        result = link_graphs(
            pool.named[one],
            pool.named[other],
            own,
            Guidance(decisions=given, previous=previous and previous.part(one, other)),
            progress if is_alone else _OfPair(progress, f"Inputs {one + 1} and {other + 1}"),
            records=(pool.records[0], pool.records[0]) if is_alone else None,
        )
        exclusive, rounds = EXCLUSIVE[result.report.cardinality], max(rounds, result.report.rounds)
        single -= {number + 1 for number, holds in zip((other, one), exclusive, strict=True) if not holds}
        parts[f"{one} {other}"] = replace(result.state, graphs=None)  # type: ignore[arg-type]

    members = pool.graph.nodes.gather(pool.members["entity"]).implode()  # an ontology's properties are none

    def pooled(wanted: pl.Expr) -> Scored:
        """Where inputs share IRIs, several runs score the same pair, and their order must not matter."""
        found = []
        for part in parts.values():
            rows = part.pairs.filter(wanted, pl.col("source").is_in(members))
            rows = rows.with_columns(positions(end, pool.graph.nodes) for end in ("source", "target"))
            ends = rows.select("source", "target").cast(pl.Int64).to_numpy().T
            found.append(scored_pairs(ends[0], ends[1], rows["probability"].to_numpy()))
        return strongest(found)

    # A link that one run unchained is offered again, since all the inputs together may break the chain elsewhere.
    is_offered, is_unlike = pl.col("outcome").is_in(["linked", "unchained"]), pl.col("reason") == "below_threshold"
    links, stated, doubtful = (
        pooled(is_offered),
        pooled(is_offered & pl.col("given")),
        pooled(pl.col("outcome") == "withheld"),
    )
    return Findings(links, stated.pairs, doubtful, pooled(is_unlike & is_alone), tuple(sorted(single)), rounds, parts)


class _OfPair(Progress):
    def __init__(self, progress: Progress, title: str) -> None:
        self._progress, self._title = progress, title

    def step(self, name: str, done: int = 0, total: int | None = None) -> None:
        self._progress.step(f"{self._title}: {name}", done, total)

    def note(self, message: str) -> None:
        self._progress.note(f"{self._title}: {message}")
