"""What follows from statements through chains. `pairs` are frames of two columns of names."""

import polars as pl
from scipy.sparse.csgraph import connected_components

from kglink.core.arrays import incidence
from kglink.core.graph import positions


def equivalents(pairs: pl.DataFrame) -> pl.DataFrame:
    """Each `name`, and as its `group` the first of those that a chain of pairs connects it with."""
    names = pl.concat(pairs.get_columns()).unique().sort()
    ones, others = pairs.select(positions(end, names) for end in pairs.columns)
    _, group = connected_components(incidence(ones, others, (len(names), len(names))), directed=False)
    return pl.DataFrame({"name": names, "group": group}).with_columns(group=pl.col("name").min().over("group"))


def with_narrower(rows: pl.DataFrame, column: str, pairs: pl.DataFrame) -> pl.DataFrame:
    """`rows`, each repeated for every name below the one in its `column`. In `pairs`, the narrower comes first."""
    steps, known = pairs.select(_narrower=pl.nth(0), _wider=pl.nth(1)), 0
    rows = rows.unique()
    while len(rows) > known:
        below = rows.join(steps, left_on=column, right_on="_wider").with_columns(pl.col("_narrower").alias(column))
        rows, known = pl.concat([rows, below.select(rows.columns)]).unique(), len(rows)
    return rows
