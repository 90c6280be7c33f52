"""Column matching as recall at gold size, with headers shown and hidden, beside Valentine's COMA.

python -m benchmarks.schema DATA [--coma PYTHON]

PYTHON is an interpreter that has valentine and scikit-learn. Each matcher runs in one process, on tables that are
already read, after one pair to warm it up.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from kglink.io.read.plain_tables import numbered_graph, only_table
from kglink.prepare.schema import align_properties

Case = tuple[pl.DataFrame, pl.DataFrame, set[tuple[str, str]]]

# Valentine would download NLTK's stop words, so it gets scikit-learn's, and its download is switched off.
# With headers hidden, its name matchers are off too: they would be misled by the stand-in names.
COMA = """
import json, sys, time, nltk, pandas
nltk.download = lambda *arguments, **options: False
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS
from valentine import valentine_match
from valentine.algorithms import Coma
from valentine.algorithms.coma.similarity import tfidf
tfidf._english_stopwords = lambda: ENGLISH_STOP_WORDS
for number in [0, *range(int(sys.argv[2]))]:
    tables = [pandas.read_csv(f"{sys.argv[1]}/{number}-{side}.csv") for side in (0, 1)]
    start = time.perf_counter(), time.process_time()
    found = valentine_match(tables, Coma(use_instances=True, use_schema=sys.argv[3] == "shown"))
    ranked = [(pair.source_column, pair.target_column) for pair in sorted(found, key=found.get, reverse=True)]
    print(json.dumps([ranked, time.perf_counter() - start[0], time.process_time() - start[1]]))
"""


def read_case(folder: Path) -> Case:
    source, target = (pl.read_csv(folder / f"{side}.csv.gz", infer_schema=False) for side in ("source", "target"))
    gold = {tuple(line.split("\t")) for line in (folder / "gold.tsv").read_text("utf-8").splitlines()}
    return source, target, gold


def without_headers(case: Case) -> Case:
    """The columns in a new order, under names that say nothing."""
    random = np.random.default_rng(0)
    names = [
        {str(name): f"{letter}{number}" for number, name in enumerate(random.permutation(table.columns))}
        for table, letter in zip(case, "st", strict=False)
    ]
    source, target = (table[list(new)].rename(new) for table, new in zip(case, names, strict=False))
    return source, target, {(names[0].get(one, one), names[1].get(other, other)) for one, other in case[2]}


def as_graph(table: pl.DataFrame):
    return numbered_graph(only_table(table))


def run_kglink(cases: list[Case]) -> Iterator[tuple[list, float, float]]:
    for source, target, _ in [cases[0], *cases]:
        graphs = as_graph(source), as_graph(target)
        start = time.perf_counter(), time.process_time()
        ranked = align_properties(*graphs, min_probability=0.01).select("source", "target").rows()
        yield ranked, time.perf_counter() - start[0], time.process_time() - start[1]


def run_coma(cases: list[Case], python: str, headers: str) -> Iterator[tuple[list, float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        for number, case in enumerate(cases):
            for side in (0, 1):
                case[side].write_csv(f"{folder}/{number}-{side}.csv")
        lines = subprocess.check_output([python, "-c", COMA, folder, str(len(cases)), headers], text=True)
    return map(json.loads, lines.splitlines())


def figures(cases: list[Case], results: Iterator[tuple[list, float, float]]) -> str:
    rankings, seconds, cpu_seconds = zip(*list(results)[1:], strict=True)
    golds = [case[2] for case in cases]
    recalls = [len(gold & {*map(tuple, r[: len(gold)])}) / len(gold) for gold, r in zip(golds, rankings, strict=True)]
    return f"{np.mean(recalls):.3f} in {sum(seconds):6.2f} s ({sum(cpu_seconds):6.2f} s of CPU)"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--coma", metavar="PYTHON")
    arguments = parser.parse_args()
    for name, pattern in {"t2d test": "t2d/test-*", "musicians": "musicians-*"}.items():
        shown = [read_case(folder) for folder in sorted((arguments.data / "schema").glob(pattern))]
        for headers, cases in {"shown": shown, "hidden": [without_headers(case) for case in shown]}.items():
            line = f"{name:10} headers {headers:6}  kglink {figures(cases, run_kglink(cases))}"
            if arguments.coma:
                line += f"  COMA {figures(cases, run_coma(cases, arguments.coma, headers))}"
            print(line, flush=True)


if __name__ == "__main__":
    main()
