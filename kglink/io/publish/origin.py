"""The run that some links came from."""

from dataclasses import dataclass
from datetime import datetime

from kglink.core.graph import Graph
from kglink.core.settings import Settings


@dataclass(frozen=True, eq=False)
class Origin:
    source: Graph
    target: Graph
    settings: Settings
    started: datetime  # in UTC
