"""Removals that are more likely an accident, such as a half-loaded input, than a change in the data."""

from collections.abc import Mapping

import polars as pl

from kglink.core.bases import rebased
from kglink.core.settings import MAX_REMOVAL
from kglink.io.publish.origin import Origin, Publication
from kglink.io.sparql.terms import iris_among, term_at, without
from kglink.io.write.rdf import row_iris

MAX_VANISHED = 0.03  # of the linked entities of one side
_FEW = 3  # fewer are an edit, however small the input


def too_many(removed: int, published: int, wanted: int, max_removal: float) -> str | None:
    is_single_correction = removed == 1 and wanted > 0 and max_removal > 0
    if removed <= max_removal * published or is_single_correction:
        return None
    return f"That is more than --max-removal {max_removal:g} allows."


def vanished(
    removed: pl.Series,
    published: pl.Series,
    added: int,
    publication: Publication,
    moves: Mapping[str, str],
    max_removal: float,
) -> str | None:
    """Whoever raises `max_removal`, or goes back to an earlier run, expects entities to go."""
    if max_removal > MAX_REMOVAL or publication.is_rollback or len(removed) < _FEW:
        return None
    if publication.origin is None:  # without the inputs, only the links can show it
        fewer = len(removed) - added
        return f"That leaves {fewer:,} fewer, as a half-loaded input would." if _is_many(fewer, published) else None
    described = rebased(_described(publication, publication.origin), moves)
    for position in (0, 2):
        linked, unlinked = (iris_among(term_at(lines, position)) for lines in (published, removed))
        if _is_many(len(gone := without(unlinked, described)), linked):
            return f"{len(gone):,} of {len(linked):,} linked entities have vanished from the inputs, such as {gone[0]}."
    return None


def _is_many(count: int, among: pl.Series) -> bool:
    return count >= _FEW and count > MAX_VANISHED * len(among)


def _described(publication: Publication, origin: Origin) -> pl.Series:
    """Half of a dump still mentions many entities of the other half, so a mention does not count."""
    sides = (origin.source, publication.links.source_base), (origin.target, publication.links.target_base)
    return pl.concat(
        row_iris(graph.nodes[pl.concat([graph.relations["subject"], graph.attributes["subject"]]).unique()], base)
        for graph, base in sides
    )
