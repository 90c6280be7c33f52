"""Read seeds, gold or links."""

import polars as pl


def read_pairs(data: object) -> pl.DataFrame:
    table = pl.read_csv(str(data), separator="\t", has_header=False, infer_schema=False, raise_if_empty=False)
    if table.is_empty():
        return pl.DataFrame(schema={"source": pl.String, "target": pl.String})
    return table.select(source=pl.nth(0), target=pl.nth(1)).filter(pl.col("source") != "source")
