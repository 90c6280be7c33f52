"""A task's model: its features and the classifier, fitted to some pseudo-labels. Every pair is scored through it."""

from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from kglink.core.arrays import Flags, Floats
from kglink.core.assignment import Exclusive
from kglink.core.constraints import Constraints
from kglink.core.graph import positions
from kglink.core.pairs import NOTHING_SCORED, Pairs, Scored
from kglink.core.records import Records
from kglink.core.settings import EXCLUSIVE, Cardinality
from kglink.core.state import Premises
from kglink.core.views import Embeddings
from kglink.features.comparer import Comparer
from kglink.features.comparison import PseudoLabels
from kglink.linker import pruning
from kglink.linker.task import Task
from kglink.resolve.linkage import average_linkage
from kglink.scoring.classifier import Classifier
from kglink.scoring.scorer import Candidates, Scores, score

if TYPE_CHECKING:
    from kglink.scoring.adaptation import Adaptation

MIN_LABELS_TO_ADAPT = 25  # of each answer


class Model:
    def __init__(self, task: Task, classifier: Classifier) -> None:
        self.task, self.classifier, self.comparer = task, classifier, Comparer(task.inputs)
        self.cardinality: Cardinality = task.cardinality or "one-to-one"
        self.winners = NOTHING_SCORED  # that it was last fitted to
        self.vectors: dict[str, Embeddings] = {}  # trained or given, by their names among the features
        self.adaptation: Adaptation | None = None

    @property
    def exclusive(self) -> Exclusive:
        return EXCLUSIVE[self.cardinality]

    def fit(self, winners: Scored) -> None:
        self.winners = winners
        for name, vectors in self.vectors.items():
            self.comparer.comparisons[name].vectors = vectors
        if self.task.inputs.are_one:
            winners = winners[winners.pairs.source != winners.pairs.target].both_ways()
        self.labels = PseudoLabels(winners, self.task.identities)
        self.comparer.fit(self.labels)

    def score(self, pairs: Pairs) -> Scores:
        """Of a round's pairs, which also teach the run-fitted features."""
        inputs, settled = self.task.inputs, pruning.settled(pairs, self.task)
        features, sizes = (
            self.comparer.fit_transform(pairs, self._rivals(pairs)),
            (side.size for side in inputs.records),
        )
        candidates = Candidates(pairs, features, settled, (next(sizes), next(sizes)), inputs.are_one)
        return score(self.classifier, candidates, self.exclusive)

    def adapted(self, scores: Scores) -> Floats:
        """The probabilities, once a classifier has also been fitted to the user's labels, if they are enough."""
        known, candidates = self.task.for_scoring, scores.candidates
        if min(len(known.links), len(known.rejected)) < MIN_LABELS_TO_ADAPT:
            return scores.calibrated.probability
        from kglink.scoring.adaptation import Adaptation  # only now, since it loads scikit-learn

        self.adaptation = Adaptation(scores.calibrated, Constraints(known.table).settled(candidates.pairs))
        return self.adaptation.probability(scores.calibrated, candidates.settled)

    def _rivals(self, pairs: Pairs) -> Flags:
        """The pairs that lost to a typical link. Only an exclusive end counts, unless neither is such."""
        links, single = self.labels.typical, self.exclusive
        shared = np.isin(pairs.source, links.source), np.isin(pairs.target, links.target)
        lost: Flags = (shared[0] | shared[1] if single[0] == single[1] else shared[single[1]]) & ~pairs.within(links)
        if self.task.inputs.are_one:  # a mere chain must not hide the lookalikes, or each round would merge more
            winners = self.winners[self.winners.pairs.source != self.winners.pairs.target]
            cluster = average_linkage(winners, 0.5, len(self.task.source))
            lost &= (cluster[pairs.source] != cluster[pairs.target]) & ~pairs.within(winners.above(0.5).pairs)
        elif not any(single):
            lost &= ~pairs.within(self.labels.winners.pairs)
        return lost

    def premises(self) -> Premises:
        """By name, so that they outlast the run's numbering."""
        sides = self.task.inputs.records

        def named(records: Records, vectors: Floats) -> pl.DataFrame:
            return pl.DataFrame({"node": records.entities["node"], "vector": vectors}).filter(
                np.asarray(vectors.any(axis=1))
            )

        return Premises(
            by_name(self.winners.pairs, *sides).with_columns(probability=self.winners.probability),
            by_name(self.comparer.comparisons["kind"].links, *sides),
            {name: (named(sides[0], view.source), named(sides[1], view.target)) for name, view in self.vectors.items()},
        )

    def take_over(self, premises: Premises) -> Scored:
        """An earlier run's vectors and correlations. It gives that run's winners, to be fitted to."""
        source, target = self.task.inputs.records

        def table(named: pl.DataFrame, records: Records) -> Floats:
            named = named.with_columns(positions("node", records.entities["node"])).drop_nulls("node")
            vectors = named["vector"].to_numpy()
            whole = np.zeros((len(records), vectors.shape[1]), np.float32)
            whole[named["node"].to_numpy()] = vectors
            return whole

        self.vectors = {n: Embeddings(table(a, source), table(b, target)) for n, (a, b) in premises.vectors.items()}
        for name in ("kind", "spelling"):
            self.comparer.comparisons[name].learn(by_id(premises.correlated, source, target).pairs)
        return by_id(premises.links, source, target)


def by_name(pairs: Pairs, source: Records, target: Records) -> pl.DataFrame:
    return pl.DataFrame(
        {"source": source.entities["node"][pairs.source], "target": target.entities["node"][pairs.target]}
    )


def by_id(named: pl.DataFrame, source: Records, target: Records) -> Scored:
    """The pairs whose entities are both there, certain unless they have a `probability`."""
    ends = positions("source", source.entities["node"]), positions("target", target.entities["node"])
    probability = pl.col("probability") if "probability" in named.columns else pl.lit(1).alias("probability")
    ids = named.with_columns(*ends, probability.cast(pl.Float32)).drop_nulls(["source", "target"])
    ids = ids.sort("source", "target")
    return Scored(
        Pairs(*(ids[end].to_numpy().astype(np.int64) for end in ("source", "target"))), ids["probability"].to_numpy()
    )
