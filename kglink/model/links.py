"""Links between two inputs, by name."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from kglink.model.graph import Graph
from kglink.settings import RdfSettings
from kglink.vocabulary import KGLINK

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
            (settings.source_base or KGLINK + "source:") if source.is_table else None,
            (settings.target_base or KGLINK + "target:") if target.is_table else None,
        )

    def __len__(self) -> int:
        return len(self.table)
