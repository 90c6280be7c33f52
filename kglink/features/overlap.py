"""Comparisons in a view: how much the two entities of a pair share. Each is the same with the sides swapped."""

from typing import ClassVar, cast

import numpy as np

from kglink.core.arrays import Features, Floats, Ids, ratio
from kglink.core.execution import in_chunks
from kglink.core.pairs import Pairs
from kglink.core.records import Drafts
from kglink.core.views import BYTE_SCALE, Embeddings, Evidence, Terms
from kglink.features.comparison import AGAINST, FOR, NEUTRAL, Comparison, squash
from kglink.features.intersect import shared_sums
from kglink.index.index import Index


class TermOverlap(Comparison[Terms]):
    features: ClassVar = {"known": NEUTRAL, "missed": AGAINST}
    features |= dict.fromkeys(("cosine", "contained", "covered", "amount", "rarity"), FOR)

    def transform(self, placed: Terms, pairs: Pairs) -> Features:
        if placed.is_idle:
            return {}
        weights = placed.weights
        shared, rarity = shared_sums(placed.source, placed.target, pairs, weights.worth)
        left, right = placed.mass[0][pairs.source], np.maximum(placed.mass[1][pairs.target], shared)
        # A query may bring terms that no source entity has, so no side's part is less than the shared.
        findable = np.maximum([placed.findable[0][pairs.source], placed.findable[1][pairs.target]], shared)
        least, most = findable.min(axis=0), findable.max(axis=0)
        return {
            "known": cast(Floats, ((left > 0) & (right > 0)).view(np.int8)),
            "cosine": ratio(shared, np.sqrt(left * right)),
            "contained": ratio(shared, np.minimum(left, right)),
            "covered": ratio(shared, 0.85 * most + 0.15 * np.maximum(left, right)),
            "amount": squash(shared / weights.unit),
            "missed": squash((least - shared) / weights.unit),
            "rarity": squash(rarity),
        }


class FactOverlap(Comparison[Evidence]):
    features: ClassVar = {"strength": FOR, "surprise": FOR, "met": FOR, "conflict": AGAINST}
    is_fitted = True

    def transform(self, placed: Evidence, pairs: Pairs) -> Features:
        strength, surprise, met = shared_sums(placed.source, placed.target, pairs, placed.worth)
        (demanded,) = shared_sums(*placed.demands, pairs, np.ones((placed.demands[0].shape[1], 1), np.float32))
        return {
            "strength": squash(strength),
            "surprise": squash(np.maximum(surprise, 0) / 5),
            "conflict": squash(np.maximum(demanded - met, 0) / 3),
            "met": np.minimum(ratio(met, demanded + 1), 1),
        }


def cosines(view: Embeddings, pairs: Pairs) -> Floats:
    def products(rows: slice) -> Floats:
        ours, theirs = view.source.take(pairs.source[rows], 0), view.target.take(pairs.target[rows], 0)
        if ours.dtype == np.int8:
            whole = np.einsum("ij,ij->i", cast(Ids, ours), cast(Ids, theirs), dtype=np.int16)
            return cast(Floats, whole / np.float32(BYTE_SCALE**2))
        return cast(Floats, np.einsum("ij,ij->i", ours, theirs))

    return in_chunks(products, len(pairs), 4096)


class Cosine(Comparison[Embeddings]):
    features: ClassVar = {"known": NEUTRAL, "cosine": FOR}
    is_fitted = True

    def transform(self, placed: Embeddings, pairs: Pairs) -> Features:
        cosine = cosines(placed, pairs)
        return {"known": (cosine != 0).view(np.int8), "cosine": cosine}


class GivenVectors(Cosine):
    """Vectors from a trained model or from the user, which cannot be made anew."""

    vectors: Embeddings | None = None

    def place(self, batch: Index) -> Embeddings | None:
        """An edit keeps its original's vector while it has what that came from."""
        if self.vectors is None or not isinstance(drafts := batch.records, Drafts):
            return self.vectors
        if drafts.original is None:
            return None
        own, whole = (side.names if self.name == "meaning" else side.neighbours for side in (drafts, drafts.graph))
        keeps = np.bincount(own["entity"].to_numpy(), minlength=len(drafts)) > 0
        keeps |= drafts.original not in whole["entity"]
        return Embeddings(np.outer(keeps, self.vectors.source[drafts.original]), self.vectors.target)
