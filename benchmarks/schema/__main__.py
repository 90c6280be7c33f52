"""Column matching beside Valentine's COMA, with headers shown and hidden.

python -m benchmarks.schema DATA [--coma PYTHON]

A matcher ranks the pairs of columns. Its errors are the true pairs that are not among its first n, where n is the
number of true pairs.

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

from benchmarks.schema.sets import Case, held_out, published
from kglink.io.read.plain_tables import numbered_graph, only_table
from kglink.prepare.edited import MATCH
from kglink.prepare.schema import align_properties

Result = tuple[list, float]  # ranked pairs of columns with their scores, and CPU seconds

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
    start = time.process_time()
    found = valentine_match(tables, Coma(use_instances=True, use_schema=sys.argv[3] == "shown"))
    ranked = [(p.source_column, p.target_column, found[p]) for p in sorted(found, key=found.get, reverse=True)]
    print(json.dumps([ranked, time.process_time() - start]))
"""


def without_headers(case: Case) -> Case:
    """The columns in a new order, under names that say nothing."""
    random = np.random.default_rng(0)
    ours, theirs = (
        {str(name): f"{letter}{number}" for number, name in enumerate(random.permutation(table.columns))}
        for table, letter in ((case.source, "s"), (case.target, "t"))
    )
    return case.renamed(ours, theirs)


def run_kglink(cases: list[Case]) -> Iterator[Result]:
    for case in [cases[0], *cases]:
        graphs = [numbered_graph(only_table(table)) for table in (case.source, case.target)]
        start = time.process_time()
        ranked = align_properties(*graphs, min_probability=0.01).drop("inverse").rows()
        yield ranked, time.process_time() - start


def run_coma(cases: list[Case], python: str, headers: str) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        for number, case in enumerate(cases):
            for side, table in enumerate((case.source, case.target)):
                table.write_csv(f"{folder}/{number}-{side}.csv")
        lines = subprocess.check_output([python, "-c", COMA, folder, str(len(cases)), headers], text=True)
    return map(json.loads, lines.splitlines())


def figures(cases: list[Case], results: Iterator[Result]) -> str:
    rankings, seconds = zip(*list(results)[1:], strict=True)
    errors, said = 0, []
    for case, ranking in zip(cases, rankings, strict=True):
        judged = [((one, other) in case.gold, p) for one, other, p in ranking if (one, other) not in case.debatable]
        errors += len(case.gold) - sum(is_true for is_true, _ in judged[: len(case.gold)])
        said += [is_true for is_true, probability in judged if probability >= MATCH]
    return f"{errors:3} errors, {sum(said):3} right of {len(said):3} from {MATCH} up, {sum(seconds):5.2f} s of CPU"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--coma", metavar="PYTHON")
    arguments = parser.parse_args()
    for name, shown in (held_out(arguments.data) | {"T2D test": published(arguments.data, "t2d/test-*")}).items():
        print(f"{name}: {len(shown)} pairs of tables, {sum(len(case.gold) for case in shown)} true pairs of columns")
        for headers, cases in {"shown": shown, "hidden": [without_headers(case) for case in shown]}.items():
            print(f"  headers {headers:6}  kglink {figures(cases, run_kglink(cases))}", flush=True)
            if arguments.coma:
                print(f"{'COMA':>24} {figures(cases, run_coma(cases, arguments.coma, headers))}", flush=True)


if __name__ == "__main__":
    main()
