"""The transformations job: which spellings mean the same in two inputs."""

from pathlib import Path
from typing import Any

import polars as pl

from kglink.core.errors import SettingsError
from kglink.core.guidance import Guidance
from kglink.core.settings import Settings
from kglink.io.read.plain_tables import read_any
from kglink.prepare.describe import without_ignored
from kglink.prepare.edited import read_properties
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
    used: bool = False,
    config: str | Path | None = None,
    progress: Progress = LOGGED,
    **options: Any,
) -> pl.DataFrame:
    """Mine the spellings that mean the same in `source` and `target`: `property`, `from`, `to`, `score`, `support`.

    `properties` is a table of aligned properties, which are otherwise found. `options` are the reading fields of
    `Settings`. With `used`, the inputs are linked, and the rules are those that the run applies.
    """
    if used and (min_cosine != MIN_COSINE or not prune):
        raise SettingsError("--used gives the rules of a run, which has no --min-cosine or --no-prune. Leave one out.")
    settings = Settings.load(config, **options)
    if used:
        from kglink.linker.link import find_links  # only now, since it loads the whole linker

        fast = settings.model_copy(update={"fast": True})
        found = find_links(source, target, Guidance(properties=properties), fast, progress).state.correspondences
        return found.transformations.filter(pl.col("score") >= min_score) if found else RULE_COLUMNS.to_frame()
    one, other = (
        without_ignored(read_any(data, settings.reading_at(n), progress), settings.reading_at(n))
        for n, data in enumerate((source, target))
    )
    progress.step("Matching the properties")
    aligned = align_properties(one, other) if properties is None else read_properties(properties, one, other)
    progress.step("Mining transformations")
    return mine_transformations(one, other, aligned, min_cosine=min_cosine, min_score=min_score, prune=prune)
