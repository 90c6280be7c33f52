"""How many errors a review removes, with gold standing in for the reviewer.

    python -m benchmarks.review DATA [--fast] [--decisions 100] [--sets amazon-google,walmart-amazon]

Each set is linked once. Copies of that project then get their decisions and are linked again. An error is a wrong link
or a missing one. `queue` always takes the queue's first pair. `random` draws from all the pairs that the run scored;
`plausible` draws only from those in the queue, which is harder to beat.
"""

import argparse
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from benchmarks.processes import PAIR, inputs
from benchmarks.sets import judged_names
from kglink import Project
from kglink.io.read import read_pairs
from kglink.project import DecisionConflict

SETS = ["amazon-google", "walmart-amazon", "openea-dw-half"]


class Gold:
    def __init__(self, folder):
        self.pairs, self._judged = set(read_pairs(folder / "gold.tsv").select(PAIR).rows()), judged_names(folder)

    def judged(self, pairs):
        """Where gold is partial, the pairs on which it has a say."""
        return pairs if self._judged is None else pairs.filter(pl.any_horizontal(pl.col(PAIR).is_in(self._judged)))

    def errors(self, project):
        return len(set(self.judged(project.links().table).select(PAIR).rows()) ^ self.pairs)

    def decide(self, project, pair):
        try:
            project.decide(*pair, "same" if pair in self.pairs else "different", "gold")
        except DecisionConflict:  # gold has more partners than the run allows; the decision is spent all the same
            project.decide(*pair, "unsure", "gold")


def chosen(way, project, gold, count, seed):
    if way == "queue":
        return (gold.judged(project.queue()).select(PAIR).row(0) for _ in range(count))
    pairs = project.state().pairs if way == "random" else project.queue()
    return gold.judged(pairs).select(PAIR).sort(PAIR).sample(count, seed=seed).rows()


def measure(folder, scratch, args):
    gold, first = Gold(folder), Project(scratch / "first", create=True)
    first.link(*inputs(folder), fast=args.fast)
    before = gold.errors(first)
    cells = [str(before)]
    for way in ("queue", "random", "plausible"):
        removed = []
        for seed in range(1 if way == "queue" else args.draws):
            project = Project(shutil.copytree(first.folder, scratch / f"{way}-{seed}"))
            for pair in chosen(way, project, gold, args.decisions, seed):
                gold.decide(project, pair)
            at_once = before - gold.errors(project)
            project.link()
            removed.append(f"{before - gold.errors(project)} ({at_once})")
        cells.append(", ".join(removed))
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", type=lambda names: names.split(","), default=SETS)
    parser.add_argument("--decisions", type=int, default=100)
    parser.add_argument("--draws", type=int, default=2, help="how often each random choice is repeated")
    parser.add_argument("--fast", action="store_true")
    args = parser.parse_args()
    print("Errors removed after linking again, and in brackets before it.\n")
    print("| set | errors | queue | random | plausible |\n|---|---|---|---|---|")
    for name in args.sets:
        with TemporaryDirectory() as scratch:
            print(f"| {name} |", " | ".join(measure(args.data / "link" / name, Path(scratch), args)), "|", flush=True)


if __name__ == "__main__":
    main()
