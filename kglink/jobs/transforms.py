"""The transformations job: which spellings mean the same in two inputs."""

from pathlib import Path
from typing import Any

import polars as pl

from kglink.core.settings import Settings
from kglink.io.read.plain_tables import read_any
from kglink.prepare.describe import without_ignored
from kglink.prepare.edited import read_properties
from kglink.prepare.schema import align_properties
from kglink.prepare.transforms import mine_transformations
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
    one, other = (
        without_ignored(read_any(data, settings.reading_at(n), progress), settings.reading_at(n))
        for n, data in enumerate((source, target))
    )
    progress.step("Matching the properties")
    aligned = align_properties(one, other) if properties is None else read_properties(properties, one, other)
    progress.step("Mining transformations")
    return mine_transformations(one, other, aligned, min_cosine=min_cosine, min_score=min_score, prune=prune)
