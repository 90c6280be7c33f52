"""From probabilities and constraints to each pair's outcome, with its reason."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl
from scipy.special import expit, logit

from kglink.core.arrays import Flags, Floats, Ids, looked_up
from kglink.core.assignment import TIE, End, Exclusive, ends_of, leaders
from kglink.core.constraints import Barriers, Constraints
from kglink.core.groups import best_of
from kglink.core.pairs import Pairs, Scored
from kglink.core.rules import breaking
from kglink.core.settings import MatchSettings
from kglink.resolve.guard import accepted, rules_of
from kglink.resolve.linkage import average_linkage

DOUBTFUL = 0.1  # an unlinked pair above this is worth a person's look
DOUBTFUL_TIE = 0.02  # tied pairs pull each other far down
CLEARLY = 0.85  # log-odds by which a score must cross the threshold to change an earlier run's answer: 0.3 and 0.7
RIVAL = 0.2  # the probability from which a pair puts the other pairs of its entities in doubt


@dataclass(frozen=True, eq=False)
class Earlier:
    """An earlier run's answers. They hold for the entities that nothing has happened to since."""

    links: Pairs
    unchanged: tuple[Flags, Flags]

    def leaning(self, scored: Scored) -> Floats:
        pairs = scored.pairs
        holds = self.unchanged[0][pairs.source] & self.unchanged[1][pairs.target]
        rivals = pairs[~holds & (scored.probability > RIVAL)]  # new or changed, and so a cause
        holds &= ~np.isin(pairs.source, rivals.source) & ~np.isin(pairs.target, rivals.target)
        leaning: Floats = expit(
            logit(scored.probability) + np.where(pairs.within(self.links), CLEARLY, -CLEARLY) * holds
        )
        return leaning


@dataclass(frozen=True, eq=False)
class Problem:
    scored: Scored
    constraints: Constraints
    linkable: tuple[Flags, Flags]
    exclusive: Exclusive
    original: Ids  # for each source entity, the first of those that are identical to it
    is_within: bool = False
    earlier: Earlier | None = None
    revised: dict[str, Pairs] = field(default_factory=dict)  # by reason: the pairs whose score is not the classifier's


@dataclass(frozen=True, eq=False)
class Resolution:
    scored: Scored
    table: pl.DataFrame  # `given`, `outcome` and `reason` for each of those pairs, as in `RunState.pairs`
    threshold: float

    def having(self, outcome: str) -> Scored:
        return self.scored[self.table["outcome"].eq_missing(outcome).to_numpy()]

    @cached_property
    def found(self) -> Scored:
        """The links that were not known before."""
        return self.scored[(self.table["outcome"].eq_missing("linked") & self.table["given"].is_null()).to_numpy()]


def resolve(problem: Problem, settings: MatchSettings) -> Resolution:
    constraints = problem.constraints
    pairs = Pairs.union(problem.scored.pairs, constraints.links, constraints.rejected)
    settled = constraints.settled(pairs)
    probability = looked_up(problem.scored.pairs.keys, problem.scored.probability, pairs.keys, 0.0)
    scored = Scored(pairs, np.where(settled == 0, probability, settled > 0).astype(np.float32))
    strength = problem.earlier.leaning(scored) if problem.earlier else scored.probability
    is_linkable = problem.linkable[0][pairs.source] & problem.linkable[1][pairs.target]
    leads, is_best = (_leading(problem, pairs, strength, by) for by in (TIE, -TIE))

    threshold = settings.min_probability
    if settings.precision:  # it aims at half the errors that are allowed, since its estimate can be that far off
        threshold = max(
            threshold, _threshold_for((1 + settings.precision) / 2, scored[leads & is_linkable & (settled == 0)])
        )
    passes = is_linkable & ((settled > 0) | leads & (strength >= threshold))
    breaks, holds = np.zeros(len(pairs), bool), passes
    if problem.is_within:  # chains are judged once all the clusters are known
        holds = passes & (_in_one_cluster(problem, pairs, strength, threshold) | (settled > 0))
    else:
        breaks = _breaking_barriers(scored, passes, constraints.barriers)
    is_linked = holds & ~breaks

    is_taken = np.zeros(len(pairs), bool)
    for end in ends_of(pairs, problem.exclusive):
        is_taken |= end.is_exclusive & np.isin(end.entities, end.entities[is_linked])
    is_tied = is_best & ~leads
    is_doubtful = scored.probability > np.where(is_tied, DOUBTFUL_TIE, min(DOUBTFUL, settings.min_probability))
    reaches, is_decided = scored.probability >= threshold, pairs.within(constraints.pairs(origin="decision"))
    is_given = (settled > 0) | pairs.within(constraints.rejected)
    reasons: dict[str, Flags | bool] = {
        "chain": breaks,
        "not_linkable": ~is_linkable,
        "reviewer": is_decided,
        "given": is_given,
        "rule": breaking(constraints.rules, pairs),
        "different": settled < 0,
        **{reason: pairs.within(own) & (is_linked == reaches) for reason, own in problem.revised.items()},
        "threshold": is_linked & reaches,
        "as_before": is_linked | reaches & leads & ~passes,
        "rival": is_taken | ~is_best,
        "tie": is_tied,
        "unlike": passes,
        "below_threshold": True,
    }
    outcomes: dict[str, Flags | bool] = {
        "linked": is_linked,
        "unchained": breaks,
        "withheld": is_doubtful & is_linkable & ~is_taken,
    }
    given = pl.when(pl.Series(is_given)).then(pl.Series(settled > 0))
    table = pl.select(given=given, outcome=_first(outcomes, len(pairs)), reason=_first(reasons, len(pairs)))
    return Resolution(scored, table, threshold)


