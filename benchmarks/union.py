"""Table union search as precision at 10. Headers are never read, and a query does not count as its own result.

python -m benchmarks.union DATA
"""

import argparse
import time
from pathlib import Path

import numpy as np
import polars as pl

from kglink.io.read.plain_tables import only_table
from kglink.jobs.union import read_lake, text_columns
from kglink.prepare.schema.encoder import ColumnEncoder


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    folder = parser.parse_args().data / "union"
    gold = pl.read_csv(folder / "gold.tsv", separator="\t", has_header=False, new_columns=["query", "table"])
    start = time.process_time()
    lake = read_lake(folder / "tables", ColumnEncoder.load())
    read = time.process_time()
    precisions, ceilings = [], []
    for query in (folder / "queries.txt").read_text().split():
        ranked = lake.rank(text_columns(only_table(folder / f"tables/{query}.csv.gz")))
        names = [Path(name).name.removesuffix(".csv.gz") for name in ranked["table"]]
        right = set(gold.filter(query=query)["table"])
        precisions.append(len(right.intersection([name for name in names if name != query][:10])) / 10)
        ceilings.append(min(len(right), 10) / 10)
    print(f"precision at 10 {np.mean(precisions):.3f}; the gold allows {np.mean(ceilings):.3f}")
    each = (time.process_time() - read) / len(ceilings)
    print(f"CPU: {read - start:.1f} s to read and encode {len(lake.names)} tables, {each:.2f} s a query")


if __name__ == "__main__":
    main()
