"""A model of these two inputs alone, which weighs the features by how well they tell sure links from their rivals.

A sure link's rivals are wrong whatever their likeness, so they teach without labels which likenesses mislead here.
"""

from collections.abc import Mapping

import numpy as np
from scipy.linalg import cholesky, solve_triangular
from scipy.special import expit

from kglink.core.arrays import Features, Flags, Floats, spread

MIN_EXAMPLES = 8  # of links, and of rivals
_MOST_LINKS, _MOST_RIVALS = 2500, 5000  # more add nothing
_RIDGE = 3.0
_STEPS = 7
_SURE = 10.0  # the log-odds that give a score of 1


class LocalModel:
    """Logistic regression in which each feature keeps its direction."""

    def __init__(self, features: Features, directions: Mapping[str, int], is_link: Flags, is_rival: Flags) -> None:
        links, rivals = spread(is_link, _MOST_LINKS), spread(is_rival, _MOST_RIVALS)
        rows = np.append(links, rivals)
        columns = {name: column[rows] for name, column in features.items() if name in directions}
        # A feature without a direction enters once in each.
        signed = [
            (name, sign)
            for name, column in sorted(columns.items())
            for sign in (1, -1)
            if directions[name] != -sign and column.min() < column.max()
        ]
        ones = np.ones(len(rows), np.float32)
        table = np.array([*(sign * columns[name] for name, sign in signed), ones, -ones], np.float32).T
        centre = np.append(table[:, :-2].mean(axis=0), [0, 0]).astype(np.float32)
        weights = _fitted(table - centre, is_link[rows], np.log(len(links) / len(rivals)))
        self._bias = weights[-2] - weights[-1] - weights @ centre
        self._weights = [(name, sign * weight) for (name, sign), weight in zip(signed, weights, strict=False) if weight]

    def score(self, features: Features, pairs: int) -> Floats:
        """From -1 for a plain rival to 1 for a plain link."""
        odds = np.full(pairs, self._bias, np.float32)
        for name, weight in self._weights:
            odds += weight * features.get(name, np.float32(0))
        score: Floats = np.tanh(odds / np.float32(_SURE))
        return score


def _fitted(table: Floats, answers: Flags, prior: float) -> Floats:
    """Newton's method with no negative weight. The `prior` log-odds stay out of the weights."""
    from scipy.optimize import nnls  # slow to load, and a short list never needs it

    weights = np.zeros(table.shape[1], np.float32)
    for _ in range(_STEPS):
        odds = table @ weights
        chance = expit(odds + np.float32(prior))
        variance = chance * (1 - chance)
        scaled = table * np.sqrt(variance)[:, None]
        root = cholesky(scaled.T @ scaled + _RIDGE * np.eye(len(weights)))
        aim = solve_triangular(root, table.T @ (variance * odds + answers - chance), trans="T")
        weights = nnls(root, aim)[0].astype(np.float32)
    return weights
