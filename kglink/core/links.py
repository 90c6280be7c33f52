"""Links between two inputs, by name."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, Self
from urllib.parse import unquote

import polars as pl

from kglink.core.bases import retagged, tagged
from kglink.core.graph import Graph
from kglink.core.prefixes import expand
from kglink.core.settings import RdfSettings
from kglink.core.vocabulary import (
    EQUIVALENT_CLASS,
    EQUIVALENT_PROPERTY,
    EXACT_MATCH,
    KGLINK,
    RELATIONS,
    SAME_AS,
    TRANSITIVE,
)

if TYPE_CHECKING:
    from kglink.core.arrays import Floats  # it loads SciPy, which publishing does without

SOURCE_ROWS, TARGET_ROWS = KGLINK + "source:", KGLINK + "target:"  # the default bases of tables, less their tags
KINDS = ("is_class", "is_concept", "is_row", "is_property")  # the flags on which a link's predicate depends
LINK_COLUMNS = pl.Schema(
    {
        "source": pl.String,
        "target": pl.String,
        "probability": pl.Float64,
        "source_label": pl.String,
        "target_label": pl.String,
        "predicate": pl.String,
    }
)


@dataclass(frozen=True, eq=False)
class Links:
    table: pl.DataFrame  # LINK_COLUMNS, sorted by source and target; names are exactly as read
    # Set for a side that is a table: RDF output mints its rows' IRIs under this base.
    source_base: str | None = None
    target_base: str | None = None

    @classmethod
    def between(cls, source: Graph, target: Graph, table: pl.DataFrame, settings: RdfSettings) -> Self:
        return cls(
            table,
            (settings.source_base or tagged(SOURCE_ROWS, source.tag)) if source.is_table else None,
            (settings.target_base or tagged(TARGET_ROWS, target.tag)) if target.is_table else None,
        )

    def __len__(self) -> int:
        return len(self.table)


def row_ids(names: pl.Series, base: str) -> dict[str, str]:
    """For each of the `names` that stands under `base`, whatever its tag, the id of the row that it was minted for."""
    iris = pl.DataFrame({"name": names, "iri": retagged(names, [base])}).filter(pl.col("iri").str.starts_with(base))
    return {name: unquote(iri.removeprefix(base)) for name, iri in iris.iter_rows()}


def usual_predicate(left: pl.DataFrame, right: pl.DataFrame) -> pl.Expr:
    """By the `KINDS` at the two ends of each link. owl:sameAs would merge two concepts' labels and hierarchies."""
    ours, theirs = left["is_concept"], right["is_concept"]
    are_concepts = ours & (theirs | right["is_row"]) | theirs & left["is_row"]
    fitting = {EXACT_MATCH: are_concepts, EQUIVALENT_CLASS: left["is_class"] & right["is_class"]}
    fitting[EQUIVALENT_PROPERTY] = left["is_property"] & right["is_property"]
    return pl.coalesce(*(pl.when(fits).then(pl.lit(name)) for name, fits in fitting.items()), pl.lit(SAME_AS))


def is_relation(chosen: str | None) -> pl.Expr:
    """The links between things that are not the same, unless that is the predicate which was `chosen` for all."""
    return (
        pl.col("predicate").is_in([iri for iri in RELATIONS.values() if iri != expand(chosen or "")]).fill_null(False)
    )


def is_transitive(predicate: str | None) -> bool:
    """The usual ones all are."""
    return not predicate or predicate in TRANSITIVE


def link_table(left: pl.DataFrame, right: pl.DataFrame, probability: "Floats", predicate: str | None) -> pl.DataFrame:
    """`LINK_COLUMNS`, from the `node`, `label` and `KINDS` at the two ends of each link."""
    chosen = pl.lit(predicate) if predicate else usual_predicate(left, right)
    columns = {
        "source": left["node"],
        "target": right["node"],
        "probability": probability.astype(float).round(4),
        "source_label": left["label"],
        "target_label": right["label"],
    }
    return pl.DataFrame(columns).with_columns(predicate=chosen).cast(LINK_COLUMNS)
