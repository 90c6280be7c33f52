"""From the pairs that a search found to guarded clusters, their links, and the pairs that are withheld."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Ids, looked_up
from kglink.core.constraints import Constraints
from kglink.core.pairs import NO_PAIRS, Pairs, Scored
from kglink.core.rules import breaking
from kglink.core.state import RunState
from kglink.linker.pool import Pool
from kglink.resolve.axioms import barriers
from kglink.resolve.guard import accepted, clashes, pair_rules, rules_of
from kglink.resolve.partition import best_in_each, components, latest, pair_keys, pairs_within, unordered
from kglink.resolve.reasons import reasons

MAX_PAIRED = 200  # in a larger cluster the first member is linked to each other one, since the pairs would be too many


@dataclass(frozen=True, eq=False)
class Findings:
    """Pairs of a pool's entities, the lower first."""

    links: Scored
    stated: Pairs  # links that the inputs themselves settle
    doubtful: Scored
    unlike: Scored  # scored below the threshold
    single: tuple[int, ...]  # the inputs that have one member in a cluster at most
    rounds: int
    parts: dict[str, RunState]  # as in `RunState`


@dataclass(frozen=True, eq=False)
class Clustering:
    cluster: Ids
    links: Scored  # each pair of a cluster, if the predicate is transitive
    known: Pairs
    implied: Flags  # which of these only a chain joins
    withheld: Scored  # the best pair between two clusters
    reasons: pl.DataFrame  # for each withheld pair: `reason`, and the `chain` of names that it would have closed


def clustered(pool: Pool, findings: Findings, constraints: Constraints, *, is_transitive: bool = True) -> Clustering:
    known, confirmed = Pairs.union(findings.stated, constraints.links), constraints.pairs(origin="decision", same=True)
    offered = findings.links.with_certain(known)
    every = latest([findings.doubtful, offered])
    rules = pair_rules(constraints.rejected, "labelled different"), _stated_rules(pool, every.pairs, confirmed)
    strength = offered.probability.astype(np.float32)
    for certain in (known, constraints.links, confirmed):
        strength += offered.pairs.within(certain)
    # A member that lacks a value can join two that break a rule. Such pairs are only known once the clusters are.
    ruled_out, by_people = NO_PAIRS, components(constraints.links, len(pool))
    while True:
        apart = rules_of(*rules, _one_of_each(pool, findings.single, known), pair_rules(ruled_out, "ruled out"))
        kept = offered[accepted(offered.pairs, strength, apart, len(pool))]
        cluster = components(kept.pairs, len(pool))
        links = _all_pairs(kept, cluster) if is_transitive else kept
        broken = links.pairs[breaking(constraints.rules, links.pairs)]
        if not len(broken := broken[by_people[broken.source] != by_people[broken.target]]):
            break
        ruled_out = Pairs.union(ruled_out, broken)

    # A pair that is itself known to be different needs no second look, nor does a doubtful pair of the same clusters.
    every = every[cluster[every.pairs.source] != cluster[every.pairs.target]]
    is_direct, is_barred = (
        clashes(every.pairs, among, rules_of(*rules))["reason"].is_not_null().to_numpy()
        for among in (np.arange(len(pool)), cluster)
    )
    every = every[~is_direct & (~is_barred | every.pairs.within(offered.pairs))]
    between = pair_keys(cluster[every.pairs.source], cluster[every.pairs.target])
    withheld = every[np.sort(best_in_each(between, every.probability))]
    why = reasons(withheld.pairs, cluster, kept.pairs, apart, findings.unlike, pool.graph.nodes)
    return Clustering(cluster, links, known, ~links.pairs.within(kept.pairs), withheld, why)


def _stated_rules(pool: Pool, linked: Pairs, confirmed: Pairs) -> pl.DataFrame:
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


def _one_of_each(pool: Pool, single: tuple[int, ...], known: Pairs) -> pl.DataFrame:
    """Members that known links join count as one: those links are facts, and the cardinality is only inferred."""
    members = pool.members.filter(pl.col("input").is_in(single), ~pl.col("is_cited"))
    side = components(known, len(pool))[members["entity"].to_numpy()]
    return members.with_columns(rule="input", side=side, reason=pl.format("both of input {}", "input"))


def _all_pairs(kept: Scored, cluster: Ids) -> Scored:
    """A pair that only a chain joins gets the probability of its cluster's weakest link."""
    sizes, members = np.bincount(cluster), np.argsort(cluster, kind="stable")
    first = members[np.cumsum(sizes) - sizes]
    is_large = sizes[cluster[members]] > MAX_PAIRED
    small, large = members[~is_large], members[is_large]
    pairs = Pairs.union(pairs_within(small, cluster[small]), unordered(first[cluster[large]], large))
    weakest = np.ones(len(sizes), np.float32)
    np.minimum.at(weakest, cluster[kept.pairs.source], kept.probability)
    return Scored(pairs, looked_up(kept.pairs.keys, kept.probability, pairs.keys, weakest[cluster[pairs.source]]))
