"""Make the shipped model that weighs the evidence on a pair of columns, from the t2d train and valid pairs.

python -m benchmarks.train_fusion DATA

Run it after train_columns.py, and after any change to the evidence. It prints its cross-validated recall at gold size.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression

from benchmarks.schema import Case, as_graph, read_case
from kglink.prepare.schema.columns import as_columns
from kglink.prepare.schema.encoder import ColumnEncoder
from kglink.prepare.schema.evidence import Evidence, gather_evidence
from kglink.prepare.schema.fusion import FUSION_FILE, Fusion, contest_terms

FOLDS, DEPTH = 5, 4
WEIGHTS = {"real": 1.0, "no shared rows": 0.3, "cut in two": 0.3, "strangers": 1.0}


@dataclass(frozen=True)
class Example:
    fold: int
    kind: str
    named: bool
    evidence: Evidence
    truth: np.ndarray


def cut_in_two(table: pl.DataFrame, random: np.random.Generator) -> Case:
    """Two tables with some of the columns in common, and perhaps some of the rows."""
    rows, columns = table.sample(fraction=1, shuffle=True, seed=0), list(random.permutation(table.columns))
    middle, overlap = len(rows) // 2, random.choice([0, 0, len(rows) // 8, len(rows) // 4])
    dropped = random.integers(len(columns) // 3 + 1, size=2)
    one, other = rows[: middle + overlap, columns[dropped[0] :]], rows[middle - overlap :, columns[::-1][dropped[1] :]]
    return one, other, {(name, name) for name in one.columns if name in other.columns}


def strangers(table: pl.DataFrame, random: np.random.Generator) -> Case:
    """Two narrow tables with no column in common. Without them the model would learn that something must match."""
    columns, middle = list(random.permutation(table.columns)), len(table) // 2
    return table[:middle, columns[:6:2]], table[middle:, columns[1:6:2]], set()


def examples(case: Case, fold: int, kind: str) -> Iterator[Example]:
    if not all(any(column.count() for column in table) for table in case[:2]):
        return
    source, target = as_graph(case[0]), as_graph(case[1])
    unknown = pl.DataFrame({"source": ["none"], "target": ["none"]})
    columns = as_columns(source, target, unknown if kind == "no shared rows" else None)
    evidence = gather_evidence(columns, ColumnEncoder.load())
    ends = columns.predicate[evidence.source], columns.predicate[evidence.target + columns.sources]
    names = source.predicates.gather(ends[0]), target.predicates.gather(ends[1])
    truth = np.array([pair in case[2] for pair in zip(*names, strict=True)])
    if kind != "cut in two":  # its names would give the answer away
        yield Example(fold, kind, True, evidence, truth)
    nameless = {name: values * ("name" not in name) for name, values in evidence.features.items()}
    yield Example(fold, kind, False, replace(evidence, features=nameless), truth)


def fit_trees(training: list[Example]) -> Fusion:
    names = list(training[0].evidence.features)
    table = np.vstack([np.column_stack(list(each.evidence.features.values())) for each in training])
    rises = [int(name.startswith(("overlap", "agreement", "nearness"))) for name in names]
    model = HistGradientBoostingClassifier(
        learning_rate=0.06,
        max_iter=200,
        max_depth=DEPTH,
        max_features=0.2,
        l2_regularization=1,
        monotonic_cst=rises,
        early_stopping=False,
        random_state=0,
    )
    weights = np.concatenate([np.full(len(each.truth), WEIGHTS[each.kind]) for each in training])
    model.fit(table.astype(np.float32), np.concatenate([each.truth for each in training]), sample_weight=weights)
    trees = [predictors[0].nodes for predictors in model._predictors]
    sizes = np.array([len(tree) for tree in trees])
    nodes, roots = np.concatenate(trees), sizes.cumsum() - sizes
    children = np.column_stack([nodes["left"], nodes["right"]]) + np.repeat(roots, sizes)[:, None]
    children = np.where(nodes["is_leaf"][:, None], np.arange(len(nodes))[:, None], children)
    values = nodes["value"] + model._baseline_prediction.item() / len(trees)
    thresholds = nodes["num_threshold"].astype(np.float32)
    return Fusion(np.array(names), roots, nodes["feature_idx"], thresholds, children, values, DEPTH, np.zeros(3))


def cross_validate(everything: list[Example]) -> np.ndarray:
    """Print the recall on held-out pairs, and fit the contest's weights to their scores."""
    models = [fit_trees([each for each in everything if each.fold != fold]) for fold in range(FOLDS)]
    terms = [contest_terms(each.evidence, models[each.fold].scores(each.evidence.features)) for each in everything]
    truth = np.concatenate([each.truth for each in everything])
    weights = np.concatenate([np.full(len(each.truth), WEIGHTS[each.kind]) for each in everything])
    contest = LogisticRegression(fit_intercept=False).fit(np.vstack(terms), truth, sample_weight=weights).coef_[0]
    recalls = defaultdict(list)
    for each, own in zip(everything, terms, strict=True):
        if each.truth.any():
            recalls[each.kind, each.named].append(each.truth[np.argsort(-own @ contest)[: each.truth.sum()]].mean())
    for (kind, named), values in recalls.items():
        print(f"{kind:15} headers {'shown' if named else 'hidden':6} {np.mean(values):.3f}")
    said = np.vstack(terms) @ contest >= 0
    for kind in WEIGHTS:
        own = np.concatenate([np.full(len(each.truth), each.kind == kind) for each in everything])
        print(f"{kind:15} from 0.5 up: {(said & truth)[own].sum()} right of {said[own].sum()}; {truth[own].sum()} true")
    return contest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    pairs = parser.parse_args().data / "schema/t2d"
    random = np.random.default_rng(0)
    everything = []
    for number, folder in enumerate(sorted([*pairs.glob("train-*"), *pairs.glob("valid-*")])):
        case = read_case(folder)
        halves = [("cut in two", cut_in_two(table, random)) for table in case[:2]]
        unrelated = [("strangers", strangers(table, random)) for table in case[:2] if table.width > 1]
        for kind, tables in [("real", case), ("no shared rows", case), *halves, *unrelated]:
            everything += examples(tables, number % FOLDS, kind)
    fusion = replace(fit_trees(everything), contest=cross_validate(everything))
    np.savez_compressed(FUSION_FILE, allow_pickle=False, **asdict(fusion))


if __name__ == "__main__":
    main()
