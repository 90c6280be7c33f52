"""Evidence in the manner of PARIS: a shared value or linked neighbour counts by how rare it is, and by how often
the two properties that hold it agree among the links so far."""

from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix, hstack

from kglink.core.arrays import Floats, Ids, Sparse, binary, found_at, held_by, incidence, looked_up, only_columns
from kglink.core.execution import current, in_chunks, in_runs, slices
from kglink.core.groups import combinations
from kglink.core.pairs import Pairs, Scored
from kglink.core.views import Evidence
from kglink.features.comparison import PseudoLabels
from kglink.features.overlap import FactOverlap
from kglink.index.facts import Holdings, held_values, held_words
from kglink.index.index import Alignment, Index

PRIOR_AGREEMENT = 0.25  # of two properties about which the links say nothing yet
ALIGNED_AGREEMENT = 0.5  # the same, of two that correspond
PRIOR_WEIGHT = 3.0  # in links
MIN_AGREEMENT = 0.03
MIN_DEMAND = 0.25  # two properties that agree less often than this say nothing by disagreeing
MOST_LINKS = 100_000  # more add nothing
_FACTS_AT_ONCE = 2**20
STATED = {"value_facts": held_values, "word_facts": held_words}


class StatedFacts(FactOverlap):
    """The values or the words that two entities share, each under some property."""

    agreement: "Agreement"

    @cached_property
    def _whole(self) -> "tuple[Facts, tuple[Sparse, Sparse]]":
        source, target = (side.part(STATED[self.name]) for side in (self.inputs.source, self.inputs.target))
        return Facts.of_equal_things(source, target), current().kept((source.telling_roles, target.telling_roles))

    def fit(self, labels: PseudoLabels) -> None:
        self.agreement = current().run(Agreement, *self._whole, labels.sure, self.inputs.alignment)

    def place(self, batch: Index) -> Evidence:
        facts, (roles, _) = self._whole
        if (ours := batch.part(STATED[self.name])) is not facts.source:
            ours.count_as_in(facts.source, ours.things)
            facts, roles = Facts.of_equal_things(ours, facts.target), ours.roles(ours.is_telling)
        return facts.evidence(self.agreement, roles)


class Facts:
    """The facts that two entities can share: a key of each side, whose things are the same."""

    def __init__(self, source: Holdings, target: Holdings, same: Scored) -> None:
        """`same` are pairs of the holdings' things, by position."""
        self.source, self.target = source, target

        def keys(rows: slice) -> tuple[Ids, Ids, Floats, Ids]:
            pair, ours, theirs = combinations(source.groups, target.groups, same.pairs[rows])
            ours, theirs = source.ranked.take(ours), target.ranked.take(theirs)
            return ours, theirs, same.probability[rows].take(pair), Pairs.from_keys(self._roles(ours, theirs)).keys

        ours, theirs, self.trust, roles = in_runs(keys, len(same))
        self.keys, self.role_pairs = (ours, theirs), Pairs.from_keys(roles)
        self.role_pair = in_chunks(self._role_pair, len(ours), _FACTS_AT_ONCE)

    def _roles(self, ours: Ids, theirs: Ids) -> Ids:
        return self.source.role.take(ours).astype(np.int64) << 32 | self.target.role.take(theirs)

    def _role_pair(self, rows: slice) -> Ids:
        return found_at(self.role_pairs.keys, self._roles(self.keys[0][rows], self.keys[1][rows]))[0].astype(np.int32)

    @classmethod
    def of_equal_things(cls, source: Holdings, target: Holdings) -> Self:
        places, is_shared = found_at(target.things, source.things)
        same = Pairs(np.flatnonzero(is_shared), places[is_shared])
        same = same[source.is_telling[same.source] & target.is_telling[same.target]]
        return cls(source, target, Scored(same, np.ones(len(same), np.float32)))

    @classmethod
    def of_linked_things(cls, source: Holdings, target: Holdings, links: Scored) -> Self:
        ours, here = found_at(source.things, links.pairs.source.astype(source.things.dtype))
        theirs, there = found_at(target.things, links.pairs.target.astype(target.things.dtype))
        return cls(source, target, Scored(Pairs(ours, theirs), links.probability)[here & there])

    def evidence(self, agreement: "Agreement", source_roles: Sparse) -> Evidence:
        rates, demands = agreement.of(self.role_pairs)
        is_telling = (rates >= MIN_AGREEMENT) | (demands > 0)

        def telling(rows: slice) -> tuple[Ids, Ids, Floats]:
            ours, theirs, roles = self.keys[0][rows], self.keys[1][rows], self.role_pair[rows]
            kept = np.flatnonzero(is_telling[roles])
            ours, theirs, rate = ours[kept], theirs[kept], rates[roles[kept]] * self.trust[rows][kept]
            holders = np.maximum(self.source.uses[ours], self.target.uses[theirs])
            worth = [-np.log1p(-0.95 * rate / holders), rate * np.log(agreement.entities / holders)]
            return ours, theirs, np.column_stack([*worth, demands[roles[kept]]]).astype(np.float32)

        ours, theirs, worth = in_runs(telling, len(self.trust))
        sides = (current().run(held_by, *side) for side in ((self.source.holders, ours), (self.target.holders, theirs)))
        return Evidence(next(sides), next(sides), worth, current().run(agreement.demands, source_roles))


