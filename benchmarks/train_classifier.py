"""Train the shipped classifier, and measure it on families of data that it has not seen.

    python benchmarks/train_classifier.py DATA/link WORK [--generations N] [--ship]

Each generation links variants of every set with the previous generation's models, notes the features and the right
answer of the pairs met on the way, and trains on them. A set is always linked by a model that never saw its family,
so the referee learns how far scores can be trusted on new data. WORK keeps the examples and the models.
"""

import argparse
import shutil
import warnings
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from sets import FAMILIES, FAMILY, load, variant
from sklearn.neural_network import MLPClassifier
from threadpoolctl import threadpool_limits

from kglink.engine import CORES
from kglink.match.classifier import SHIPPED, Classifier, Network
from kglink.pipeline.rounds import Rounds

# Families that are left out together.
FOLDS = {
    "a": ["openea", "products", "doremus"],
    "b": ["dbp15k", "citations", "generated"],
    "c": ["freebase", "anatomy", "films", "restaurants"],
}
FOLD = {family: fold for fold, families in FOLDS.items() for family in families}
SIZES = [15, 40, 150, 600, 2000, 2000, 5000, 5000, 10**6]
EXAMPLES_PER_ROUND = 1500
REFEREE = "referee:"


class FirstGuess:
    """Stands in for the scorer in the first generation: a pair is as good as its text and its leads."""

    def logits(self, features):
        leads = [column for name, column in features.items() if name.endswith("least_lead")]
        return (14 * np.mean(leads, axis=0) + 4 * features.get("words.cosine", 0) - 3).astype(np.float32)


class RecordingRounds(Rounds):
    """Keeps a sample of each round's pairs, in which the doubtful and the misjudged ones are favoured."""

    def __init__(self, task, classifier, random):
        super().__init__(task.source, task.target, task.known, classifier)
        self.task, self.random, self.examples = task, random, []

    def _round(self):
        super()._round()
        pairs, probability = self.scored.pairs, self.scored.probability
        counts = self.task.counts(pairs)
        if not self.features or not counts.any():
            return
        label = pairs.within(self.task.gold)
        interest = (np.sqrt(np.maximum(np.abs(label - probability), probability * (1 - probability))) + 0.04) * counts
        chance = np.minimum(interest * EXAMPLES_PER_ROUND / interest.sum(), 1)
        rows = np.flatnonzero(self.random.random(len(pairs)) < chance)
        columns = self.scorer_inputs | {REFEREE + name: column for name, column in self.contest.items()}
        weight = 1 / chance[rows] / (counts.sum() + 300) ** 0.75  # large tasks count more, but not in proportion
        frame = pl.DataFrame({name: column[rows].astype(np.float32) for name, column in columns.items()})
        self.examples.append(frame.with_columns(label=label[rows], weight=weight, round=self.count))


cached_load = lru_cache(1)(load)


def collect(job, data, work, generation):
    name, number, trainers = job
    random = np.random.default_rng([generation, number, zlib.crc32(name.encode())])
    task = variant(cached_load(data / name), random, SIZES[number % len(SIZES)])
    path = work / f"{FOLD[FAMILY[name]]}.npz"
    if not (task.source.size and task.target.size):
        return
    with threadpool_limits(1):
        rounds = RecordingRounds(task, Classifier.load(path) if generation else Classifier(FirstGuess()), random)
        rounds.run(fast=not trainers)
    if rounds.examples:
        # The last round gives the answer, so it counts as much as all the earlier ones together.
        examples = pl.concat(rounds.examples, how="diagonal")
        share = pl.when(pl.col("round") == rounds.count).then(1).otherwise(1 / max(1, rounds.count - 1))
        examples = examples.with_columns(pl.col("weight") * share, family=pl.lit(FAMILY[name])).drop("round")
        examples.write_parquet(work / f"examples-{generation}-{name}-{number}.parquet")


def fit_network(examples, inputs, layers, rows, seed=0):
    """Examples are drawn in proportion to the root of their weight, and carry the rest of it."""
    random = np.random.default_rng(seed)
    table = examples.select(inputs).fill_null(0).to_numpy(order="c")
    label, root = examples["label"].to_numpy(), np.sqrt(examples["weight"].to_numpy())
    model = MLPClassifier(layers, alpha=0.01, batch_size=512, random_state=seed, shuffle=False)
    for rate in (3e-3, 3e-3, 2e-3, 1e-3, 3e-4, 1e-4):
        drawn = random.choice(len(table), rows // 6, p=root / root.sum())
        if hasattr(model, "_optimizer"):
            model._optimizer.learning_rate_init = rate
        model.learning_rate_init = rate
        weights = (root[drawn] / root[drawn].mean()).astype(np.float32)
        model.partial_fit(table[drawn], label[drawn], classes=[False, True], sample_weight=weights)
    return Network(tuple(name.removeprefix(REFEREE) for name in inputs), model)


def fit(fold, work, generation):
    """Train without the families of `fold`; `all` leaves none out."""
    files = [file for age in range(max(0, generation - 1), generation + 1) for file in work.glob(f"examples-{age}-*")]
    frames = (pl.read_parquet(file).with_columns(age=int(file.name.split("-")[1])) for file in sorted(files))
    examples = pl.concat(frames, how="diagonal").filter(~pl.col("family").is_in(FOLDS.get(fold, [])))
    columns = sorted(set(examples.columns) - {"label", "weight", "family", "age"})
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        scorer = fit_network(examples, [name for name in columns if not name.startswith(REFEREE)], (96, 32), 6_000_000)
        judged = examples.filter(pl.col("age") > 0)  # the first guess's scores are on another scale
        inputs = [name for name in columns if name.startswith(REFEREE)]
        referee = fit_network(judged, inputs, (24, 12), 1_500_000) if generation else None
    Classifier(scorer, referee).save(work / f"{fold}.npz")


def jobs(variants, trainers):
    """Each family gets about as many tasks as any other. Sets made by removing partners add nothing to `variant`."""
    for names in FAMILIES.values():
        names = [name for name in names if not name.endswith(("-half", "-disjoint"))]
        for name in names:
            for number in range(len(SIZES) * max(1, round(variants / len(names) ** 0.5))):
                yield name, number, trainers and number % len(SIZES) >= 5 and number % 2 == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--first", type=int, default=0, help="go on from this generation")
    parser.add_argument("--generations", type=int, default=5)
    parser.add_argument("--variants", type=float, default=1.5, help="tasks for each set and size")
    parser.add_argument("--trainers-from", type=int, default=3, help="the first generation to run the trainers")
    parser.add_argument("--ship", action="store_true", help="replace the shipped classifier")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for generation in range(args.first, args.generations):
        with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
            todo = list(jobs(args.variants, generation >= args.trainers_from))
            run = partial(collect, data=args.data, work=args.work, generation=generation)
            list(pool.map(run, todo, chunksize=len(SIZES)))
            print(f"generation {generation}: {len(todo)} tasks linked", flush=True)
            list(pool.map(partial(fit, work=args.work, generation=generation), [*FOLDS, "all"]))
    if args.ship:
        shutil.copy(args.work / "all.npz", SHIPPED)


if __name__ == "__main__":
    main()
