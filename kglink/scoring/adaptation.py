"""Adapts the probabilities to the user's labelled pairs, where that predicts held-out labels better."""

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kglink.core.arrays import Flags, Floats
from kglink.core.execution import CORES
from kglink.scoring.scorer import Calibrated

PLAUSIBLE = -9.0  # pairs that score below this are unlike anything that people label, and keep their probability
# Labels from the borderline are a poor guide to the other pairs, unless they are many or follow a plain rule.
_MOST_DOUBT, _DOUBT_PER_MISS = 100, 8  # in labels
_BETRAY_THE_LABEL = ("contest.score", "contest.marginal", "seeds.below", "cluster.shared")


class Adaptation:
    """A linear model and a forest on the run's own features, averaged."""

    def __init__(self, scores: Calibrated, settled: Floats) -> None:
        """`settled` is 1 or -1 for the pairs that are labelled, and 0 for the others."""
        self._names = [name for name in scores.inputs(slice(1)) if name not in _BETRAY_THE_LABEL]
        self._models = []
        labelled = settled != 0
        examples, answers = self._table(scores, labelled), settled[labelled] > 0
        models = (
            make_pipeline(StandardScaler(), LogisticRegression(C=0.03, max_iter=500)),
            ExtraTreesClassifier(200, min_samples_leaf=2, max_features=0.2, random_state=0, n_jobs=CORES),
        )
        folds = StratifiedKFold(3, shuffle=True, random_state=0)
        tried = cross_val_predict(models[0], examples, answers, cv=folds, method="predict_proba")[:, 1]
        misses = int(np.count_nonzero((tried > 0.5) != answers))
        self._say = len(answers) / (len(answers) + min(_MOST_DOUBT, _DOUBT_PER_MISS * (misses + 1)))
        if log_loss(answers, tried) < log_loss(answers, expit(scores.logits[labelled])):
            self._models = [model.fit(examples, answers) for model in models]

    def probability(self, scores: Calibrated, settled: Floats) -> Floats:
        """Settled pairs keep their answer."""
        probability = scores.probability.copy()
        asked = (settled == 0) & (scores.logits > PLAUSIBLE) & (probability > 0)  # 0 means nothing to compare
        if self._models and asked.any():
            table = self._table(scores, asked)
            opinions = [model.predict_proba(table)[:, 1] for model in self._models]
            learned = logit(np.clip(opinions, 1e-3, 1 - 1e-3)).mean(axis=0)
            before = logit(np.clip(probability[asked], 1e-4, 1 - 1e-4))
            probability[asked] = expit(self._say * learned + (1 - self._say) * before)
        return probability

    def _table(self, scores: Calibrated, rows: Flags) -> Floats:
        inputs = scores.inputs(np.flatnonzero(rows))
        return np.column_stack([scores.logits[rows], *(inputs[name] for name in self._names)])
