"""Adapts the probabilities to the user's labelled pairs, where that predicts held-out labels better."""

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from kglink.engine import CORES
from kglink.match.judge import Verdict
from kglink.model.known import Known
from kglink.model.pairs import Scored

MIN_LABELS = 25  # of each answer
PLAUSIBLE = -9.0  # pairs that score below this are unlike anything that people label, and keep their probability
_BETRAY_THE_LABEL = ("contest.score", "contest.marginal", "seeds.below")


def adapted(verdict: Verdict, known: Known) -> Scored:
    """A linear model and a forest on the run's own features, averaged. Labelled pairs keep their answer."""
    scored, logits = verdict.scored, verdict.logits
    is_match, is_rejected = scored.pairs.within(known.links), scored.pairs.within(known.rejected)
    if min(is_match.sum(), is_rejected.sum()) < MIN_LABELS:
        return scored
    labelled = is_match | is_rejected
    asked = ~labelled & (logits > PLAUSIBLE) & ~known.barriers.between(scored.pairs)
    columns = [logits, *(column for name, column in verdict.inputs.items() if name not in _BETRAY_THE_LABEL)]
    examples, answers = np.column_stack([column[labelled] for column in columns]), is_match[labelled]
    models = (
        make_pipeline(StandardScaler(), LogisticRegression(C=0.03, max_iter=500)),
        ExtraTreesClassifier(200, min_samples_leaf=2, max_features=0.2, random_state=0, n_jobs=CORES),
    )
    folds = StratifiedKFold(3, shuffle=True, random_state=0)
    tried = cross_val_predict(models[0], examples, answers, cv=folds, method="predict_proba")[:, 1]
    if not asked.any() or log_loss(answers, tried) >= log_loss(answers, expit(logits[labelled])):
        return scored
    table = np.column_stack([column[asked] for column in columns])
    opinions = [model.fit(examples, answers).predict_proba(table)[:, 1] for model in models]
    probability = scored.probability.copy()
    probability[asked] = expit(logit(np.clip(opinions, 1e-3, 1 - 1e-3)).mean(axis=0))
    return Scored(scored.pairs, probability)
