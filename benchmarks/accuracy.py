"""Accuracy of `link` on the benchmark sets, under several conditions side by side.

    python -m benchmarks.accuracy DATA --sets openea-dw --held-out WORK default seeds
    python -m benchmarks.accuracy DATA --sets abt-buy,anatomy fast fast,no-transforms fast,no-view=codes

Each column is a comma-separated list of: fast; seeds, or seeds=N for the first N; wrong-seeds, which spoils one
seed in twenty; no-properties; no-transforms; no-view=NAME. With `--held-out`, each set is linked by the classifier that
`benchmarks.training` trained without the set's family. `--labelled` scores the official test pairs instead.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from unittest.mock import patch

import polars as pl
from threadpoolctl import threadpool_limits

from benchmarks.processes import PAIR, f1, inputs, judged
from benchmarks.sets import FAMILY
from benchmarks.training.__main__ import FOLD
from kglink.core.execution import CORES
from kglink.core.guidance import Guidance
from kglink.core.settings import Settings
from kglink.features.comparer import FIRST, SECOND
from kglink.index.index import Alignment
from kglink.io.read import read_graph, read_pairs
from kglink.io.read.pairs import read_labels
from kglink.linker import preparation
from kglink.linker.graphs import link_graphs
from kglink.scoring.classifier import Classifier, shipped


def without_view(view, stack):
    """The comparison of this name proposes no candidates, and gives no features."""
    kind = (FIRST | SECOND)[view]
    place = kind.place
    stack.enter_context(patch.object(kind, "place", lambda own, batch: None if own.name == view else place(own, batch)))


def chosen_seeds(folder, options):
    if not options.keys() & {"seeds", "wrong-seeds"}:
        return None
    seeds = read_pairs(folder / "seeds.tsv").sample(fraction=1, shuffle=True, seed=0)
    seeds = seeds.head(int(options.get("seeds") or len(seeds)))
    if "wrong-seeds" in options:
        spoilt = pl.int_range(pl.len()) < pl.len() // 20
        seeds = seeds.with_columns(pl.when(spoilt).then(pl.col("target").shift(-1)).otherwise("target"))
    return seeds


def measure(job, data, held_out, labelled):
    name, condition = job
    folder, options = data / "link" / name, dict(option.partition("=")[::2] for option in condition.split(","))
    if not (folder / "seeds.tsv").exists() and "seeds" in condition:
        return "-"
    graphs = [read_graph(path) for path in inputs(folder)]
    classifier = Classifier.load(held_out / f"{FOLD[FAMILY[name]]}.npz") if held_out else shipped()
    guidance = Guidance(chosen_seeds(folder, options))
    if labelled:
        labels = pl.concat(read_labels(folder / f"pairs-{part}.tsv") for part in ("train", "valid"))
        test = read_labels(folder / "pairs-test.tsv")
        labels = labels.join(test, on=PAIR, how="anti").filter(pl.col("label").n_unique().over(PAIR) == 1)
        guidance = Guidance(labels=labels, pairs=test.select(PAIR))
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        if "no-view" in options:
            without_view(options["no-view"], stack)
        if "no-transforms" in options:
            stack.enter_context(patch.object(preparation.Rewriter, "__call__", lambda _, records: records))
        if "no-properties" in options:
            stack.enter_context(patch.object(preparation, "Alignment", lambda *_, **__: Alignment()))
        result = link_graphs(*graphs, Settings(fast="fast" in options), guidance, classifier=classifier)
    if labelled:
        return f"{f1(result.pairs.filter(pl.col('probability') >= 0.5), test.filter('label')):.3f}"
    return describe(folder, result.links.table, result.state.pairs, exclude_seeds="seeds" in condition)


def describe(folder, links, proposed, exclude_seeds):
    """F1, then precision, the links' mean probability, and the share of true links among the last candidates."""
    links, gold = judged(folder, links, seeded=exclude_seeds)
    if gold.is_empty():
        return f"{len(links)} links"
    precision = len(links.join(gold, on=PAIR, how="semi")) / max(1, len(links))
    reach = len(gold.join(proposed, on=PAIR, how="semi")) / len(gold)
    return f"{f1(links, gold):.3f} (P {precision:.3f}, p {links['probability'].mean() or 0:.3f}, C {reach:.3f})"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("conditions", nargs="+")
    parser.add_argument("--sets", type=lambda names: names.split(","), required=True)
    parser.add_argument("--held-out", type=Path)
    parser.add_argument("--labelled", action="store_true")
    args = parser.parse_args()
    print("| set |", " | ".join(args.conditions), "|\n|---|" + "---|" * len(args.conditions))
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        run = partial(measure, data=args.data, held_out=args.held_out, labelled=args.labelled)
        cells = pool.map(run, [(name, condition) for name in args.sets for condition in args.conditions])
        for name in args.sets:
            print(f"| {name} |", " | ".join(next(cells) for _ in args.conditions), "|", flush=True)


if __name__ == "__main__":
    main()
