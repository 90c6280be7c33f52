"""What mined transformations do for the linker: recall at equal precision, without and with them.

    python -m benchmarks.transforms DATA --sets anatomy,joins [--held-out WORK]

"With" is a plain `--fast` run, which mines its own rules. "Without" is the same run given a table of no rules. Each
run's links are ranked by probability, and cut where they have the most recall and still the precision that the run
without rules has at its default threshold. The cases of a track, and the Auto-Join pairs, are pooled.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.processes import PAIR, judged
from benchmarks.sets import FAMILY, folders, graphs_in
from benchmarks.training.__main__ import FOLD
from kglink.core.guidance import Guidance
from kglink.core.settings import Settings
from kglink.linker.graphs import link_graphs
from kglink.scoring.classifier import Classifier

SETS = (
    "mame-nointro,affiliations-ror,amazon-google,anatomy,xao-zfa,universities-ror-half,iaut-uat,oaei-dh,cities-geonames,"
    "ne-geonames,walmart-amazon,abt-buy,dblp-scholar,dblp-acm,doremus-ht,fodors-zagats,joins"
)
NO_RULES = pl.DataFrame(schema={"from": pl.String, "to": pl.String})
THRESHOLD, LOWEST = 0.5, 0.1


def linked(folder: Path, classifier: Classifier | None) -> tuple[pl.DataFrame, pl.DataFrame, int, int]:
    """The judged links without rules and with them, each with `is_true`; the number of true links, and of rules."""
    graphs = graphs_in(folder)

    def run(rules):
        settings = Settings(fast=True, min_probability=LOWEST)
        result = link_graphs(*graphs, settings, Guidance(transforms=rules), classifier=classifier)
        links, gold = judged(folder, result.links.table, seeded=False)
        links = links.join(gold.select(*PAIR, is_true=True), PAIR, "left", maintain_order="left")
        links = links.select("probability", pl.col("is_true").fill_null(False))
        return links, len(gold), len(result.state.correspondences.transformations)

    mined = run(None)
    return run(NO_RULES)[0] if mined[2] else mined[0], *mined


def curve(links: pl.DataFrame, true_links: int) -> tuple[np.ndarray, np.ndarray, int]:
    """Precision and recall at each threshold, and the place of the default one among those."""
    steps = links.group_by("probability").agg(pl.len(), pl.col("is_true").sum()).sort("probability", descending=True)
    right, made = (steps[column].to_numpy().cumsum() for column in ("is_true", "len"))
    return right / made, right / true_links, (steps["probability"] >= THRESHOLD).sum() - 1


def row(name: str, data: Path, held_out: Path | None) -> str:
    cases = sorted((data / name).iterdir()) if name == "joins" else folders(data, name)
    classifier = Classifier.load(held_out / f"{FOLD[FAMILY[name]]}.npz") if held_out and name in FAMILY else None
    without, mined, true_links, rules = zip(*(linked(case, classifier) for case in cases), strict=True)
    curves = [curve(pl.concat(links), sum(true_links)) for links in (without, mined)]
    wanted = curves[0][0][curves[0][2]]
    before, after = (recall[precision >= wanted].max(initial=0) for precision, recall, _ in curves)
    defaults = (f"{precision[at]:.3f}, {recall[at]:.3f}" for precision, recall, at in curves)
    return " | ".join([name, str(sum(rules)), *defaults, f"{100 * (after - before):+.1f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--sets", default=SETS)
    parser.add_argument("--held-out", type=Path)
    args = parser.parse_args()
    print("| Set | Rules | Precision and recall without | With | Points of recall at equal precision |")
    print("|---|---|---|---|---|")
    for name in args.sets.split(","):
        print(f"| {row(name, args.data, args.held_out)} |", flush=True)


if __name__ == "__main__":
    main()
