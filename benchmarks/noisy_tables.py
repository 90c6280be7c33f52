"""Linking tasks made from a single real table: two overlapping copies of it, each damaged in its own way.

They add what the benchmark sets are short of: many subjects, and small inputs whose true links agree closely.
"""

from pathlib import Path

import numpy as np
import polars as pl
from sets import Task, variant

from kglink.describe import describe
from kglink.model.known import Known
from kglink.model.pairs import NO_PAIRS, Pairs
from kglink.read.local import read_local


def tables(data: Path) -> list[Path]:
    """Tables whose rows are distinct things: Web tables of films, peaks or firms, and one of musicians."""
    return sorted([*data.glob("schema/t2d/train-*/*.csv.gz"), *data.glob("schema/musicians-unionable/source.csv.gz")])


def noisy_task(path: Path, random: np.random.Generator, exclusive=(True, True)) -> Task:
    table = pl.read_csv(path, infer_schema=False).head(3000).drop("id", strict=False).unique(maintain_order=True)
    source, target = (describe(read_local(_damaged(table, random))) for _ in range(2))
    same, everyone = np.arange(len(table)), np.ones(len(table), bool)
    task = Task(path.parent.name, source, target, Known(), Pairs(same, same), NO_PAIRS, (everyone, everyone))
    return variant(task, random, len(table), exclusive)


def _damaged(table, random):
    columns = [name for name in table.columns if random.random() < 0.85] or table.columns
    noise = random.choice([0.03, 0.1, 0.25, 0.4])
    damaged = {}
    for name in columns:
        rate = noise * random.choice([0, 0.5, 1, 2])
        damaged[name] = [
            _slip(cell, table[name], random) if cell and random.random() < rate else cell for cell in table[name]
        ]
    ids = [f"{row:05}" for row in range(len(table))]
    return pl.DataFrame(damaged, dict.fromkeys(columns, pl.String)).with_columns(id=pl.Series(ids))


def _slip(cell, column, random):
    words, place = cell.split(), random.integers(len(cell))
    word = random.integers(max(1, len(words)))
    other = column[int(random.integers(len(column)))] or ""
    return random.choice(
        [
            "",
            cell[:place] + cell[place + 1 :],
            cell[:place] + cell[random.integers(len(cell))] + cell[place + 1 :],
            " ".join(words[:word] + words[word + 1 :]) or cell,
            " ".join(words[word:] + words[:word]),
            " ".join(part[0] if number == word else part for number, part in enumerate(words)),
            " ".join(words + other.split()[-1:]),
            other if column.n_unique() < len(column) / 2 else cell,  # the two disagree about a category
        ]
    ).item()
