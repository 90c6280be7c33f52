"""Runs the matcher that the settings ask for."""

from dataclasses import replace

import numpy as np

from kglink.core.arrays import Floats, unit_rows
from kglink.core.errors import SettingsError
from kglink.core.known import Known
from kglink.core.pairs import Scored
from kglink.core.records import Records
from kglink.core.settings import MatchSettings
from kglink.core.views import Embeddings
from kglink.embeddings.choices import slot
from kglink.linker.known import Guidance
from kglink.linker.rounds import Rounds
from kglink.progress import Progress
from kglink.resolve.matching import Matching


def check_choices(settings: MatchSettings, guidance: Guidance) -> None:
    """Refuse settings that contradict each other, before any input is read."""
    is_eager = settings.eager is not None or guidance.eager is not None
    slots = [slot(name) for name in settings.embedder]
    if len(set(slots)) < len(slots) or (is_eager and len(slots) > 1):
        raise SettingsError("Give --embedder one graph network and one other model at most, and only one for --eager.")
    if settings.fast and (is_eager or settings.embedder or settings.text_model):
        raise SettingsError("--fast runs no neural model. Leave it out, or --embedder, --text-model and --eager.")
    if bool(settings.source_vectors) != bool(settings.target_vectors):
        raise SettingsError("Give both --source-vectors and --target-vectors, made by the same model.")
    unused = (settings.text_model, settings.source_vectors, guidance.pairs, guidance.properties, guidance.transforms)
    if is_eager and any(choice is not None for choice in unused):
        raise SettingsError("--eager takes no text model, vectors, pairs, properties or transforms. Leave one out.")


def match_in_rounds(rounds: Rounds, settings: MatchSettings) -> Matching:
    if meanings := _meanings(rounds.source, rounds.target, settings, rounds.progress):
        rounds.embeddings["meaning"] = joined(meanings)
    return rounds.run(settings)


def match_as_eager(
    source: Records, target: Records, known: Known, settings: MatchSettings, classifier: object, progress: Progress
) -> Matching:
    from kglink.linker.eager import eager_scores

    fitting = "gnn" if len(source.relations) and len(target.relations) else "multike"
    embedder = settings.embedder[0] if settings.embedder else fitting
    scored = eager_scores(source, target, known.links, classifier, embedder, progress)
    pairs = scored.pairs
    is_open = known.open_entities(source, target)
    is_shared = ~is_open[0][pairs.source] | ~is_open[1][pairs.target]
    is_barred = (pairs.within(known.rejected) | known.barriers.between(pairs) | is_shared) & ~pairs.within(known.links)
    matching = Matching(source, target, known, Scored(pairs, scored.probability * ~is_barred), rounds=1)
    return replace(matching, cardinality=settings.cardinality or matching.cardinality)


def _meanings(source: Records, target: Records, settings: MatchSettings, progress: Progress) -> list[Embeddings]:
    """Vectors from outside the run: the user's own, and a sentence encoder's."""
    found = []
    if settings.source_vectors and settings.target_vectors:
        from kglink.embeddings.vectors import given_vectors
        from kglink.jobs.vectors import read_vectors

        tables = read_vectors(settings.source_vectors, progress), read_vectors(settings.target_vectors, progress)
        found.append(given_vectors(source, target, *tables))
    if settings.text_model:
        from kglink.embeddings.sentences import sentence_embeddings

        found.append(sentence_embeddings(settings.text_model, source, target, progress))
    return found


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
