"""Features from views: how much the two entities of a pair share. Each is the same with the sides swapped."""

from typing import cast

import numpy as np

from kglink.core.arrays import Features, Flags, Floats, Ids, ratio
from kglink.core.execution import in_chunks
from kglink.core.pairs import Pairs
from kglink.core.views import BYTE_SCALE, Embeddings, Evidence, Terms, Views
from kglink.features.intersect import shared_sums


def view_features(views: Views, pairs: Pairs) -> Features:
    found = {name: term_features(view, pairs) for name, view in views.terms.items()}
    found |= {name: evidence_features(view, pairs) for name, view in views.evidence.items()}
    found |= {name: embedding_features(view, pairs) for name, view in views.embeddings.items()}
    return {f"{view}.{name}": column for view, features in found.items() for name, column in features.items()}


def term_features(view: Terms, pairs: Pairs) -> Features:
    if view.is_idle:
        return {}
    shared, rarity = shared_sums(view.source, view.target, pairs, view.weights.weight_and_rarity)
    # A draft may bring terms that the target's sums leave out, so neither sum is taken as less than what is shared.
    left, right = view.mass[0][pairs.source], np.maximum(view.mass[1][pairs.target], shared)
    findable = view.findable[0][pairs.source], np.maximum(view.findable[1][pairs.target], shared)
    least, most, unit = np.minimum(*findable), np.maximum(*findable), view.unit
    return {
        "known": _flags(least > 0),
        "cosine": ratio(shared, np.sqrt(left * right)),
        "contained": ratio(shared, np.minimum(left, right)),
        "covered": ratio(shared, 0.85 * most + 0.15 * np.maximum(left, right)),
        "amount": squash(shared / unit),
        "missed": squash(np.maximum(least - shared, 0) / unit),
        "rarity": squash(rarity),
    }


def evidence_features(view: Evidence, pairs: Pairs) -> Features:
    strength, surprise, met = shared_sums(view.source, view.target, pairs, view.worth)
    (demanded,) = shared_sums(*view.demands, pairs, np.ones((view.demands[0].shape[1], 1), np.float32))
    return {
        "strength": squash(strength),
        "surprise": squash(np.maximum(surprise, 0) / 5),
        "conflict": squash(np.maximum(demanded - met, 0) / 3),
        "met": np.minimum(ratio(met, demanded + 1), 1),
    }


def embedding_features(view: Embeddings, pairs: Pairs) -> Features:
    def cosines(rows: slice) -> Floats:
        ours, theirs = view.source.take(pairs.source[rows], axis=0), view.target.take(pairs.target[rows], axis=0)
        if ours.dtype == np.int8:
            products = np.einsum("ij,ij->i", cast(Ids, ours), cast(Ids, theirs), dtype=np.int16)
            return cast(Floats, products / np.float32(BYTE_SCALE**2))
        return cast(Floats, np.einsum("ij,ij->i", ours, theirs))

    cosine = in_chunks(cosines, len(pairs), 4096)
    return {"known": _flags(cosine != 0), "cosine": cosine}


def _flags(flags: Flags) -> Floats:
    """As bytes, which count as numbers in a quarter of the memory."""
    return cast(Floats, flags.view(np.int8))


def squash(amount: Floats) -> Floats:
    """From 0 towards 1, ever more slowly, so that no input takes the classifier outside the range that it knows."""
    logarithm = np.log1p(amount)
    squashed: Floats = (logarithm / np.sqrt(1 + logarithm**2)).astype(np.float32)
    return squashed
