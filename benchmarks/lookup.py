"""Link short lists of people to an endpoint of half a million, by look-up and by a whole read.

    python -m benchmarks.lookup DATA WORK [--store oxigraph|virtuoso]

The data is lahman-chadwick. Oxigraph holds each column of the target as a property. Virtuoso holds one label and two
dates for each person, as most authorities do, and has its text index. Both listen on 127.0.0.1, and WORK keeps their
files for the next time. The look-up is timed as a whole process, and the whole read without the program's start.
CPU seconds are those of client and server together.
"""

import argparse
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from benchmarks.processes import KGLINK, timed
from kglink import read_graph
from kglink.core.vocabulary import TYPE, XSD
from kglink.linker.graphs import link_graphs
from tests.remote import servers
from tests.remote.samples import EX

WITHHELD = 1000  # people who are left out of the store, so that some rows have namesakes there but no partner


def tables(folder: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The source in a random order, each row with its `partner`, and the target less the last rows' partners."""
    source, target = (pl.read_csv(folder / f"{side}.csv.gz", infer_schema=False) for side in ("source", "target"))
    gold = pl.read_csv(folder / "gold.tsv", separator="\t", has_header=False, new_columns=["id", "partner"])
    source = source.join(gold, on="id", maintain_order="left").sample(fraction=1, shuffle=True, seed=0)
    return source, target.filter(~pl.col("id").is_in(source["partner"].tail(WITHHELD).implode()))


def lists(source: pl.DataFrame) -> dict[str, pl.DataFrame]:
    half = pl.concat([source.slice(1000, 150), source.tail(300).head(150)])
    return {
        "50 rows, all columns": source.head(50).drop("partner"),
        "300 names and years, half without partner": half.select("id", "nameFirst", "nameLast", "birthYear"),
        "300 bare names, half without partner": half.select("id", "nameFirst", "nameLast"),
    }


def write_triples(target: pl.DataFrame, path: Path, *, labelled: bool) -> None:
    if labelled:
        parts = {event: pl.col(f"^{event}_.*$").str.zfill(2) for event in ("birth", "death")}
        dates = {event: pl.concat_str(own, separator="-", ignore_nulls=True) for event, own in parts.items()}
        label = pl.concat_str("name_first", "name_last", "name_suffix", separator=" ", ignore_nulls=True)
        target = target.select("id", label=label, **dates)
    text = pl.col("value").str.replace_many(["\\", '"'], ["\\\\", '\\"'])
    number = pl.when(text.str.contains(r"^\d+$")).then(pl.lit(f"^^<{XSD}integer>")).otherwise(pl.lit(""))
    cells = target.unpivot(index="id").filter(pl.col("value") != "")
    lines = [
        target.select(line=pl.format(f"<{EX}{{}}> <{TYPE}> <{EX}Person> .", "id")),
        cells.select(line=pl.format(f'<{EX}{{}}> <{EX}{{}}> "{{}}"{{}} .', "id", "variable", text, number)),
    ]
    pl.concat(lines).write_csv(path, include_header=False, quote_style="never")


@contextmanager
def endpoint(store: str, target: pl.DataFrame, folder: Path) -> Iterator[str]:
    folder.mkdir(parents=True, exist_ok=True)
    triples, loaded = folder / "people.nt", folder / "loaded"
    if is_new := not loaded.exists():
        write_triples(target, triples, labelled=store == "virtuoso")
    if is_new and store == "oxigraph":
        subprocess.run([KGLINK.with_name("oxigraph"), "load", "-l", folder / "store", "-f", triples], check=True)
    with servers.oxigraph("-l", folder / "store") if store == "oxigraph" else servers.virtuoso(folder) as server:
        if is_new and server.sql:
            load = f"ld_dir('.', '{triples.name}', '{EX}people'); rdf_loader_run();"
            server.sql(f"{load} DB.DBA.VT_INC_INDEX_DB_DBA_RDF_OBJ(); checkpoint;")
        loaded.touch()
        yield server.query_url


def clock() -> np.ndarray:
    """Wall and CPU seconds."""
    here = psutil.Process()
    cpu = sum(here.cpu_times()[:4]) + sum(sum(server.cpu_times()[:2]) for server in here.children())
    return np.array([time.perf_counter(), cpu])


def shown(seconds: np.ndarray) -> str:
    return f"{seconds[0]:.1f} s, {seconds[1]:.1f} CPU s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--store", choices=["oxigraph", "virtuoso"], default="oxigraph")
    parser.add_argument("--lists", type=int, default=3, help="link only the first so many")
    arguments = parser.parse_args()
    source, target = tables(arguments.data / "link/lahman-chadwick")
    gold = set(source.select("id", EX + pl.col("partner")).rows())
    rows, output = arguments.work / "rows.csv", arguments.work / "links.parquet"
    with endpoint(arguments.store, target, arguments.work / arguments.store) as url:
        start = clock()
        whole = read_graph(url)
        reading = clock() - start
        print(f"Reading {len(whole):,} triples: {shown(reading)}", flush=True)
        for name, table in list(lists(source).items())[: arguments.lists]:
            table.write_csv(rows)
            start = clock()
            timed(KGLINK, "link", rows, url, "--target-class", "Person", "--lookup", "-o", output)
            between = clock()
            found = {"look-up": pl.read_parquet(output), "whole": link_graphs(read_graph(rows), whole).links.table}
            costs = {"look-up": between - start, "whole": clock() - between + reading}
            pairs = {way: set(links.select("source", "target").rows()) for way, links in found.items()}
            print(f"{name}: the look-up has {len(pairs['look-up'] & pairs['whole'] & gold)} of the whole's right links")
            for way, own in pairs.items():
                print(
                    f"  {way:<8} {len(own & gold):>4} right {len(own - gold):>4} wrong  {shown(costs[way])}", flush=True
                )


if __name__ == "__main__":
    main()
