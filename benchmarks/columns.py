"""Column embeddings on held-out groups: find a column's other half among all the halves.

python -m benchmarks.columns DATA [--ablation WEIGHTS]
"""

import argparse
from pathlib import Path
from zlib import crc32

import numpy as np
import polars as pl
from scipy.spatial.distance import cdist
from scipy.stats import rankdata

from kglink.prepare.schema.encoder import ColumnEmbeddings, ColumnEncoder
from kglink.prepare.schema.values import numbers


def split_columns(data: Path) -> dict[str, pl.DataFrame]:
    """Train, valid and test columns, by group. A site with a table among the t2d test pairs is in none."""
    columns = pl.read_parquet(data / "columns/columns.parquet")
    test_tables = [folder.name.removeprefix("test-") for folder in (data / "schema/t2d").glob("test-*")]
    columns = columns.filter(~pl.col("table").is_in(test_tables).any().over("group"))
    tenth = pl.Series([crc32(group.encode()) % 10 for group in columns["group"]])
    return {"train": columns.filter(tenth > 1), "valid": columns.filter(tenth == 1), "test": columns.filter(tenth == 0)}


def halves(columns: pl.DataFrame) -> list[pl.DataFrame]:
    values = columns.with_row_index("column").select("column", text="values").explode("text")
    values = values.sample(fraction=1, shuffle=True, seed=0)
    return [values.filter(pl.int_range(pl.len()).over("column") % 2 == half) for half in (0, 1)]


def embedding_distances(encoder: ColumnEncoder, columns: pl.DataFrame, *, with_g: bool = True) -> np.ndarray:
    left, right = (encoder.encode(half, len(columns)) for half in halves(columns))
    if not with_g:
        left, right = (ColumnEmbeddings(side.h, side.g * 0, side.kinds) for side in (left, right))
    found, positions = left.search(right, len(columns))
    return np.take_along_axis(found, positions.argsort(axis=1), axis=1)


def statistics_distances(columns: pl.DataFrame) -> np.ndarray:
    """The baseline: moments and quantiles of the numbers, lengths and character classes, each standardised."""
    text = pl.col("text")
    number, length = numbers(text).arcsinh(), text.str.len_chars().log1p()
    statistics = [number.mean(), number.std(), *(number.quantile(q) for q in (0, 0.25, 0.5, 0.75, 1))]
    statistics += [length.mean(), length.std(), number.is_null().mean(), text.n_unique() / pl.len()]
    classes = (r"\d", r"\p{Lu}", r"\p{Ll}", " ", r"[[:punct:]]")
    statistics += [text.str.count_matches(pattern).sum() / text.str.len_chars().sum() for pattern in classes]
    named = {str(position): statistic for position, statistic in enumerate(statistics)}
    left, right = (
        np.nan_to_num(half.group_by("column").agg(**named).sort("column").drop("column").to_numpy())
        for half in halves(columns)
    )
    return cdist(left / left.std(axis=0), right / left.std(axis=0), "cityblock")


def figures(distances: np.ndarray) -> str:
    """AUC over all pairs, and recall at 10. A tie counts as the middle of its ranks."""
    count = len(distances)
    ranks = rankdata(distances).reshape(distances.shape).diagonal()
    auc = 1 - (ranks.sum() - count * (count + 1) / 2) / (count * (count * count - count))
    recall = (rankdata(distances, axis=1).diagonal() <= 10).mean()
    return f"AUC {auc:.4f}  recall at 10 {recall:.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--split", choices=["valid", "test"], default="test")
    parser.add_argument("--ablation", type=Path, help="weights from `train_columns.py --without-g`")
    arguments = parser.parse_args()
    columns = split_columns(arguments.data)[arguments.split]
    print(f"{len(columns)} columns of {columns['group'].n_unique()} groups")
    shipped = ColumnEncoder.load()
    print("h with g              ", figures(embedding_distances(shipped, columns)))
    print("the same h, g left out", figures(embedding_distances(shipped, columns, with_g=False)))
    if arguments.ablation:
        print("h trained alone       ", figures(embedding_distances(ColumnEncoder.load(arguments.ablation), columns)))
    print("plain statistics      ", figures(statistics_distances(columns)))


if __name__ == "__main__":
    main()
