"""The transformations job: which spellings mean the same in two inputs, and users' edited tables of them."""

from pathlib import Path
from typing import Any

import polars as pl

from kglink.core.graph import Graph
from kglink.core.settings import Settings
from kglink.core.text.normalize import fold
from kglink.io.read.plain_tables import edited_numbers, read_any, read_edited, refuse_rows
from kglink.jobs.schema import check_property_names, read_properties
from kglink.prepare.schema import align_properties
from kglink.prepare.transforms import RULE_COLUMNS, mine_transformations
from kglink.prepare.transforms.mine import MIN_COSINE
from kglink.progress import LOGGED, Progress


def find_transformations(
    source: object,
    target: object,
    *,
    properties: object = None,
    min_cosine: float = MIN_COSINE,
    min_score: float = 0.0,
    prune: bool = True,
    config: str | Path | None = None,
    progress: Progress = LOGGED,
    **options: Any,
) -> pl.DataFrame:
    """Mine the spellings that mean the same in `source` and `target`: `property`, `from`, `to`, `score`, `support`.

    `properties` is a table of aligned properties, which are otherwise found. `options` are the reading fields of
    `Settings`.
    """
    settings = Settings.load(config, **options)
    one = read_any(source, settings.reading("source"), progress)
    other = read_any(target, settings.reading("target"), progress)
    progress.step("Matching the properties")
    aligned = align_properties(one, other) if properties is None else read_properties(properties, one, other)
    progress.step("Mining transformations")
    return mine_transformations(one, other, aligned, min_cosine=min_cosine, min_score=min_score, prune=prune)


def read_transformations(data: object, source: Graph) -> pl.DataFrame:
    """A user's table or frame of rules, as `mine_transformations` gives them, with the phrases folded.

    A null `property` stands for every property. A rule with no score has 1, and so comes before most mined ones.
    """
    name, rows = read_edited(data, ["from", "to"], ["property", "score", "support"])
    rows = rows.with_columns(
        fold(rows["from"]),
        fold(rows["to"]),
        edited_numbers(name, rows, "score").fill_null(1.0),
        edited_numbers(name, rows, "support").fill_null(0).cast(pl.Int64, strict=False),
    )
    wordless = rows.filter(pl.any_horizontal(pl.col("from", "to") == ""))
    refuse_rows(
        name, wordless, "has a phrase with no letter or digit. Punctuation is always ignored, so remove the row"
    )
    check_property_names(name, rows, "property", source.name, source.predicates.to_list())
    return rows.select(*RULE_COLUMNS).unique(["property", "from", "to"], keep="first", maintain_order=True)
