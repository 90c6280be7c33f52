"""From a matcher's probabilities to the links that the user gets."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from kglink.core.arrays import Flags
from kglink.core.known import Barriers
from kglink.core.pairs import Pairs, Scored
from kglink.core.settings import MatchSettings
from kglink.resolve.assignment import exclusive_ends, leaders
from kglink.resolve.guard import accepted, rules_of
from kglink.resolve.matching import TIE, Matching

DOUBTFUL = 0.1  # an unlinked pair above this is worth a person's look
DOUBTFUL_TIE = 0.02  # tied pairs pull each other far down


@dataclass(frozen=True, eq=False)
class Decision:
    links: Scored
    withheld: Scored
    threshold: float
    found: Scored  # the links that were not known before
    unchained: Scored  # withheld because they would join things that are stated to be different


def decide(matching: Matching, settings: MatchSettings) -> Decision:
    known, leading = matching.known, _linkable(matching.links, matching)
    threshold = settings.min_probability
    if settings.precision:
        threshold = max(threshold, _threshold_for(settings.precision, leading[~leading.pairs.within(known.links)]))
    links = leading[leading.probability >= threshold]
    breaks = _breaking_barriers(links, known.barriers)
    links, unchained = links[~breaks], links[breaks]

    scored = matching.scored
    is_best = leaders(exclusive_ends(scored.pairs, matching.exclusive), scored.probability, by=-TIE)
    is_tied = is_best & ~scored.pairs.within(matching.links.pairs)
    doubtful = scored[scored.probability > np.where(is_tied, DOUBTFUL_TIE, min(DOUBTFUL, settings.min_probability))]
    doubtful = _linkable(doubtful, matching)
    is_open = ~doubtful.pairs.within(links.pairs)
    ends = exclusive_ends(doubtful.pairs, matching.exclusive), exclusive_ends(links.pairs, matching.exclusive)
    for end, linked in zip(*ends, strict=True):
        is_open &= ~np.isin(end.entities, linked.entities)
    return Decision(links, doubtful[is_open], threshold, links[~links.pairs.within(known.links)], unchained)


def _breaking_barriers(links: Scored, barriers: Barriers) -> Flags:
    """The links to withhold so that no chain joins two entities that are kept apart: its weakest, each time."""
    if barriers.members.is_empty() or not len(links):
        return np.zeros(len(links), bool)
    ends = Pairs(links.pairs.source, links.pairs.target + barriers.sources)
    members = barriers.members.filter(np.isin(barriers.members["entity"], [ends.source, ends.target]))
    apart = rules_of(members.join(barriers.rules, on="group").with_columns(reason=pl.lit("stated to be different")))
    return ~accepted(ends, links.probability, apart, int(ends.target.max()) + 1)


def _linkable(scored: Scored, matching: Matching) -> Scored:
    return scored[matching.source.linkable[scored.pairs.source] & matching.target.linkable[scored.pairs.target]]


def _threshold_for(precision: float, candidates: Scored) -> float:
    """The lowest probability at which the links' mean probability is still `precision`."""
    levels, counts = np.unique(-candidates.probability.astype(np.float64), return_counts=True)
    enough = -levels[np.cumsum(-levels * counts) >= precision * np.cumsum(counts)]
    return float(enough[-1]) if len(enough) else precision


def why_empty(matching: Matching, decision: Decision) -> str:
    if len(matching.known.asked):
        return "None of the given pairs is a link."
    if len(matching.known.shared_iris) >= min(matching.source.size, matching.target.size):
        return "The inputs use the same IRIs for their entities, so there is nothing to link."
    if not len(matching.scored):
        return (
            "No entity of the source shares a word, a value or a linked neighbour with one of the target. "
            "Check that these are the right inputs, or give a few known links with --seeds."
        )
    best = matching.scored.probability.max()
    if matching.links.probability.max(initial=0) < best:
        return "The best pairs are tied with their rivals. --withheld FILE lists them."
    return (
        f"The best pair has probability {best:.2f}, below the threshold of {decision.threshold:.2f}. "
        "The inputs may share no entities; if they do, give a few known links with --seeds."
    )
