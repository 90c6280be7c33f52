"""The classifier: a scorer for pairs, and a referee that turns competing scores into probabilities."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np
from scipy.special import logit
from sklearn.neural_network import MLPClassifier

from kglink.errors import InputError
from kglink.match.assignment import MAX_LOGIT
from kglink.model.arrays import Features, Floats

FORMAT_VERSION = 1
SHIPPED = Path(__file__).with_name("classifier.npz")
_ROWS_AT_ONCE = 8192


@dataclass(frozen=True)
class Network:
    """A scikit-learn perceptron and the names of its inputs. A feature that a run lacks counts as 0."""

    inputs: tuple[str, ...]
    model: MLPClassifier

    def logits(self, features: Features) -> Floats:
        size = len(next(iter(features.values())))
        found = np.empty(size, np.float32)
        table = np.zeros((len(self.inputs), _ROWS_AT_ONCE), np.float32)
        for start in range(0, size, _ROWS_AT_ONCE):
            rows = min(_ROWS_AT_ONCE, size - start)
            for position, name in enumerate(self.inputs):
                if name in features:
                    table[position, :rows] = features[name][start : start + rows]
            found[start : start + rows] = logit(self.model.predict_proba(table[:, :rows].T)[:, 1])
        return np.clip(found, -80, MAX_LOGIT)

    def arrays(self, prefix: str) -> dict[str, Floats]:
        arrays = {f"{prefix}.inputs": np.array(self.inputs)}
        for layer, (weights, bias) in enumerate(zip(self.model.coefs_, self.model.intercepts_, strict=True)):
            arrays |= {f"{prefix}.weights.{layer}": weights, f"{prefix}.bias.{layer}": bias}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, Floats], prefix: str) -> Self:
        layers = range(sum(name.startswith(f"{prefix}.weights.") for name in arrays))
        model = MLPClassifier(activation="tanh")
        model.coefs_ = [arrays[f"{prefix}.weights.{layer}"].astype(np.float32) for layer in layers]
        model.intercepts_ = [arrays[f"{prefix}.bias.{layer}"].astype(np.float32) for layer in layers]
        model.n_layers_, model.n_outputs_, model.out_activation_ = len(layers) + 1, 1, "logistic"
        return cls(tuple(map(str, arrays[f"{prefix}.inputs"])), model)


@dataclass(frozen=True)
class Classifier:
    scorer: Network
    referee: Network

    def save(self, path: Path) -> None:
        arrays = self.scorer.arrays("scorer") | self.referee.arrays("referee")
        np.savez_compressed(path, allow_pickle=False, version=FORMAT_VERSION, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        if arrays.get("version") != FORMAT_VERSION:
            raise InputError(f"{path} is not a classifier of format {FORMAT_VERSION}. Train it again.")
        return cls(Network.from_arrays(arrays, "scorer"), Network.from_arrays(arrays, "referee"))


@cache
def shipped() -> Classifier:
    return Classifier.load(SHIPPED)
