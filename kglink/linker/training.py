"""Trains the embedding models on the links so far, for the entities that are still undecided."""

import numpy as np

from kglink.core.arrays import Flags
from kglink.core.pairs import Pairs
from kglink.core.views import Embeddings
from kglink.embeddings.choices import DEFAULT_EMBEDDERS, NEED_NO_RELATIONS, slot
from kglink.embeddings.hubs import balanced
from kglink.embeddings.region import MOST_ENTITIES, Region
from kglink.features.relations import degrees
from kglink.index.index import Index, Inputs
from kglink.index.search import Sides
from kglink.progress import Progress

MIN_ANCHORS = 100  # for a model that the user asked for
MIN_ANCHORS_BY_DEFAULT = 1000  # with fewer, training costs seconds and decides nothing better
WORTH_TRAINING = 0.02  # undecided entities for each anchor. The models link a tenth of them at best
STILL_FRESH = 0.8  # an earlier run's vectors serve while this share of the undecided entities have one


def trained_views(
    inputs: Inputs,
    anchors: Pairs,
    is_open: Sides,
    embedders: tuple[str, ...],
    earlier: dict[str, Embeddings],
    progress: Progress,
) -> dict[str, Embeddings]:
    """By their names among the features. Empty where they could decide nothing, or `earlier` views will do."""
    source, target = inputs.records
    anchored = anchors.ends(len(source), len(target))
    reads_names = bool(embedders) and set(embedders) <= set(NEED_NO_RELATIONS)
    left = [is_open[side] & ~anchored[side] & (reads_names | (degrees(inputs.records[side]) > 0)) for side in (0, 1)]
    undecided = min(int(np.count_nonzero(side)) for side in left)
    if len(anchors) < (MIN_ANCHORS if embedders else MIN_ANCHORS_BY_DEFAULT) or not undecided:
        if embedders:
            needs = f"{MIN_ANCHORS} sure links, and undecided entities" + " with relations" * (not reads_names)
            progress.note(f"No embedder was trained: that takes {needs}.")
        return {}
    if not embedders and undecided < WORTH_TRAINING * len(anchors):
        return {}
    names = [name for name in embedders or DEFAULT_EMBEDDERS if not _is_fresh(earlier.get(slot(name)), left)]
    if not names:
        return {}
    from kglink.embeddings.trained import train  # only now, since it loads torch

    # Where many are still undecided, many have no partner, and must not be paired off by elimination.
    alone = undecided / (undecided + len(anchors))
    region = Region(source, target, anchors) if max(len(source), len(target)) > MOST_ENTITIES else None
    if region:
        inputs, anchors = Inputs(Index(region.source), Index(region.target)), region.anchors
        left = [side[keep] for side, keep in zip(left, region.keep, strict=True)]
    views: dict[str, Embeddings] = {}
    for name in names:
        progress.step(f"Training the {name} model")
        # A model flatters the pairs that it was trained on, so it gets no say about their entities.
        view = balanced(train(name, inputs, anchors), (left[0], left[1]), alone)
        views[slot(name)] = region.in_whole_graphs(view) if region else view
    return views


def _is_fresh(view: Embeddings | None, left: list[Flags]) -> bool:
    if view is None:
        return False
    has_vector = np.concatenate([view.source[left[0]].any(axis=1), view.target[left[1]].any(axis=1)])
    return bool(has_vector.sum() >= STILL_FRESH * min(len(has_vector), MOST_ENTITIES))
