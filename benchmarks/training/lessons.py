"""Links one task of the corpus, and keeps what the scorer and the calibrator can learn from it."""

import pickle
import zlib
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.training.corpus import short_list
from kglink.core.assignment import ends_of, leaders
from kglink.core.execution import own_threads
from kglink.core.pairs import Pairs
from kglink.core.settings import EXCLUSIVE, Settings
from kglink.linker.fit import Rounds
from kglink.linker.model import Model
from kglink.resolve.partition import components
from kglink.resolve.resolution import Problem, resolve
from kglink.scoring.scorer import Candidates, score

EXAMPLES = 1200  # of a round, for each network
LISTS = (1, 1, 1, 3, 10, 10, 10)  # sizes of the short lists that are cut from a first round


@dataclass(frozen=True, eq=False)
class Contest:
    """A round's contenders with their answers. A new scorer can go through it again without the features' cost."""

    candidates: Candidates
    cardinality: str
    is_true: np.ndarray
    counts: np.ndarray
    weight: float

    def only(self, rows, **changes):
        whole = self.candidates
        features = {name: column[rows].astype(np.float16) for name, column in whole.features.items()}
        part = replace(whole, pairs=whole.pairs[rows], features=features, settled=whole.settled[rows], **changes)
        return replace(self, candidates=part, is_true=self.is_true[rows], counts=self.counts[rows])

    def scores(self, classifier):
        features = {name: column.astype(np.float32) for name, column in self.candidates.features.items()}
        return score(classifier, replace(self.candidates, features=features), EXCLUSIVE[self.cardinality])

    def examples(self, scores, names, random):
        """A sample of the pairs, in which the doubtful and the misjudged ones are favoured."""
        chance, logits = scores.calibrated.probability, scores.calibrated.logits
        interest = np.sqrt(np.maximum(np.abs(self.is_true - chance), chance * (1 - chance)))
        interest = (interest + np.where(logits > -7, 0.05, 0.01)) * self.counts
        drawn = np.minimum(interest * min(EXAMPLES / max(interest.sum(), 1e-9), 10), 1)
        rows = np.flatnonzero(random.random(len(drawn)) < drawn)
        inputs, table = scores.calibrated.inputs(rows), np.zeros((len(rows), len(names)), np.float16)
        for place, name in enumerate(names):
            table[:, place] = inputs.get(name, 0)
        size = min(self.candidates.sizes) + 20  # large tasks count more, but not in proportion
        return table, self.is_true[rows], self.weight / drawn[rows] / size**0.7


class Recording(Rounds):
    """Keeps the first round, a middle one and the last."""

    def __init__(self, case, classifier):
        super().__init__(Model(case.task(), classifier))
        self.kept = []

    def _round(self):
        super()._round()
        if self.scores:
            self.kept = self.kept[:2] if self.count > 4 else self.kept[:1] + self.kept[1:][-1:]
            self.kept.append((self.scores, self.model.cardinality, self.model.premises()))


def link(path: Path, classifier, names, *, trainers: bool, again: bool):
    """`again` takes the stored rounds from their pseudo-labels, which is all that a new feature needs."""
    case, random = load(path), np.random.default_rng(zlib.crc32(path.name.encode()))
    stored = path.with_suffix(".rounds")
    if again and stored.exists():
        model, rounds = Model(case.task(), classifier), []
        for pairs, model.cardinality, premises in load(stored):
            with own_threads():
                model.fit(model.take_over(premises))
                rounds.append((model.score(pairs), model.cardinality, premises))
    else:
        recording = Recording(case, classifier)
        recording.run(Settings(fast=not trainers))
        model, rounds = recording.model, recording.kept
        save(stored, [(scores.candidates.pairs, *rest) for scores, *rest in rounds])
    contests, examples = [], []
    for number, (scores, cardinality, _) in enumerate(rounds):
        # The last round gives the answer, so it counts as much as the earlier ones together.
        weight, pairs = 1 if number == len(rounds) - 1 else 1 / (len(rounds) - 1), scores.candidates.pairs
        is_true = _truth(case, model.task, pairs)
        counts = case.counts(pairs) & ~_second_partners(scores, is_true, cardinality)
        contest = Contest(scores.candidates, cardinality, is_true, counts, weight)
        examples.append(contest.examples(scores, names, random))
        if number in (0, len(rounds) - 1) or len(pairs) < 20_000:
            contests.append(contest.only(scores.contenders | (scores.calibrated.logits > -8)))
        if (
            number == 0
            and not case.is_within
            and not len(case.source.relations)
            and case.target.size > 300
            and not len(case.constraints.links)
        ):
            for short in _short_lists(contest, case, model.task, random):
                contests.append(short)
                examples.append(short.examples(short.scores(classifier), names, random))
    # A model that learnt only from the last one's rounds would be lost in the rounds that it leads to itself.
    for suffix, lessons in ((".contests", contests), (".examples", examples)):
        earlier = load(path.with_suffix(suffix))[-1:] if path.with_suffix(suffix).exists() and not again else []
        save(path.with_suffix(suffix), [*earlier, lessons])
    return _tally(case, model, rounds[-1][0]) if rounds else None


def _truth(case, task, pairs):
    """A record that is compared with itself stands for its repeats."""
    last = np.zeros(len(task.original), int)
    last[task.original] = np.arange(len(last))
    is_own = (pairs.source == pairs.target) & case.is_within
    return case.are_true(Pairs(pairs.source, np.where(is_own, last[pairs.target * is_own], pairs.target)))


def _second_partners(scores, is_true, cardinality):
    """True pairs that the cardinality rules out. They are neither links nor wrong."""
    logits = np.where(is_true, scores.calibrated.logits, -np.inf)
    return is_true & ~leaders(ends_of(scores.candidates.pairs, EXCLUSIVE[cardinality]), logits, by=-1e-6)


def _short_lists(contest, case, task, random):
    """A first round knows nothing of the other rows, so its features are those that a short list would get."""
    partnered = np.isin(np.arange(len(case.source)), case.gold.source)
    eligible = task.open[0] & (case.judged[0] | (case.judged_ends > 1))
    for size in LISTS:
        rows = np.isin(contest.candidates.pairs.source, short_list(partnered, eligible, size, random))
        if rows.any():
            yield replace(contest.only(rows, sizes=(size, case.target.size)), cardinality="one-to-one", weight=1)


def _tally(case, model, scores):
    """The links that count, the right ones, the true ones, and the sum of the links' probabilities."""
    task, linkable = model.task, (case.source.linkable, case.target.linkable)
    problem = Problem(
        task.with_repeats(scores.scored), case.constraints, linkable, model.exclusive, task.original, case.is_within
    )
    links = resolve(problem, Settings()).found
    links = links[case.counts(links.pairs)]
    if not case.is_within:
        return (
            len(links),
            case.are_true(links.pairs).sum(),
            case.counts(case.gold).sum(),
            links.probability.sum(),
            model.cardinality,
        )
    found, true = (components(pairs, len(case.source)) for pairs in (links.pairs, case.gold))
    clusters = pl.DataFrame({"found": found, "true": true})
    sizes = (clusters.group_by(by).len()["len"].cast(pl.Int64) for by in ("found", ["found", "true"], "true"))
    count, right, gold = ((size * (size - 1) // 2).sum() for size in sizes)
    return count, right, gold, count * links.probability.mean() if count else 0, "clusters"


def save(path: Path, value) -> None:
    path.write_bytes(pickle.dumps(value, 5))


def load(path: Path):
    return pickle.loads(path.read_bytes())
