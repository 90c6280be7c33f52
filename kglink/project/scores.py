"""How a run's probabilities are spread. `pairs` are those of its `RunState`."""

import numpy as np
import polars as pl

from kglink.project.decisions import PAIR

BINS = 20
_THRESHOLDS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)


def histogram(pairs: pl.DataFrame, links: pl.DataFrame) -> pl.DataFrame:
    """For each bin: where it starts, the links in it, and the source entities with no link whose best pair is in it."""
    unlinked = pairs.join(links, on="source", how="anti").group_by("source").agg(pl.col("probability").max())
    edges = np.linspace(0, 1, BINS + 1).round(6)
    linked, rest = (np.histogram(part["probability"].to_numpy(), edges)[0] for part in (links, unlinked))
    return pl.DataFrame({"from": edges[:-1], "linked": linked, "unlinked": rest})


def by_threshold(pairs: pl.DataFrame, links: pl.DataFrame, lowest: float) -> pl.DataFrame:
    """For some thresholds: how many of the links that kglink found itself would stay, and their mean probability."""
    found = links.join(pairs.filter(given=True), on=PAIR, how="anti")["probability"]
    levels = [float(lowest), *(level for level in _THRESHOLDS if level > lowest)]
    rows = [(level, len(kept := found.filter(found >= round(level, 4))), kept.mean()) for level in levels]
    return pl.DataFrame(rows, {"threshold": pl.Float64, "links": pl.Int64, "precision": pl.Float64}, orient="row")