class Agreement:
    """How often each pair of roles agrees among some links. `roles` counts each entity's facts in each role."""

    def __init__(self, facts: Facts, roles: tuple[Sparse, Sparse], links: Pairs, alignment: Alignment) -> None:
        self._pairs, self._alignment, self._per_property = facts.role_pairs, alignment, facts.source.roles_per_property
        self.entities = max(facts.source.entities, facts.target.entities)
        links = links[:: len(links) // MOST_LINKS + 1]
        ours, theirs = _among(facts.source, links.source), _among(facts.target, links.target)

        def tally(rows: slice) -> Floats:
            """For each pair of roles: the facts that links share, and those that their two ends have."""
            keys, roles = [own[rows] for own in facts.keys], facts.role_pair[rows]
            counts = [side.indptr[own + 1] - side.indptr[own] for side, own in zip((ours, theirs), keys, strict=True)]
            tried = np.flatnonzero((counts[0] > 0) & (counts[1] > 0))
            agreed = np.zeros(len(roles))
            agreed[tried] = np.diff(ours[keys[0][tried]].multiply(theirs[keys[1][tried]]).indptr)
            return np.array([np.bincount(roles, amounts, len(facts.role_pairs)) for amounts in (agreed, *counts)])

        matches, *held = np.sum(list(current().stream(tally, slices(len(facts.trust), _FACTS_AT_ONCE))), axis=0)
        prior = self._prior(self._pairs)
        self._matches, chances = matches * np.sign(prior), np.sqrt(held[0] * held[1])
        # One match is left out, or a wrong link would vouch for the very properties that led to it.
        own = np.minimum(self._matches, 1)
        self._rate = np.clip((self._matches - own + PRIOR_WEIGHT * prior) / (chances - own + PRIOR_WEIGHT), 0, 1)
        source, target = roles[0][links.source], roles[1][links.target]
        forward, backward = self._penalties(source, binary(target)), self._penalties(binary(source), target)
        self._demand, shape = forward + backward, (source.shape[1], target.shape[1])
        self._forward, self._backward = (self._matrix(penalty, shape) for penalty in (forward, backward))
        # Only the roles in which something is demanded count, and a large target has many others.
        is_demanded = np.bincount(self._pairs.target[self._demand > 0], minlength=shape[1]) > 0
        offered = only_columns(roles[1], is_demanded)
        self._offered = hstack([binary(offered), offered], "csr")

    def of(self, roles: Pairs) -> tuple[Floats, Floats]:
        """For pairs of roles: how often they agree, and how unlike a link it is for them not to."""
        known = self._pairs.keys
        rate = looked_up(known, self._rate, roles.keys, self._prior(roles))
        return rate, looked_up(known, self._demand, roles.keys, 0.0)

    def demands(self, source_roles: Sparse) -> tuple[Sparse, Sparse]:
        asked = hstack([source_roles @ self._forward, binary(source_roles) @ self._backward], "csr")
        asked.sort_indices()
        return asked, self._offered

    def matches(self) -> pl.DataFrame:
        """The `role` and `property` of each side, and their number of `matches`."""
        roles, properties = self._pairs, self._properties(self._pairs)
        ids = {"role": roles.source, "role_target": roles.target}
        ids |= {"property": properties.source, "property_target": properties.target}
        return pl.DataFrame(ids).cast(pl.UInt32).with_columns(matches=self._matches).filter(self._matches > 0)

    def _properties(self, roles: Pairs) -> Pairs:
        return Pairs(roles.source // self._per_property, roles.target // self._per_property)

    def _prior(self, roles: Pairs) -> Floats:
        aligned = self._alignment.probability(self._properties(roles)) > 0
        prior = np.where(aligned, ALIGNED_AGREEMENT, PRIOR_AGREEMENT).astype(np.float32)
        return prior * aligned if self._alignment.is_complete else prior

    def _penalties(self, ours: Sparse, theirs: Sparse) -> Floats:
        """How unlike a link it is for a fact to find no match in a property that the other entity has."""
        penalties, agreed = np.zeros(len(self._pairs), np.float32), np.flatnonzero(self._matches > 1)
        if len(agreed):
            roles = self._pairs[agreed]
            tries = np.asarray((ours.T @ theirs).tocsr()[roles.source, roles.target]).ravel()
            rate = np.minimum((self._matches[agreed] - 1) / (tries + PRIOR_WEIGHT), 1)
            penalties[agreed] = np.where(rate >= MIN_DEMAND, -np.log1p(-0.97 * rate), 0)
        return penalties

    def _matrix(self, penalties: Floats, shape: tuple[int, int]) -> Sparse:
        roles = self._pairs[penalties > 0]
        return csr_matrix((penalties[penalties > 0], (roles.source, roles.target)), shape)


def _among(holdings: Holdings, entities: Ids) -> Sparse:
    """Which of `entities`, by position, hold each key."""
    if not len(entities):
        return csr_matrix((len(holdings.role), 0), dtype=np.float32)
    held = holdings.holders @ incidence(entities, np.arange(len(entities)), (holdings.holders.shape[1], len(entities)))
    held.sort_indices()
    return held
