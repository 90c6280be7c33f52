"""From the pairs that a search found to guarded clusters, their links, and the pairs that are withheld."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Ids, looked_up
from kglink.core.pairs import NOTHING_SCORED, Pairs, Scored
from kglink.linker.pool import Pool
from kglink.linker.verdicts import Verdicts, stated_rules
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
    rounds: int
    unlike: Scored = NOTHING_SCORED  # scored below the threshold
    single: tuple[int, ...] = ()  # the inputs that have one member in a cluster at most


@dataclass(frozen=True, eq=False)
class Clustering:
    cluster: Ids
    links: Scored  # each pair of a cluster
    implied: Flags  # which of these only a chain joins
    withheld: Scored  # the best pair between two clusters
    reasons: pl.DataFrame  # for each withheld pair: `reason`, and the `chain` of names that it would have closed


def clustered(pool: Pool, findings: Findings, verdicts: Verdicts) -> Clustering:
    known = Pairs.union(findings.stated, verdicts.same)
    offered = findings.links.with_certain(known)
    every = latest([findings.doubtful, offered])
    rules = pair_rules(verdicts.different, "labelled different"), stated_rules(pool, every.pairs, verdicts.confirmed)
    apart = rules_of(*rules, _one_of_each(pool, findings.single, known))
    strength = offered.probability.astype(np.float32)
    for certain in (known, verdicts.same, verdicts.confirmed):
        strength += offered.pairs.within(certain)
    kept = offered[accepted(offered.pairs, strength, apart, len(pool))]
    cluster = components(kept.pairs, len(pool))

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
    links = _all_pairs(kept, cluster)
    return Clustering(cluster, links, ~links.pairs.within(kept.pairs), withheld, why)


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
