"""Time and F1 of kglink and PARIS, side by side, as whole processes.

    python -m benchmarks.race DATA PARIS.jar [--seeds] [--plot FILE.png] [--sets A,B]

PARIS needs Java. It gets its input ready made, outside its time: N-Triples with short IRIs, with the readable names
of IRIs as labels, and with each seed as a label that both ends share.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.processes import PAIR, Cost, f1, inputs, judged, link, timed
from kglink.io.read import read_graph, read_pairs
from kglink.prepare.describe.names import read_iris

LARGE = "openea-dw,dbp15k-fr,dbp15k-zh,mmkb-db,fb-dbp"


def write_for_paris(graph, side: str, seeds: pl.Series, path: Path) -> None:
    def iri(kind, column):
        return pl.format(f"<http://{side}/{kind}{{}}>", column)

    nodes = graph.nodes.to_frame().with_row_index("subject")
    seeded = nodes.join(seeds.to_frame("node").with_row_index("number"), on="node")
    stated = graph.attributes.with_columns(text=graph.literals["text"].gather(graph.attributes["literal"]))
    values = [
        stated.select("subject", pl.col("predicate").cast(pl.String), "text"),
        nodes.select("subject", predicate=pl.lit("name"), text=read_iris(graph.nodes)["name"]).drop_nulls(),
        seeded.select("subject", predicate=pl.lit("seed"), text=pl.format("seedx{}x", "number")),
    ]
    quoted = pl.struct("text").struct.json_encode().str.strip_prefix('{"text":').str.strip_suffix("}")
    lines = [
        graph.relations.select(s=iri("n", "subject"), p=iri("r", "predicate"), o=iri("n", "object")),
        pl.concat(values).select(s=iri("n", "subject"), p=iri("v", "predicate"), o=quoted),
    ]
    triples = pl.concat(lines).with_columns(end=pl.lit("."))
    triples.write_csv(path, separator=" ", include_header=False, quote_style="never")


def paris(jar: Path, folder: Path, seeded: bool) -> tuple[pl.DataFrame, Cost]:
    graphs = dict(zip(PAIR, map(read_graph, inputs(folder)), strict=True))
    seeds = read_pairs(folder / "seeds.tsv")
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        for side, graph in graphs.items():
            write_for_paris(graph, side, seeds[side] if seeded else seeds[side].clear(), work / f"{side}.nt")
        (work / "results").mkdir()
        settings = {"factstore1": work / "source.nt", "factstore2": work / "target.nt", "normalizeStrings": "true"}
        settings |= {"resultTSV": work / "results", "home": work}
        (work / "settings.ini").write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))
        cost = timed("java", "-Xmx8g", "-jar", jar.resolve(), "settings.ini", folder=work)
        iterations = [file for file in work.glob("results/*_eqv.tsv") if file.stat().st_size]
        last = max(iterations, key=lambda file: int(file.name.partition("_")[0]))
        lines = pl.read_lines(last).to_series()
    ids = pl.DataFrame({side: lines.str.extract(rf"{side}/n(\d+)").cast(pl.UInt32) for side in PAIR}).drop_nulls()
    return pl.DataFrame({side: graphs[side].nodes.gather(ids[side]) for side in PAIR}).unique(), cost


def plot(results: dict[str, dict[str, tuple[float, Cost]]], path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), dpi=110, layout="constrained")
    axes = figure.subplots()
    for (system, runs), marker in zip(results.items(), "os^", strict=True):
        axes.scatter(
            [cost.seconds for _, cost in runs.values()], [f for f, _ in runs.values()], marker=marker, label=system
        )
        for name, (score, cost) in runs.items():
            axes.annotate(name, (cost.seconds, score), (5, -2), textcoords="offset points", fontsize=6.5, color="0.35")
    axes.set(xlabel="Seconds, whole process", ylabel="F1", ylim=(0, 1.04))
    axes.set_xlim(0, axes.get_xlim()[1] * 1.1)
    axes.legend(loc="lower right")
    figure.savefig(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("jar", type=Path)
    parser.add_argument("--sets", default=LARGE)
    parser.add_argument("--seeds", action="store_true")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()
    results = {"kglink --fast": {}, "kglink": {}, "PARIS": {}}
    print("| Set |", " | ".join(results), "|\n|---|---|---|---|")
    for name in args.sets.split(","):
        folder = args.data / "link" / name
        flags = ["--seeds", folder / "seeds.tsv"] if args.seeds else []
        runs = link(folder, "--fast", *flags), link(folder, *flags), paris(args.jar, folder, args.seeds)
        for system, (links, cost) in zip(results, runs, strict=True):
            results[system][name] = f1(*judged(folder, links, seeded=args.seeds)), cost
        print(f"| {name} |", " | ".join("{:.3f}, {}".format(*own[name]) for own in results.values()), "|", flush=True)
    totals = np.array([sum(cost.seconds for _, cost in runs.values()) for runs in results.values()])
    print("| Share of PARIS's time |", " | ".join(f"{share:.2f}" for share in totals / totals[-1]), "|")
    if args.plot:
        plot(results, args.plot)


if __name__ == "__main__":
    main()
