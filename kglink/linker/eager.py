"""Matching with EAGER: a classifier that learns from the seeds alone, in one pass over the candidates."""

import numpy as np

from kglink.core.arrays import Flags, Floats
from kglink.core.errors import InputError
from kglink.core.execution import CHUNK
from kglink.core.pairs import Pairs, Scored
from kglink.core.records import Records
from kglink.embeddings.choices import slot
from kglink.embeddings.hubs import balanced
from kglink.index.index import Index, Inputs
from kglink.index.search import propose
from kglink.index.terms import text_view
from kglink.progress import LOGGED, Progress
from kglink.scoring.eager import (
    Joined,
    attribute_features,
    embedding_features,
    new_classifier,
    random_non_links,
    shortened,
)

MIN_SEEDS = 20
UNRELATED = 0.2  # the cosine at which an entity would as soon have no partner
PROPOSALS = {"embeddings": 3, "name_grams": 2, "words": 3, "values": 1}  # for each entity


class Eager:
    """EAGER's features. A model flatters the links that it was trained on, so half of the seeds train the embedder
    and the other half, `examples`, are left to train a classifier."""

    def __init__(self, source: Records, target: Records, seeds: Pairs, embedder: str | None = None) -> None:
        from kglink.embeddings.trained import train  # only now, since it loads torch

        sources = np.random.default_rng(0).permutation(np.unique(seeds.source))
        is_anchor = np.isin(seeds.source, sources[::2])
        self.examples = seeds[~is_anchor]
        self.inputs = Inputs(Index(source), Index(target))
        vectors = train(embedder or default_embedder(source, target), self.inputs, seeds[is_anchor])
        self.vectors, self._short = balanced(vectors, (source.linkable, target.linkable), UNRELATED), shortened(vectors)
        self._joined = Joined(source), Joined(target)

    def features(self, pairs: Pairs) -> Floats:
        """The three attribute similarities, then both embeddings and their closeness."""
        embedded = embedding_features(self.vectors, self._short, pairs)
        return np.hstack([attribute_features(*self._joined, pairs), embedded])


def default_embedder(source: Records, target: Records) -> str:
    return "relational" if len(source.relations) and len(target.relations) else "multike"


def eager_scores(
    source: Records,
    target: Records,
    seeds: Pairs,
    classifier: object = "forest",
    embedder: str | None = None,
    progress: Progress = LOGGED,
) -> Scored:
    """The seeds, as certain, and a probability for each candidate pair of entities that are in no seed.

    `classifier` is "forest", "mlp" or a scikit-learn classifier, which is copied and so stays as it is.
    """
    embedder = embedder or default_embedder(source, target)
    model, _ = new_classifier(classifier), slot(embedder)
    if (count := min(len(np.unique(seeds.source)), len(np.unique(seeds.target)))) < MIN_SEEDS:
        raise InputError(
            f"EAGER learns from seeds for at least {MIN_SEEDS} entities a side, and there are {count}. "
            "Give more with --seeds, or use the default matcher, which needs none."
        )
    progress.step(f"Training the {embedder} model")
    eager = Eager(source, target, seeds, embedder)
    progress.step("Finding candidates")
    views = {name: eager.vectors if name == "embeddings" else text_view(eager.inputs, name) for name in PROPOSALS}
    linkable = source.linkable, target.linkable
    pairs = Pairs.union(*(propose(views[name], count, linkable, linkable) for name, count in PROPOSALS.items()))

    progress.step("Training the classifier")
    # With random non-links alone, as published, nearly every candidate would pass for a link.
    rivals = pairs[_touch(pairs, eager.examples)]
    taught = Pairs.union(eager.examples, random_non_links(eager.examples, np.random.default_rng(0)), rivals)
    model.fit(eager.features(taught), taught.within(seeds))

    pairs = pairs[~_touch(pairs, seeds)]
    probability = np.empty(len(pairs), np.float32)
    for start in range(0, len(pairs), CHUNK):
        progress.step("Scoring the candidates", start, len(pairs))
        rows = slice(start, start + CHUNK)
        probability[rows] = model.predict_proba(eager.features(pairs[rows]))[:, 1]
    return Scored(pairs, probability).with_certain(seeds)


def _touch(pairs: Pairs, links: Pairs) -> Flags:
    return np.isin(pairs.source, links.source) | np.isin(pairs.target, links.target)
