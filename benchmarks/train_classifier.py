"""Train the shipped classifier, and measure it on families of data that it has not seen.

    python benchmarks/train_classifier.py DATA WORK [--generations N] [--ship]

Each generation links variants of every set with the previous generation's models, notes the features and the right
answer of the pairs met on the way, and trains on them. A set is always linked by a model that never saw its family,
so the referee learns how far scores can be trusted on new data. WORK keeps the examples and the models.
"""

import argparse
import shutil
import zlib
from concurrent.futures import ProcessPoolExecutor
from functools import lru_cache, partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from noisy_tables import noisy_task, tables
from sets import FAMILIES, FAMILY, load, variant
from threadpoolctl import threadpool_limits

from kglink.core.execution import CORES
from kglink.core.settings import EXCLUSIVE, Settings
from kglink.linker.rounds import Rounds
from kglink.scoring.classifier import SHIPPED, Classifier, Network

SIZES = [15, 40, 150, 400, 1000, 1500, 2500, 4000, 7000]
ALSO_REFEREED = ["names.clash", "fields.doubt"]
LEVELS = ["contest.score", "contest.marginal", "contest.weaker_rival", "contest.stronger_rival"]
WHOLE_SET_WEIGHT = 3  # they are few, and the only tasks just as a user would bring them
ALL = "all"  # the model that is shipped; each of the others has the name of the family that it never saw
NOISY = "noisy"
NOISY_TASKS = 400
EXAMPLES_PER_ROUND = 1500


class FirstGuess:
    """Stands in for the scorer in the first generation: a pair is as good as its text and its leads."""

    def logits(self, features):
        leads = [column for name, column in features.items() if name.endswith("least_lead")]
        lead = np.mean(leads, axis=0) if leads else np.zeros_like(features["no_rival"])  # many-to-many has no rivals
        return (14 * lead + 4 * features.get("words.cosine", 0) - 3).astype(np.float32)


# Until there are scores to learn from, a pair's probability is its marginal.
PLAIN_REFEREE = Network.from_arrays(
    {"r.inputs": np.array(["contest.marginal"]), "r.weights.0": np.array([[4.0]]), "r.bias.0": np.zeros(1)}, "r"
)


class RecordingRounds(Rounds):
    """Keeps a sample of each round's pairs, in which the doubtful and the misjudged ones are favoured."""

    def __init__(self, task, classifier, random):
        super().__init__(task.source, task.target, task.known, classifier)
        self.task, self.random, self.examples = task, random, []

    def _round(self):
        super()._round()
        pairs, probability = self.matching.scored.pairs, self.matching.scored.probability
        counts = self.task.counts(pairs)
        if not self.verdict or not counts.any():
            return
        label = pairs.within(self.task.gold)
        interest = (np.sqrt(np.maximum(np.abs(label - probability), probability * (1 - probability))) + 0.04) * counts
        chance = np.minimum(interest * EXAMPLES_PER_ROUND / interest.sum(), 1)
        rows = np.flatnonzero(self.random.random(len(pairs)) < chance)
        weight = 1 / chance[rows] / (counts.sum() + 300) ** 0.7  # large tasks count more, but not in proportion
        frame = pl.DataFrame({name: c.astype(np.float32) for name, c in self.verdict.ruling.inputs(rows).items()})
        self.examples.append(frame.with_columns(label=label[rows], weight=weight, round=self.matching.rounds))


cached_load = lru_cache(1)(load)


def draw_task(data, name, number, random):
    """A task and its cardinality. A negative `number` asks for the set as it is."""
    if name == NOISY:
        with_copies = random.random() < 0.15
        task = noisy_task(random.choice(tables(data)), random, with_copies=with_copies)
        return task, "one-to-many" if with_copies else "one-to-one"
    task = cached_load(data / "link" / name)
    has_duplicates = len(np.unique(task.gold.source)) < 0.6 * len(task.gold)
    if number < 0:
        return task, "one-to-many" if has_duplicates else "one-to-one"
    chances = [0.5, 0.4, 0, 0.1] if has_duplicates else [0.88, 0.04, 0.04, 0.04]
    cardinality = str(random.choice(list(EXCLUSIVE), p=chances))
    return variant(task, random, SIZES[number % len(SIZES)], EXCLUSIVE[cardinality]), cardinality