def _first(cases: dict[str, Flags | bool], size: int) -> pl.Series:
    """For each pair, the name of the first case that holds."""
    numbers = np.select([np.broadcast_to(holds, size) for holds in cases.values()], range(len(cases)), len(cases))
    return pl.Series([*cases, None]).gather(numbers)


def _leading(problem: Problem, pairs: Pairs, strength: Floats, by: float) -> Flags:
    """The pairs that beat their rivals. Identical source entities are no rivals of each other."""
    of_source = leaders([End(pairs.source, problem.exclusive[0])], strength, by)
    as_original = Pairs(problem.original[pairs.source], pairs.target)
    distinct = Pairs.from_keys(as_original.keys)
    places = distinct.locate(as_original)[0]
    best = best_of(places, strength, len(distinct))
    return of_source & leaders([End(distinct.target, problem.exclusive[1])], best, by)[places]


def _in_one_cluster(problem: Problem, pairs: Pairs, strength: Floats, threshold: float) -> Flags:
    """Identical entities that say too little to be duplicates stay apart, and any third would tie between them."""
    original = problem.original
    is_repeat = original[pairs.source] == original[pairs.target]
    is_vague = np.bincount(pairs.source[is_repeat & (strength < threshold)], minlength=len(original)) > 0
    is_vague &= np.bincount(pairs.source[is_repeat & (strength >= threshold)], minlength=len(original)) == 0
    counts = ~is_repeat & ~is_vague[pairs.source] & ~is_vague[pairs.target]
    cluster = average_linkage(Scored(pairs, strength)[counts], threshold, len(original))[original]
    return np.asarray(cluster[pairs.source] == cluster[pairs.target])


def _breaking_barriers(scored: Scored, passes: Flags, barriers: Barriers) -> Flags:
    """The links to withhold so that no chain joins two entities that are kept apart: its weakest, each time."""
    breaks, links = np.zeros(len(scored), bool), scored[passes]
    if len(barriers.members) and len(links):
        ends = Pairs(links.pairs.source, links.pairs.target + barriers.sources)
        members = barriers.members.filter(np.isin(barriers.members["entity"], [ends.source, ends.target]))
        apart = rules_of(members.join(barriers.rules, on="group").with_columns(reason=pl.lit("stated to be different")))
        breaks[passes] = ~accepted(ends, links.probability, apart, int(ends.target.max()) + 1)
    return breaks


def _threshold_for(precision: float, candidates: Scored) -> float:
    """The lowest probability at which the links' mean probability is still `precision`."""
    levels, counts = np.unique(-candidates.probability.astype(np.float64), return_counts=True)
    enough = -levels[np.cumsum(-levels * counts) >= precision * np.cumsum(counts)]
    return float(enough[-1]) if len(enough) else precision
