"""Train the shipped classifier from nothing, and measure it on families of data that it has not seen.

    python -m benchmarks.training DATA WORK [--ship]
    python -m benchmarks.training DATA WORK --steps again     after a change to the features

Each generation links a share of the corpus, and a fit learns from the pairs met on the way. The last links each task
with a model that never saw its family, and prints how it did. The calibrator also learns from such models' scores, and
so how far scores can be trusted on new data. WORK keeps the corpus, its rounds and the models.
"""

import argparse
import hashlib
import json
import os
import shutil
import time
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks.sets import FAMILIES, FAMILY, folders
from benchmarks.training import corpus, lessons
from benchmarks.training.lessons import load, save
from kglink.core.execution import CORES
from kglink.features.comparison import AGAINST
from kglink.scoring import competition
from kglink.scoring.classifier import INPUTS, SHIPPED, Classifier, Network


class Generation(NamedTuple):
    parts: slice  # which of the tasks that are no whole sets it links
    whole: bool  # whether it links the whole sets too
    model: str  # with which
    steps: int  # of the fit that follows
    folds: bool = False  # whether that also fits the models that leave families out


GENERATIONS = {
    "first": Generation(slice(0, None, 6), False, "guess", 1500),
    "second": Generation(slice(1, None, 3), True, "all", 4000),
    "third": Generation(slice(2, None, 3), True, "all", 7000, folds=True),
    "last": Generation(slice(0, None, 3), True, "held out", 12000, folds=True),
    "again": Generation(slice(None), True, "held out", 12000, folds=True),
    "fit": Generation(slice(0), False, "all", 12000, folds=True),
}
STEPS = ["corpus", "first", "second", "third", "last"]
FOLDS = 5  # each family is left out together with the others of its fold
FOLD = {family: f"fold-{number % FOLDS}" for number, family in enumerate(FAMILIES)}
ALL = "all"  # the model that is shipped
SCORED = [name for name in INPUTS if name not in competition.FEATURES]
CALIBRATED = [*competition.FEATURES, "run.sharing", "run.within", "run.has_links"]
LEVELS = ["contest.score", "contest.marginal", "contest.weaker_rival", "contest.stronger_rival"]
WEIGHTS = {"whole": 5, "seeded": 1, "part": 1}  # whole sets are few, and the only tasks just as a user would bring them
INVENTED_SHARE = {"registers": 0.22, "noisy": 0.08}  # of all the weight
WRONG_LOOKALIKE = 2  # weighs the registers' wrong pairs: users pay most for a linked relative


def linear(weights: dict[str, float], bias: float) -> Network:
    return Network(tuple(weights), ((np.array([[*weights.values()]], np.float32).T, np.array([bias], np.float32)),))


# Until there are scores to learn from, a pair is as good as its text and its leads.
_LEADS = ("words.cosine", "name_grams.cosine", "values.cosine", "neighbour_facts.surprise", "propagated.cosine")
PLAIN = linear({"contest.marginal": 4}, 0)
FIRST_GUESS = Classifier(
    linear({f"{name}.least_lead": 2.5 for name in _LEADS} | {"words.cosine": 6, "weights.total": 3}, -4), PLAIN
)


def set_of(path: Path) -> str:
    return path.name.split("+")[0]


def model_for(path: Path) -> str:
    return FOLD.get(FAMILY.get(set_of(path)), ALL)


def build(batch, data, work):
    name, start = batch
    for number, (kind, case) in enumerate(corpus.cases(data, name, start)):
        if case.source.size and case.target.size:
            source, target = (replace(side, literals=side.literals.clear()) for side in (case.source, case.target))
            case = replace(case, source=source, target=source if case.is_within else target)
            save(work / f"{name.replace('/', '+')}+{start}+{number}+{kind}.case", case)


def link(path, step):
    generation, started = GENERATIONS[step], time.process_time()
    name = model_for(path) if generation.model == "held out" else ALL
    classifier = FIRST_GUESS if generation.model == "guess" else Classifier.load(path.with_name(f"{name}.npz"))
    tally = lessons.link(path, classifier, SCORED, trainers=generation.folds, again=step == "again")
    return tally, time.process_time() - started


def rescore(path, folds):
    """The calibrator's examples. The shipped scorer has seen more families than a fold's, so it has a say too."""
    found, random = [], np.random.default_rng(0)
    for age, contests in enumerate(load(path.with_suffix(".contests"))[::-1]):
        for name in {ALL, model_for(path) if folds else ALL} if age == 0 else {ALL}:
            classifier = Classifier.load(path.with_name(f"{name}.npz"))
            found.append(
                [one.examples(one.scores(classifier), CALIBRATED, random) for one in contests if len(one.counts)]
            )
    save(path.with_suffix(".rescored"), found)


