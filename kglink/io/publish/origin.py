"""The links to publish, and the run that they came from."""

from dataclasses import dataclass
from datetime import datetime

import polars as pl

from kglink.core.graph import Graph
from kglink.core.links import Links
from kglink.core.settings import Settings


@dataclass(frozen=True, eq=False)
class Origin:
    source: Graph
    target: Graph
    settings: Settings
    started: datetime  # in UTC


@dataclass(frozen=True, eq=False)
class Publication:
    links: Links
    origin: Origin | None = None
    rejected: pl.DataFrame | None = None  # the `source` and `target` of pairs that people marked as different
    is_rollback: bool = False
