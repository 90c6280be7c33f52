"""Links each two of several inputs."""

from itertools import combinations

import numpy as np
import polars as pl

from kglink.core.pairs import Scored
from kglink.core.settings import EXCLUSIVE, Settings
from kglink.linker.clustering import Findings
from kglink.linker.graphs import link_graphs
from kglink.linker.known import Guidance
from kglink.linker.pool import Pool
from kglink.linker.verdicts import Verdicts
from kglink.progress import Progress
from kglink.resolve.partition import latest, scored_pairs, strongest


def link_each_pair(pool: Pool, verdicts: Verdicts, settings: Settings, progress: Progress) -> Findings:
    """An input is `single` unless some other input was found to have several partners in it."""
    links, stated, doubtful = list[Scored](), list[Scored](), list[Scored]()
    rounds, single = 0, set(range(1, len(pool.inputs) + 1))
    for (one, source), (other, target) in combinations(enumerate(pool.inputs, 1), 2):
        own = settings if one == 1 else settings.model_copy(update={"source_class": settings.target_class})
        guidance = Guidance(decisions=_decided(pool, verdicts, one, other))
        result = link_graphs(source, target, own, guidance, _OfPair(progress, f"Inputs {one} and {other}"))
        exclusive, rounds = EXCLUSIVE[result.state.cardinality], max(rounds, result.report.rounds)
        single -= {number for number, holds in zip((other, one), exclusive, strict=True) if not holds}
        # A link that this run unchained is offered again, since all the inputs together may break the chain elsewhere.
        linked = result.state.pairs.filter(pl.col("outcome").is_in(["linked", "unchained"]))
        for found, table in ((links, linked), (stated, linked.filter("given")), (doubtful, result.withheld)):
            found.append(_pooled(table, pool, one, other))
    # Where inputs share IRIs, several runs score the same pair, and their order must not matter.
    return Findings(strongest(links), latest(stated).pairs, strongest(doubtful), rounds, single=tuple(sorted(single)))


def _decided(pool: Pool, verdicts: Verdicts, one: int, other: int) -> pl.DataFrame:
    """The verdicts between two inputs, by their own names."""
    ends = pl.concat(
        pl.DataFrame({"left": left, "right": right}).with_columns(label=label)
        for pairs, label in ((verdicts.same, True), (verdicts.different, False))
        for left, right in ((pairs.source, pairs.target), (pairs.target, pairs.source))
    )
    sources = pool.members.filter(input=one).select(left="entity", source="member")
    targets = pool.members.filter(input=other).select(right="entity", target="member")
    return ends.join(sources, on="left").join(targets, on="right").select("source", "target", "label")


def _pooled(table: pl.DataFrame, pool: Pool, one: int, other: int) -> Scored:
    ends = pool.entities(table["source"], one), pool.entities(table["target"], other)
    return scored_pairs(*ends, table["probability"].to_numpy().astype(np.float32))


class _OfPair(Progress):
    def __init__(self, progress: Progress, title: str) -> None:
        self._progress, self._title = progress, title

    def step(self, name: str, done: int = 0, total: int | None = None) -> None:
        self._progress.step(f"{self._title}: {name}", done, total)

    def note(self, message: str) -> None:
        self._progress.note(f"{self._title}: {message}")
