"""What the user knows about a job."""

from dataclasses import dataclass

import polars as pl

from kglink.core.state import RunState


@dataclass(frozen=True, eq=False)
class Guidance:
    """What the user knows, by name. The frames have the columns `source` and `target`."""

    seeds: pl.DataFrame | None = None
    labels: pl.DataFrame | None = None  # and `label`, true for a match
    pairs: pl.DataFrame | None = None
    properties: object = None  # a table of aligned properties
    transforms: object = None  # a table of spellings that mean the same
    eager: object = None  # a scikit-learn classifier for EAGER
    decisions: pl.DataFrame | None = None  # as `labels`, but they overrule all else and may name entities that are gone
    previous: RunState | None = None  # an earlier run on nearly the same inputs, to start from
