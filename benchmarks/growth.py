"""Time, memory and F1 on generated graphs of growing size, and of a rerun after 1% of the triples changed.

    python -m benchmarks.growth WORK 100000 1000000 [--rerun | --dask WORKER_MEMORY CLIENT_MEMORY] [-- FLAG...]

WORK keeps the graphs. The flags go to `kglink link`. With --dask, two workers repeat each local run.
"""

import argparse
import resource
import shutil
import tempfile
from pathlib import Path

import polars as pl

from benchmarks.generate import generate
from benchmarks.processes import f1, inputs, judged, link
from benchmarks.workers import dask_cluster


def a_week_later(path: Path) -> None:
    """Of each 100 lines one changes: a value gains a letter, and a relation goes."""
    lines = pl.read_lines(path).to_series().to_frame("line")
    line = pl.col("line")
    edited = pl.when(line.str.contains('"')).then(line.str.replace(r'"(\p{L})', '"${1}a'))
    changed = lines.select(pl.when(line.hash() % 100 == 0).then(edited).otherwise(line)).drop_nulls()
    changed.write_csv(path, include_header=False, quote_style="never")


def report(label: str, folder: Path, *flags) -> float:
    links, cost = link(folder, *flags)
    print(f"{label}: {cost}, {cost.processor:.0f} CPU s, F1 {f1(*judged(folder, links, seeded=False)):.4f}", flush=True)
    return cost.seconds


def beside_a_cluster(folder: Path, worker_memory: str, client_memory: str, *flags) -> None:
    links, local = link(folder, *flags)
    print(f"local: {local}, {local.processor:.0f} CPU s, F1 {f1(*judged(folder, links, seeded=False)):.4f}", flush=True)
    with tempfile.TemporaryDirectory() as scratch, dask_cluster(Path(scratch), worker_memory) as (address, _, client):
        spread, cost = link(folder, *flags, "--engine", "dask", "--scheduler", address, "--memory", client_memory)
        peaks = client.run(lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20).values()
    print(f"client: {cost}; workers: {', '.join(f'{peak:.1f} GB' for peak in peaks)}")
    print(f"{cost.seconds / local.seconds:.2f} of the local time; the same links: {spread.equals(links)}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("work", type=Path)
    parser.add_argument("sizes", nargs="+", help="entities a side, then any flags")
    parser.add_argument("--rerun", action="store_true")
    parser.add_argument("--dask", nargs=2)
    args = parser.parse_args()
    count = next((place for place, word in enumerate(args.sizes) if not word.isdigit()), len(args.sizes))
    sizes, flags = args.sizes[:count], args.sizes[count:]
    for size in sizes:
        folder = args.work / size
        if not (folder / "gold.tsv").exists():
            generate(folder, int(size))
        if args.dask:
            beside_a_cluster(folder, *args.dask, *flags)
            continue
        if not args.rerun:
            report(f"{int(size):,} entities", folder, *flags)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            copy, project = shutil.copytree(folder, Path(scratch, "set")), Path(scratch, "project")
            first = report(f"{int(size):,} entities, first run", copy, "--project", project, *flags)
            for path in inputs(copy):
                a_week_later(path)
            second = report("rerun", copy, "--project", project, *flags)
            print(f"the rerun takes {second / first:.2f} of the first run")


if __name__ == "__main__":
    main()
