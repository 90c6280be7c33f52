"""What the user and the inputs have settled about the entities of a pool."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from kglink.core.errors import InputError
from kglink.core.pairs import NO_PAIRS, Pairs
from kglink.linker.known import Guidance
from kglink.linker.pool import Pool
from kglink.progress import Progress
from kglink.resolve.axioms import barriers
from kglink.resolve.partition import components, unordered


@dataclass(frozen=True, eq=False)
class Verdicts:
    same: Pairs
    different: Pairs
    confirmed: Pairs  # those of the same that a person decided

    @classmethod
    def of(cls, pool: Pool, guidance: Guidance, progress: Progress) -> Self:
        """Decisions overrule seeds and labels, and may name entities that are gone."""
        seeds = None if guidance.seeds is None else guidance.seeds.with_columns(label=True)
        (seeded, _), (same, different), (confirmed, rejected) = (
            (NO_PAIRS, NO_PAIRS) if pairs is None else _by_label(pool.located(pairs, what, told))
            for pairs, what, told in (
                (seeds, "seeds", progress),
                (guidance.labels, "labels", progress),
                (guidance.decisions, "decisions", None),
            )
        )
        same = Pairs.union(seeded, same)
        if len(both := same[same.within(different)]):
            names = "' and '".join(pool.graph.nodes.gather([both.source[0], both.target[0]]))
            raise InputError(f"'{names}' are given both as a match and as no match. Remove the row that is wrong.")
        group = components(confirmed, len(pool))
        same, different = same[~same.within(rejected)], different[group[different.source] != group[different.target]]
        return cls(Pairs.union(same, confirmed), Pairs.union(different, rejected), confirmed)


def _by_label(pairs: pl.DataFrame) -> tuple[Pairs, Pairs]:
    same, different = (pairs.filter(label=label).select("source", "target").to_numpy().T for label in (True, False))
    return unordered(*same), unordered(*different)


def stated_rules(pool: Pool, linked: Pairs, confirmed: Pairs) -> pl.DataFrame:
    """What OWL statements keep apart, as a frame of `APART`. What is `confirmed` against a rule gets its own side."""
    stated = barriers([pool.graph], pool.graph.nodes, pool.graph.nodes.clear())
    concerned = pl.Series(np.concatenate([linked.source, linked.target]))
    members = stated.members.filter(pl.col("entity").is_in(concerned.implode()))
    rules = members.join(stated.rules, on="group")
    rules = rules.with_columns(group=components(confirmed, len(pool))[rules["entity"].to_numpy()])
    is_overruled = (pl.col("side").n_unique().over("group", "rule") > 1) & pl.col("entity").is_in(
        pl.Series(np.concatenate([confirmed.source, confirmed.target])).implode()
    )
    side = pl.when(is_overruled).then(-1 - pl.col("group")).otherwise("side")
    return rules.with_columns(side=side, reason=pl.lit("stated to be different"))