def examples(paths, suffix, left_out):
    """A table, labels and weights. A family with many sets or large ones counts more, but not in proportion."""
    by_family = defaultdict(list)
    for path in paths:
        if left_out == ALL or model_for(path) != left_out:
            kept, cost = load(path.with_suffix(suffix)), WRONG_LOOKALIKE if set_of(path) == "registers" else 1
            share = WEIGHTS[path.stem.split("+")[-1]] / len(kept)
            for table, label, weight in (part for parts in kept for part in parts):
                by_family[FAMILY.get(set_of(path), set_of(path))].append(
                    (table, label, share * weight * np.where(label, 1, cost))
                )
    sizes = {family: sum(weight @ label for _, label, weight in parts) + 1 for family, parts in by_family.items()}
    real = sum(size**0.5 for family, size in sizes.items() if family in FAMILIES) / (1 - sum(INVENTED_SHARE.values()))
    shares = {family: INVENTED_SHARE.get(family, size**0.5 / real) / size for family, size in sizes.items()}
    parts = [(table, label, weight * shares[f]) for f, own in by_family.items() for table, label, weight in own]
    return map(np.concatenate, zip(*parts, strict=True))


def fit_scorer(left_out, paths, steps):
    from benchmarks.training.network import fit_network

    conflicts = [name for name in SCORED if INPUTS[name] == AGAINST]
    scorer = fit_network(*examples(paths, ".examples", left_out), SCORED, (80, 32), steps, 0.08, conflicts)
    Classifier(scorer, PLAIN).save(paths[0].with_name(f"{left_out}.npz"))


def fit_calibrator(left_out, paths, steps):
    from benchmarks.training.network import fit_network

    table, label, weight = examples(paths, ".rescored", left_out)
    # On a new kind of data all scores may be too high or too low, so it is taught not to lean on their level.
    table[:, np.isin(CALIBRATED, LEVELS)] += np.random.default_rng(0).normal(0, 0.12, (len(table), 1))
    calibrator = fit_network(table, label, weight, CALIBRATED, (48, 24), steps, 0, ["contest.marginal"])
    path = paths[0].with_name(f"{left_out}.npz")
    replace(Classifier.load(path), calibrator=calibrator).save(path)


def report(paths, results):
    totals, seconds, cardinalities = defaultdict(lambda: np.zeros(4)), defaultdict(float), {}
    for path, (tally, spent) in zip(paths, results, strict=True):
        key = set_of(path), path.stem.split("+")[-1]
        seconds[key] += spent
        if tally:
            totals[key] += tally[:4]
            cardinalities[key] = tally[4]
    for (name, kind), (links, right, gold, claimed) in sorted(totals.items(), key=lambda item: item[0][::-1]):
        rates = right / max(links, 1), right / max(gold, 1), 2 * right / max(links + gold, 1), claimed / max(links, 1)
        figures = "precision {:.3f}  recall {:.3f}  F1 {:.3f}  mean probability {:.3f}".format(*rates)
        print(
            f"{name:22}{kind:7}{links:7.0f} links  {figures} {seconds[name, kind]:4.0f} s",
            cardinalities[name, kind] * (kind != "part"),
        )


def manifest(data: Path) -> dict:
    files = [file for name in FAMILY for folder in folders(data, name) for file in folder.iterdir()]
    files = [file for file in files if file.name.startswith(("source", "target", "gold", "seeds", "judged"))]
    by_set = defaultdict(hashlib.sha256)
    for file in sorted([*files, *corpus.tables(data)]):
        by_set["/".join(file.relative_to(data).parts[:2])].update(file.read_bytes())
    return {"invented tasks": corpus.INVENTED, "sha256": {name: digest.hexdigest() for name, digest in by_set.items()}}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--steps", nargs="+", default=STEPS, choices=["corpus", *GENERATIONS])
    parser.add_argument("--ship", action="store_true", help="replace the shipped classifier and its manifest")
    args, started = parser.parse_args(), time.monotonic()
    args.work.mkdir(parents=True, exist_ok=True)
    os.environ |= dict.fromkeys(("OMP_NUM_THREADS", "POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
        for step in args.steps:
            if step == "corpus":
                list(pool.map(partial(build, data=args.data, work=args.work), corpus.batches()))
            else:
                _generation(pool, step, args.work)
            print(f"{step}: done after {(time.monotonic() - started) / 60:.1f} minutes", flush=True)
    if args.ship:
        shutil.copy(args.work / f"{ALL}.npz", SHIPPED)
        SHIPPED.with_name("manifest.json").write_text(json.dumps(manifest(args.data), indent=1) + "\n")


def _generation(pool, step, work):
    generation, paths = GENERATIONS[step], sorted(work.glob("*.case"))
    parts = [path for path in paths if path.stem.endswith("part")]
    linked = parts[generation.parts] + [path for path in paths if generation.whole and path not in parts]
    linked.sort(key=lambda path: -path.stat().st_size)
    report(linked, list(pool.map(partial(link, step=step), linked)))
    paths = [path for path in paths if path.with_suffix(".examples").exists()]
    models = [ALL, *sorted(set(FOLD.values()))] if generation.folds else [ALL]
    list(pool.map(partial(fit_scorer, paths=paths, steps=generation.steps), models))
    list(pool.map(partial(rescore, folds=generation.folds), paths, chunksize=4))
    list(pool.map(partial(fit_calibrator, paths=paths, steps=generation.steps // 3), models))


if __name__ == "__main__":
    from benchmarks.training.__main__ import main  # by its own name, under which the workers can find its functions

    main()
