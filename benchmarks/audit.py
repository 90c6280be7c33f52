"""How often an audit's interval holds the true precision, with gold standing in for the reviewer.

    python -m benchmarks.audit DATA [--size 200] [--draws 1000] [--wanted 0.97] [--sets abt-buy,dblp-acm]

Each set is linked once with `--fast`, and all the samples are drawn from those links. The last columns give the true
precision of the links above the threshold that is chosen for the wanted precision: by the model's own estimate, and
by an audit (the median, and the 5th to 95th percentile of those among the first 100 that find one).
"""

import argparse
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl

import kglink
from benchmarks.processes import PAIR, inputs
from benchmarks.review import Gold
from kglink.core.errors import SettingsError
from kglink.project import audits

SETS = ["abt-buy", "amazon-google", "dblp-acm", "dblp-scholar", "walmart-amazon"]
HEADER = ["set", "links", "true", "estimated", "interval holds it", "mean width", "by the model", "by an audit"]
RECALIBRATED = 100


def measure(folder, args):
    gold = Gold(folder)
    links = gold.judged(kglink.link(*inputs(folder), fast=True).to_polars()).sort("probability", descending=True)
    links = links.with_columns(right=pl.Series([pair in gold.pairs for pair in links.select(PAIR).rows()]))
    true, probability = links["right"].mean(), links["probability"].to_numpy()
    samples = [
        audits.draw(links, args.size, seed).join(links.select(*PAIR, "right"), on=PAIR) for seed in range(args.draws)
    ]
    _, low, high = np.array([audits.estimate(sample) for sample in samples]).T

    def true_above(threshold):
        return links["right"].filter(probability >= threshold).mean()

    reached = []
    for sample in samples[:RECALIBRATED]:
        with suppress(SettingsError):
            reached.append(true_above(audits.threshold_for(sample, args.wanted)))
    believed = probability.cumsum() / np.arange(1, len(links) + 1) >= args.wanted
    return [
        f"{len(links):,}",
        f"{true:.3f}",
        f"{probability.mean():.3f}",
        f"{np.mean((low - 1e-9 <= true) & (true <= high + 1e-9)):.1%}",
        f"{np.mean(high - low):.3f}",
        f"{true_above(probability[believed][-1]):.3f}" if believed.any() else "none",
        "{:.3f} ({:.3f} to {:.3f}), ".format(*np.percentile(reached, [50, 5, 95])) + f"{len(reached)} found one"
        if reached
        else "none",
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", type=lambda names: names.split(","), default=SETS)
    parser.add_argument("--size", type=int, default=audits.SIZE)
    parser.add_argument("--draws", type=int, default=1000)
    parser.add_argument("--wanted", type=float, default=0.97, help="the precision to find a threshold for")
    args = parser.parse_args()
    print("|", " | ".join(HEADER), "|\n" + "|---" * len(HEADER) + "|")
    for name in args.sets:
        print(f"| {name} |", " | ".join(measure(args.data / "link" / name, args)), "|", flush=True)


if __name__ == "__main__":
    main()