def collect(job, data, work, generation):
    name, number, trainers = job
    random = np.random.default_rng([generation, number + 1, zlib.crc32(name.encode())])
    task, cardinality = draw_task(data, name, number, random)
    path = work / f"{FAMILY.get(name, ALL)}.npz"
    if not (task.source.size and task.target.size):
        return
    with threadpool_limits(1):
        rounds = RecordingRounds(
            task, Classifier.load(path) if generation else Classifier(FirstGuess(), PLAIN_REFEREE), random
        )
        last = rounds.run(Settings(fast=not trainers, cardinality=cardinality)).rounds
    if rounds.examples:
        # The last round gives the answer, so it counts as much as all the earlier ones together.
        examples = pl.concat(rounds.examples, how="diagonal")
        share = pl.when(pl.col("round") == last).then(1).otherwise(1 / max(1, last - 1))
        examples = examples.with_columns(pl.col("weight") * share, family=pl.lit(FAMILY.get(name, name))).drop("round")
        examples.write_parquet(work / f"examples-{generation}-{name}-{number}.parquet")


def fit(left_out, work, generation):
    from monotone import fit_network

    files = [file for age in range(max(0, generation - 2), generation + 1) for file in work.glob(f"examples-{age}-*")]
    frames = (
        pl.read_parquet(file).with_columns(age=int(file.name.split("-")[1]), is_whole=file.stem.endswith("--1"))
        for file in sorted(files)
    )
    examples = pl.concat(frames, how="diagonal").filter(pl.col("family") != left_out)
    examples = examples.with_columns(pl.col("weight") * pl.when("is_whole").then(WHOLE_SET_WEIGHT).otherwise(1))
    features = sorted(name for name in examples.columns if "." in name)
    refereed = [name for name in features if name.startswith(("contest.", "decoys.", "seeds."))]
    scorer = fit_network(examples, [name for name in features if name not in refereed], (64, 32), steps=5000, blur=0.1)
    # The referee judges scores, so it learns from those of the latest scorers only.
    latest = examples.filter(pl.col("age") >= max(generation - 1, min(generation, 1)))
    # On a new kind of data all scores may be too high or too low, so the referee is taught not to lean on their level.
    shift = pl.Series(np.random.default_rng(0).normal(0, 0.35, len(latest)), dtype=pl.Float32)
    latest = latest.with_columns(pl.col(LEVELS) + shift)
    referee = fit_network(latest, refereed + ALSO_REFEREED, (48, 24), steps=7000, blur=0)
    Classifier(scorer, referee if generation else PLAIN_REFEREE).save(work / f"{left_out}.npz")


def jobs(is_late):
    """Variants of each set, and noisy tables. Late generations, which cost more, add the trainers and whole sets."""
    for name in FAMILY:
        if not name.endswith(("-half", "-disjoint")):  # `variant` makes those
            yield from ((name, number, is_late and size >= 4000) for number, size in enumerate(SIZES))
        if is_late:
            yield name, -1, True
    yield from ((NOISY, number, False) for number in range(NOISY_TASKS))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--first", type=int, default=0, help="go on from this generation")
    parser.add_argument("--generations", type=int, default=8)
    parser.add_argument("--late-from", type=int, default=4, help="the first generation with trainers and whole sets")
    parser.add_argument("--ship", action="store_true", help="replace the shipped classifier")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for generation in range(args.first, args.generations):
        with ProcessPoolExecutor(CORES, get_context("spawn")) as pool:
            todo = list(jobs(generation >= args.late_from))
            run = partial(collect, data=args.data, work=args.work, generation=generation)
            list(pool.map(run, todo, chunksize=len(SIZES)))
            print(f"generation {generation}: {len(todo)} tasks linked", flush=True)
            list(pool.map(partial(fit, work=args.work, generation=generation), [*FAMILIES, ALL]))
    if args.ship:
        shutil.copy(args.work / f"{ALL}.npz", SHIPPED)


if __name__ == "__main__":
    main()
