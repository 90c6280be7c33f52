"""Which properties of two inputs correspond."""

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Floats, Ids
from kglink.core.graph import Graph
from kglink.prepare.schema.columns import as_columns
from kglink.prepare.schema.encoder import ColumnEncoder
from kglink.prepare.schema.evidence import gather_evidence
from kglink.prepare.schema.fusion import shipped_fusion
from kglink.prepare.schema.ontology import declared_properties

PROPERTY_COLUMNS = pl.Schema(
    {"source": pl.String, "target": pl.String, "probability": pl.Float64, "inverse": pl.Boolean}
)

_REPEATED_FACT = 0.75
_ABBREVIATED, _SAME_INITIALS = 0.7, 0.85
_PART = 0.55  # a match, but below those of whole properties
_PART_WITHIN_WHOLE = 0.6
_PARTS_COVER_WHOLE = 0.6


def align_properties(
    source: Graph,
    target: Graph,
    links: pl.DataFrame | None = None,
    *,
    min_probability: float = 0.05,
    encoder: ColumnEncoder | None = None,
) -> pl.DataFrame:
    """Pairs of properties as `PROPERTY_COLUMNS`, the most probable first. From 0.5 up, a pair is a match.

    A property may have several partners. With `inverse`, the target states the same facts from the other end.
    `links` names `source` and `target` nodes that are the same; without any, nodes that share rare values stand in.
    """
    columns = as_columns(source, target, links)
    if not columns.sources or not columns.targets:
        return PROPERTY_COLUMNS.to_frame()
    evidence = gather_evidence(columns, encoder or ColumnEncoder.load())
    ends = columns.predicate[evidence.source], columns.predicate[evidence.target + columns.sources]
    shares, forward = tuple(evidence.word_shares), ~columns.inverse[evidence.target + columns.sources]
    are_tables = source.is_table and target.is_table
    scored = shipped_fusion().probabilities(evidence, are_tables=are_tables)
    is_part = _are_parts(scored, forward, ends, shares) | _are_parts(scored, forward, ends[::-1], shares[::-1])
    # Properties with no other partner whose values begin alike on linked entities, as `female` and `F` do.
    is_abbreviated = (evidence.features["kappa_initial"] >= _SAME_INITIALS) & _are_free(scored >= 0.5, ends)
    probabilities = [scored, _PART * is_part, _ABBREVIATED * is_abbreviated]
    if not are_tables:
        # Graphs often hold one fact under two properties, and the lesser of the two loses the contest.
        agreement = np.minimum(*shares)
        probabilities.append(_REPEATED_FACT * agreement * (agreement >= 0.5))
    probability = np.max(probabilities, axis=0).astype(np.float64).round(4)
    order = np.lexsort((~forward, ends[1], ends[0], -probability))
    order = order[probability[order] >= min_probability]
    names = source.predicates.gather(ends[0][order]), target.predicates.gather(ends[1][order])
    found = pl.DataFrame(dict(zip(PROPERTY_COLUMNS, (*names, probability[order], ~forward[order]), strict=True)))
    if are_tables and not len(target.relations):
        return found
    declared = declared_properties(source, target).filter(pl.col("probability") >= min_probability)
    return (
        pl.concat([found, declared[list(PROPERTY_COLUMNS)]])
        .sort(-pl.col("probability"), "source", "target", "inverse")
        .unique(["source", "target"], keep="first", maintain_order=True)
    )


def _are_parts(probability: Floats, forward: Flags, ends: tuple[Ids, Ids], shares: tuple[Floats, Floats]) -> Flags:
    """Properties that together make up one of the other side, as given and family name make up a full name.

    `ends` and `shares` have the side of the parts first.
    """
    (within, covers), whole = shares, ends[1]
    is_part = (within >= _PART_WITHIN_WHOLE) & (covers <= 0.75 * within) & forward
    is_part &= _are_free((probability >= 0.5) & ~is_part & (within >= _PART_WITHIN_WHOLE / 2), ends)
    is_made_up = (np.bincount(whole, is_part) > 1) & (np.bincount(whole, is_part * covers) >= _PARTS_COVER_WHOLE)
    return np.asarray(is_part & is_made_up[whole])


def _are_free(is_taken: Flags, ends: tuple[Ids, Ids]) -> Flags:
    """The pairs of which neither property is in a pair that is taken."""
    return np.asarray(sum(np.bincount(end, is_taken)[end] for end in ends) == 0)
