"""Which properties of two inputs correspond."""

import polars as pl

from kglink.model.graph import Graph
from kglink.schema.anchors import find_anchors
from kglink.schema.columns import as_columns, node_pairs
from kglink.schema.encoder import ColumnEncoder
from kglink.schema.evidence import gather_evidence
from kglink.schema.fusion import shipped_fusion
from kglink.schema.ontology import declared_properties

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
    pairs = node_pairs(source, target, links) if links is not None and len(links) else find_anchors(source, target)
    sides = as_columns(source, target, pairs)
    if not len(sides.source) or not len(sides.target):
        return PROPERTY_COLUMNS.to_frame()
    evidence = gather_evidence(sides, encoder or ColumnEncoder.load())
    left, right = sides.source.headers[evidence.source], sides.target.headers[evidence.target]
    scored = pl.DataFrame(
        {
            "source": left["name"],
            "target": right["name"],
            "probability": shipped_fusion().probabilities(evidence),
            "inverse": right["inverse"],
            "source_share": evidence.word_shares[0],
            "target_share": evidence.word_shares[1],
            "same_initials": evidence.same_initials,
        },
        schema_overrides=PROPERTY_COLUMNS,
    )
    found = [scored, _parts(scored, "source", "target"), _parts(scored, "target", "source"), _abbreviated(scored)]
    found.append(declared_properties(source, target))
    if not (source.is_table and target.is_table):
        # Graphs often hold one fact under two properties, and the lesser of the two loses the contest.
        agreement = pl.min_horizontal("source_share", "target_share").cast(pl.Float64)
        found.append(scored.filter(agreement >= 0.5).with_columns(probability=_REPEATED_FACT * agreement))
    return (
        pl.concat(frame.select(*PROPERTY_COLUMNS) for frame in found)
        .with_columns(pl.col("probability").round(4))
        .filter(pl.col("probability") >= min_probability)
        .sort(-pl.col("probability"), "source", "target", "inverse")
        .unique(["source", "target"], keep="first", maintain_order=True)
    )


def _parts(scored: pl.DataFrame, part: str, whole: str) -> pl.DataFrame:
    """Properties that together make up one of the other side, as given and family name make up a full name."""
    within, covers, probability = pl.col(f"{part}_share"), pl.col(f"{whole}_share"), pl.col("probability")
    is_part = (within >= _PART_WITHIN_WHOLE) & (covers <= 0.75 * within) & ~pl.col("inverse")
    is_taken = ((probability >= 0.5) & ~is_part & (within >= _PART_WITHIN_WHOLE / 2)).any()
    parts = scored.filter(is_part, ~is_taken.over(part), ~is_taken.over(whole))
    parts = parts.filter(pl.len().over(whole) > 1, covers.sum().over(whole) >= _PARTS_COVER_WHOLE)
    return parts.with_columns(probability=_PART)


def _abbreviated(scored: pl.DataFrame) -> pl.DataFrame:
    """Properties with no other partner whose values begin alike on linked entities, as `female` and `F` do."""
    is_free = [pl.col("probability").max().over(side) < 0.5 for side in ("source", "target")]
    return scored.filter(pl.col("same_initials") >= _SAME_INITIALS, *is_free).with_columns(probability=_ABBREVIATED)
