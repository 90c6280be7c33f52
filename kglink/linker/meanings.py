"""Vectors from outside the run: the user's own, and a sentence encoder's."""

import numpy as np

from kglink.core.arrays import Floats, unit_rows
from kglink.core.records import Records
from kglink.core.settings import MatchSettings
from kglink.core.views import Embeddings
from kglink.progress import Progress


def meanings(source: Records, target: Records, settings: MatchSettings, progress: Progress) -> Embeddings | None:
    found = []
    if settings.source_vectors and settings.target_vectors:
        from kglink.embeddings.vectors import given_vectors
        from kglink.io.read.vectors import read_vectors

        tables = read_vectors(settings.source_vectors, progress), read_vectors(settings.target_vectors, progress)
        found.append(given_vectors(source, target, *tables))
    if settings.text_model:
        from kglink.embeddings.sentences import sentence_embeddings

        found.append(sentence_embeddings(settings.text_model, source, target, progress))
    return joined(found) if found else None


def joined(views: list[Embeddings]) -> Embeddings:
    """The views side by side. Centring each side takes out its language, and brings unrelated entities near 0."""
    return Embeddings(_side_by_side([view.source for view in views]), _side_by_side([view.target for view in views]))


def _side_by_side(tables: list[Floats]) -> Floats:
    parts = []
    for vectors in tables:
        known = vectors.any(axis=1, keepdims=True)
        mean = vectors.sum(axis=0) / (known.sum() + 10)  # of few vectors, the mean would be mostly themselves
        parts.append(unit_rows((vectors - mean) * known))
    return unit_rows(np.hstack(parts))
