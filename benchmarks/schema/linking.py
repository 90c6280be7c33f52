"""F1 of `kglink link` with and without the alignment of columns, on cuts of the link sets.

python -m benchmarks.schema.linking DATA

Each side of a cut has about 300 rows, and a third of them have no partner. A list is 20 of the source's rows.
"""

import argparse
from pathlib import Path
from unittest.mock import patch

import polars as pl

import kglink
from benchmarks.schema.sets import labelled
from benchmarks.sets import pairs_in
from kglink.prepare.schema import PROPERTY_COLUMNS
from kglink.progress import SILENT

# The column by which rows are sorted before the cut, so that namesakes stay together.
SETS = {
    "amazon-google": "title",
    "lahman-chadwick": "nameLast",
    "musicbrainz-pair": "title",
    "walmart-amazon": "title",
    "whitney-nga": "display_name",
}
LISTS = 5


def cut(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    case, gold = labelled(folder, keep_ids=True), pairs_in(folder / "gold.tsv")
    linked = case.source.filter(pl.col("id").is_in(gold["source"].implode())).sort(SETS[folder.name], "id")
    rows = linked[len(linked) // 3 :].head(400).sample(fraction=1, shuffle=True, seed=0)
    gold = gold.filter(pl.col("source").is_in(rows["id"][100:].implode()))
    return rows.head(300), case.target.filter(pl.col("id").is_in(gold["target"].implode())), gold


def f1(sources: list[pl.DataFrame], target: pl.DataFrame, gold: pl.DataFrame) -> float:
    right = total = 0
    for source in sources:
        found = set(kglink.link(source, target, progress=SILENT).links.table.select("source", "target").rows())
        true = set(gold.filter(pl.col("source").is_in(source["id"].implode())).rows())
        right, total = right + len(found & true), total + len(found) + len(true)
    return 2 * right / total


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    for name in SETS:
        source, target, gold = cut(data / "link" / name)
        hidden = target.rename({column: f"c{n}" for n, column in enumerate(target.columns) if column != "id"})
        for size, sources in {"cut": [source], "lists": [source[first::15] for first in range(LISTS)]}.items():
            for headers, other in {"shown": target, "hidden": hidden}.items():
                aligned = f1(sources, other, gold)
                with patch("kglink.linker.preparation.align_properties", return_value=PROPERTY_COLUMNS.to_frame()):
                    alone = f1(sources, other, gold)
                print(f"{name:17} {size:5} headers {headers:6} {aligned:.3f} with, {alone:.3f} without", flush=True)


if __name__ == "__main__":
    main()
