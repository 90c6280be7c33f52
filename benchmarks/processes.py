"""Runs a linker as users do, as a whole process, and scores what it wrote."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import polars as pl

from benchmarks.sets import judged_names
from kglink.io.read import read_pairs

PAIR = ["source", "target"]
KGLINK = Path(sys.executable).with_name("kglink")


class Cost(NamedTuple):
    seconds: float
    gigabytes: float
    processor: float = 0  # seconds

    def __str__(self):
        return f"{self.seconds:.1f} s, {self.gigabytes:.1f} GB"


def timed(*command, folder=None) -> Cost:
    with tempfile.TemporaryFile() as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - start, usage.ru_maxrss / 2**20, usage.ru_utime + usage.ru_stime)
        if status:
            log.seek(0)
            sys.exit(f"{command[0]} failed: {log.read().decode(errors='replace')[-2000:]}")
    return cost


def inputs(folder: Path) -> list[Path]:
    return [next(folder.glob(f"{side}.*")) for side in PAIR]


def link(folder: Path, *flags) -> tuple[pl.DataFrame, Cost]:
    with tempfile.TemporaryDirectory() as scratch:
        output = Path(scratch, "links.parquet")
        cost = timed(KGLINK, "link", *inputs(folder), "-o", output, *flags)
        return pl.read_parquet(output), cost


def judged(folder: Path, links: pl.DataFrame, *, seeded: bool) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The links that can be called right or wrong, and the right ones. Entities with a seed count for neither."""
    gold = read_pairs(folder / "gold.tsv")
    if (listed := judged_names(folder)) is not None:
        ends = 2 if (folder / "judged-both.txt.gz").exists() else 1
        is_true = pl.struct(PAIR).is_in(gold.select(pl.struct(PAIR)).to_series().implode())
        links = links.filter((pl.sum_horizontal(pl.col(PAIR).is_in(listed)) >= ends) | is_true)
    if seeded:
        seeds = read_pairs(folder / "seeds.tsv")
        links, gold = (
            part.join(seeds, on="source", how="anti").join(seeds, on="target", how="anti") for part in (links, gold)
        )
    return links, gold


def f1(links: pl.DataFrame, gold: pl.DataFrame) -> float:
    return 2 * len(links.join(gold, on=PAIR, how="semi")) / (len(links) + len(gold))
