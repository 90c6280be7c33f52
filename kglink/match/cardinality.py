"""How many partners an entity may have, and what follows where it may have several."""

import numpy as np
import polars as pl
from scipy.sparse.csgraph import connected_components

from kglink.match.assignment import Exclusive
from kglink.match.overlap import squash
from kglink.model.arrays import Features, Flags, incidence
from kglink.model.known import Barriers
from kglink.model.pairs import Pairs, Scored
from kglink.settings import Cardinality

EXCLUSIVE: dict[Cardinality, Exclusive] = {
    "one-to-one": (True, True),
    "one-to-many": (False, True),
    "many-to-one": (True, False),
    "many-to-many": (False, False),
}
MIN_DUPLICATES = 20
MIN_DUPLICATE_SHARE = 0.1
# Shared words worth this many unique ones. A person's name has fewer.
_BEYOND_CHANCE = squash(np.array(2.5, np.float32))


def infer_cardinality(pairs: Pairs, features: Features) -> Cardinality:
    """One-to-one, unless a good share of the entities plainly have several copies on the other side.

    A copy has the same name, shares more words than a namesake would, and has no code that the other lacks.
    """
    if not {"name.cosine", "words.amount"} <= features.keys():
        return "one-to-one"
    is_copy = (features["name.cosine"] > 0) & (features["words.amount"] > _BEYOND_CHANCE)
    is_copy &= (features["words.contained"] > 0.75) & ((features["code.known"] == 0) | (features["code.worst"] == 1))
    copies = (np.bincount(end[is_copy]) for end in (pairs.source, pairs.target))
    found = tuple((n > 1).sum() < max(MIN_DUPLICATES, MIN_DUPLICATE_SHARE * (n > 0).sum()) for n in copies)
    return next(name for name, exclusive in EXCLUSIVE.items() if exclusive == found)


def breaking_barriers(links: Scored, barriers: Barriers) -> Flags:
    """The links to withhold so that no chain joins two entities that are kept apart: its weakest, each time."""
    broken = np.zeros(len(links), bool)
    if barriers.members.is_empty() or not len(links):
        return broken
    ends = links.pairs.source, links.pairs.target + barriers.sources
    size = int(max(ends[1].max(), barriers.members["entity"].to_numpy().max())) + 1
    while True:
        _, cluster = connected_components(incidence(ends[0][~broken], ends[1][~broken], (size, size)), directed=False)
        members = barriers.members.with_columns(cluster=pl.lit(pl.Series(cluster)).gather(pl.col("entity")))
        examples = members.unique(["cluster", "group"])  # one entity stands for each group of a cluster
        met = examples.join(examples, on="cluster").filter(pl.col("group") <= pl.col("group_right"))
        clashing = met["cluster"].to_numpy()[
            barriers.separate(met["entity"].to_numpy(), met["entity_right"].to_numpy())
        ]
        suspects = np.flatnonzero(~broken & np.isin(cluster[ends[0]], clashing))
        if not len(suspects):
            return broken
        weakest = np.full(size, np.inf)
        np.minimum.at(weakest, cluster[ends[0][suspects]], links.probability[suspects])
        broken[suspects[links.probability[suspects] == weakest[cluster[ends[0][suspects]]]]] = True
