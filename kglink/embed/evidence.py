"""Evidence in the manner of PARIS: a shared value or linked neighbour counts by how rare it is, and by how often
the two properties that hold it agree among the links so far."""

from typing import Literal

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix, hstack

from kglink.model.arrays import Floats, Sparse, binary, incidence
from kglink.model.known import Alignment
from kglink.model.pairs import Pairs, Scored
from kglink.model.records import Records
from kglink.model.views import Evidence
from kglink.text import terms

PRIOR_AGREEMENT = 0.25  # of two properties about which the links say nothing yet
ALIGNED_AGREEMENT = 0.5  # the same, of two that correspond
PRIOR_WEIGHT = 3.0  # in links
MIN_AGREEMENT = 0.03
MIN_DEMAND = 0.25  # two properties that agree less often than this say nothing by disagreeing
MAX_ROLES = 24  # for one value or neighbour, which bounds the cost of a hub
MAX_WORD_USES = 200

_KEYS = ("key", "key_target")


class Facts:
    """Both sides' facts, as frames of `entity`, `role` and `thing`, where equal things mean the same."""

    def __init__(
        self, source: pl.DataFrame, target: pl.DataFrame, sizes: tuple[int, int], roles_per_property: int
    ) -> None:
        self.sizes = sizes
        self._properties = (pl.col("role", "role_target") // roles_per_property).name.replace("role", "property")
        source, target = source.unique(), target.unique()
        self.roles = [
            incidence(facts["entity"], facts["role"], (size, int(facts["role"].to_numpy().max(initial=0)) + 1))
            for facts, size in zip((source, target), sizes, strict=True)
        ]
        (self.source, source_keys), (self.target, target_keys) = _keyed(source, target), _keyed(target, source)
        self.holders = [
            incidence(facts["entity"], facts["key"], (size, len(keys)))
            for facts, keys, size in ((self.source, source_keys, sizes[0]), (self.target, target_keys, sizes[1]))
        ]
        self.shared = source_keys.join(target_keys, on="thing", suffix="_target").sort("key", "key_target")

    def agreement(self, links: Pairs, alignment: Alignment) -> pl.DataFrame:
        """Two roles and their properties, and the number of `matches` that they have among the links."""
        linked = pl.DataFrame({"entity": links.source, "partner": links.target}).cast(pl.UInt32)
        agreed = (
            self.source.join(linked, on="entity")
            .join(self.target, left_on=["partner", "thing"], right_on=["entity", "thing"], suffix="_target")
            .group_by("role", "role_target")
            .agg(matches=pl.len().cast(pl.Float32))
        )
        return self._aligned(agreed, alignment).drop("probability")

    def _aligned(self, roles: pl.DataFrame, alignment: Alignment) -> pl.DataFrame:
        how: Literal["inner", "left"] = "inner" if alignment.is_complete else "left"
        return roles.with_columns(self._properties).join(alignment.pairs, on=["property", "property_target"], how=how)

    def evidence(self, links: Pairs, alignment: Alignment, trust: Floats | None = None) -> Evidence:
        """`trust` is the probability, for each thing, that it is the same on both sides."""
        roles = ["role", "role_target"]
        agreed = self.agreement(links, alignment)
        demand, demands = self._demands(agreed, links)
        ours, theirs = (
            (holders.T @ np.bincount(ends, minlength=holders.shape[0]).astype(np.float32))[self.shared[key].to_numpy()]
            for holders, ends, key in zip(self.holders, (links.source, links.target), _KEYS, strict=True)
        )
        chances = (
            self.shared.select(*roles, ours=ours, theirs=theirs)
            .group_by(roles)
            .agg(pl.col("ours", "theirs").sum())
            .select(*roles, chances=(pl.col("ours") * pl.col("theirs")).sqrt())
        )
        # One match is left out, or a wrong link would vouch for the very properties that led to it.
        own = pl.col("matches").fill_null(0).clip(0, 1)
        prior = pl.max_horizontal(PRIOR_AGREEMENT, ALIGNED_AGREEMENT * pl.col("probability"))
        rate = (pl.col("matches").fill_null(0) - own + PRIOR_WEIGHT * prior) / (pl.col("chances") - own + PRIOR_WEIGHT)
        rates = (
            self._aligned(chances, alignment)
            .join(agreed.with_columns(demand=demand), on=roles, how="left")
            .select(*roles, pl.col("demand").fill_null(0), rate=rate.clip(0, 1))
            .filter((pl.col("rate") >= MIN_AGREEMENT) | (pl.col("demand") > 0))
        )
        facts = self.shared.join(rates, on=roles, maintain_order="left")
        rate_of = facts["rate"].to_numpy() * (1 if trust is None else trust[facts["thing"].to_numpy()])
        holders = np.sqrt(facts["uses"].to_numpy() * facts["uses_target"].to_numpy())
        source, target = (
            _sorted(matrix @ incidence(facts[key], np.arange(len(facts)), (matrix.shape[1], len(facts))))
            for matrix, key in zip(self.holders, _KEYS, strict=True)
        )
        return Evidence(
            source,
            target,
            strength=-np.log1p(-0.95 * rate_of / holders).astype(np.float32),
            surprise=(rate_of * np.log(np.sqrt(self.sizes[0] * self.sizes[1]) / holders)).astype(np.float32),
            expected=facts["demand"].to_numpy().astype(np.float32),
            demands=demands,
        )

    def _demands(self, agreed: pl.DataFrame, links: Pairs) -> tuple[Floats, tuple[Sparse, Sparse]]:
        """How unlike a link it is for a fact to find no match in a property that the other entity has."""
        source, target = self.roles
        p, q, matches = (agreed[column].to_numpy() for column in ("role", "role_target", "matches"))

        def penalties(ours: Sparse, theirs: Sparse) -> tuple[Floats, Sparse]:
            tries = (
                np.asarray((ours[links.source].T @ theirs[links.target]).tocsr()[p, q]).ravel() if len(p) else matches
            )
            rate = np.minimum((matches - 1) / (tries + PRIOR_WEIGHT), 1)
            penalty = np.where(rate >= MIN_DEMAND, -np.log1p(-0.97 * rate), 0).astype(np.float32)
            matrix = csr_matrix((penalty, (p, q)), (source.shape[1], target.shape[1]))
            matrix.eliminate_zeros()
            return penalty, matrix

        forward, forward_matrix = penalties(source, binary(target))
        backward, backward_matrix = penalties(binary(source), target)
        left = hstack([source @ forward_matrix, binary(source) @ backward_matrix], "csr")
        return forward + backward, (_sorted(left), hstack([binary(target), target], "csr"))


def _keyed(facts: pl.DataFrame, others: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The facts whose thing the other side has too, each with a `key` for its role and thing; and those keys."""
    facts = facts.join(others, on="thing", how="semi")
    keys = (
        facts.group_by("thing", "role")
        .agg(uses=pl.len().cast(pl.Float32))
        .sort("thing", "uses", "role", descending=[False, True, False])
        .with_row_index("key")
    )
    first = pl.when(pl.col("thing") != pl.col("thing").shift()).then("key").forward_fill().fill_null(0)
    keys = keys.filter(pl.col("key") - first < MAX_ROLES).drop("key").with_row_index("key")
    return facts.join(keys.drop("uses"), on=["thing", "role"]), keys


def _sorted(matrix: Sparse) -> Sparse:
    matrix.sort_indices()
    return matrix


def value_facts(source: Records, target: Records) -> Facts:
    role = pl.col("property") * terms.GRAINS + pl.col("grain")
    left, right = (terms.value_keys(side.values).select("entity", role=role, thing="term") for side in (source, target))
    return Facts(left, right, (len(source), len(target)), roles_per_property=terms.GRAINS)


def word_facts(source: Records, target: Records) -> Facts:
    def facts(values: pl.DataFrame) -> pl.DataFrame:
        texts = values.filter(pl.col("year").is_null())
        found = pl.concat([terms.words(texts.filter(pl.col("number").is_null())), terms.codes(texts)])
        return found.filter(pl.len().over("term") <= MAX_WORD_USES).select("entity", role="property", thing="term")

    return Facts(facts(source.values), facts(target.values), (len(source), len(target)), roles_per_property=1)


def neighbour_facts(source: Records, target: Records, anchors: Scored) -> Facts:
    """A thing is the position of the anchor that links the neighbour."""

    def facts(records: Records, ends: pl.Series) -> pl.DataFrame:
        things = ends.cast(pl.UInt32).to_frame("neighbour").with_row_index("thing")
        return records.neighbours.join(things, on="neighbour").drop("neighbour")

    left, right = facts(source, pl.Series(anchors.pairs.source)), facts(target, pl.Series(anchors.pairs.target))
    return Facts(left, right, (len(source), len(target)), roles_per_property=2)
