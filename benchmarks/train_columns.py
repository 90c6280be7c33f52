"""Make the shipped column networks from the training groups of the columns corpus.

python -m benchmarks.train_columns DATA
"""

import argparse
from pathlib import Path

import polars as pl
import torch

from benchmarks.columns import split_columns
from kglink.prepare.schema.encoder import WEIGHTS, ColumnEncoder
from kglink.prepare.schema.training import refit_adjustment, train_encoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--without-g", type=Path, metavar="FILE", help="train h alone, and write it to this file")
    arguments = parser.parse_args()
    torch.set_num_threads(1)
    columns = split_columns(arguments.data)["train"].select("values", name=pl.coalesce("label", "column_name"))
    encoder = train_encoder(columns, arguments.steps, adjust=not arguments.without_g)
    path = arguments.without_g or WEIGHTS / "columns.npz"
    encoder.save(path)
    if not arguments.without_g:  # g is fitted to h as it is stored, at half precision
        refit_adjustment(columns, ColumnEncoder.load(path)).save(path)


if __name__ == "__main__":
    main()
