"""Which properties of two inputs correspond."""

import numpy as np
import polars as pl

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
    inverse, are_tables = columns.inverse[evidence.target + columns.sources], source.is_table and target.is_table
    probability = shipped_fusion().probabilities(evidence).astype(np.float64)
    if not are_tables:
        # Graphs often hold one fact under two properties, and the lesser of the two loses the contest.
        agreement = evidence.word_shares.min(axis=0)
        probability = np.maximum(probability, np.minimum(agreement, _REPEATED_FACT) * (agreement > 0.5))
    probability = probability.round(4)
    order = np.lexsort((inverse, ends[1], ends[0], -probability))
    order = order[probability[order] >= min_probability]
    names = source.predicates.gather(ends[0][order]), target.predicates.gather(ends[1][order])
    found = pl.DataFrame(dict(zip(PROPERTY_COLUMNS, (*names, probability[order], inverse[order]), strict=True)))
    if are_tables and not len(target.relations):
        return found
    declared = declared_properties(source, target).filter(pl.col("probability") >= min_probability)
    return (
        pl.concat([found, declared[list(PROPERTY_COLUMNS)]])
        .sort(-pl.col("probability"), "source", "target", "inverse")
        .unique(["source", "target"], keep="first", maintain_order=True)
    )
