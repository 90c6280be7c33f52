"""Pairwise precision, recall and F1 of `kglink dedupe`, with no labels.

    python -m benchmarks.dedupe DATA [NAME...]

A NAME is a dedupe set, a link set such as `abt-buy` for its two sides stacked, or one side such as `abt-buy/source`.
DATA may also be a folder whose `link/NAME` is from generate.py.
"""

import argparse
import time
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from benchmarks.training.duplicates import load
from kglink.core.guidance import Guidance
from kglink.core.settings import Settings
from kglink.linker.cluster_result import Job, read_previous
from kglink.linker.clusters import cluster_pool
from kglink.linker.pool import Pool
from kglink.progress import SILENT

# Inputs that the training does not see in this form.
NAMES = [
    "person1",
    "doremus-ht",
    "walmart-amazon",
    "fodors-zagats/source",
    "doremus-ht/source",
    "walmart-amazon/source",
]


def pairs_sharing(members: pl.DataFrame, *columns: str) -> int:
    """How many judged pairs agree in these columns."""
    every, unjudged = pl.len().cast(pl.Int64), (~pl.col("judged")).sum().cast(pl.Int64)
    counts = members.drop_nulls(columns).group_by(columns).agg(pairs=every * (every - 1) - unjudged * (unjudged - 1))
    return counts["pairs"].sum() // 2


def measure(data: Path, name: str) -> str:
    given, started = load(data, name), time.perf_counter()
    job = Job(Settings(), read_previous(None), SILENT, datetime.now(UTC))
    result = cluster_pool(Pool.of([given.graph], job.settings), Guidance(), job)
    seconds = time.perf_counter() - started
    members = given.truth.join(result.clusters.select(node="member", found="cluster"), on="node", how="left")
    found, true, right = (pairs_sharing(members, *by) for by in (["found"], ["cluster"], ["found", "cluster"]))
    rates = (
        f"{right / max(found, 1):.3f} | {right / true:.3f} | {2 * right / (found + true):.3f}" if true else "- | - | -"
    )
    return f"| {name} | {result.report.source_entities:,} | {found:,} | {rates} | {seconds:.1f} |"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("names", nargs="*", default=NAMES)
    arguments = parser.parse_args()
    print("| Input | Entities | Pairs found | Precision | Recall | F1 | Seconds |\n|---|---|---|---|---|---|---|")
    for name in arguments.names:
        print(measure(arguments.data, name), flush=True)
