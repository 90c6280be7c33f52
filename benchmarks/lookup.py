"""Link short lists of people to an endpoint of half a million, by look-up and by a whole read.

python -m benchmarks.lookup DATA WORK [--store oxigraph|virtuoso]
"""

from pathlib import Path

import polars as pl

EX = "http://ex.test/"
GRAPH, PERSON = EX + "people", EX + "Person"
XSD = "http://www.w3.org/2001/XMLSchema#"
WITHHELD = 1000  # people who are left out of the store, so that some rows have namesakes there but no partner


def tables(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The source in a random order, each row with any `partner` that the target has, and the target."""
    source, target = (pl.read_csv(folder / f"{side}.csv.gz", infer_schema=False) for side in ("source", "target"))
    gold = pl.read_csv(folder / "gold.tsv", separator="\t", has_header=False, new_columns=["id", "partner"])
    source = source.join(gold, on="id", maintain_order="left").sample(fraction=1, shuffle=True, seed=0)
    target = target.filter(~pl.col("id").is_in(source["partner"].tail(WITHHELD).implode()))
    return source.with_columns(partner=pl.when(pl.int_range(pl.len()) < len(source) - WITHHELD).then("partner")), target


def write_triples(target: pl.DataFrame, path: Path, *, labelled: bool) -> None:
    """A property for each column. Or, as most authorities have it, one label with the dates of birth and death."""
    if labelled:
        dates = {
            event: pl.concat_str(pl.col(f"^{event}_.*$").str.zfill(2), separator="-", ignore_nulls=True).replace(
                "", None
            )
            for event in ("birth", "death")
        }
        label = pl.concat_str("name_first", "name_last", "name_suffix", separator=" ", ignore_nulls=True)
        target = target.select("id", label=label, **dates)
    text = pl.col("value").str.replace_many(["\\", '"'], ["\\\\", '\\"'])
    number = pl.when(text.str.contains(r"^\d+$")).then(pl.lit(f"^^<{XSD}integer>")).otherwise(pl.lit(""))
    cells = target.unpivot(index="id").drop_nulls()
    lines = [
        target.select(
            line=pl.format(f"<{EX}{{}}> <http://www.w3.org/1999/02/22-rdf-syntax-ns#type> <{PERSON}> .", "id")
        ),
        cells.select(line=pl.format(f'<{EX}{{}}> <{EX}{{}}> "{{}}"{{}} .', "id", "variable", text, number)),
    ]
    pl.concat(lines).write_csv(path, include_header=False, quote_style="never")
