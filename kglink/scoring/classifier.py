"""The classifier: a scorer for pairs, and a calibrator that turns competing scores into probabilities."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

import numpy as np

from kglink.core.arrays import Features, Floats
from kglink.core.assignment import MAX_LOGIT
from kglink.core.errors import InputError
from kglink.features.comparer import DIRECTIONS
from kglink.scoring import competition, margins

INPUTS = DIRECTIONS | margins.FEATURES | competition.FEATURES  # all that a network can be given, with directions
FORMAT_VERSION = 2
SHIPPED = Path(__file__).with_name("weights") / "classifier.npz"


@dataclass(frozen=True)
class Network:
    """A perceptron with tanh between layers, and the names of its inputs. A feature that a run lacks counts as 0.

    The first layer's last unit goes straight to the log-odds. It never saturates, so conflicts can outweigh all else.
    """

    inputs: tuple[str, ...]
    layers: tuple[tuple[Floats, Floats], ...]  # weights and bias

    def logits(self, features: Features) -> Floats:
        (weights, bias), *later = self.layers
        given = [(position, features[name]) for position, name in enumerate(self.inputs) if name in features]
        constant = [(position, column[0]) for position, column in given if column.strides == (0,) and len(column)]
        places, columns = zip(*(one for one in given if one[1].strides != (0,) or not len(one[1])), strict=True)
        # A row for each unit, so that every step works on long runs in place.
        table: Floats = weights[list(places)].T @ np.array(columns, np.float32)
        table += (bias + sum(weights[position] * np.float32(value) for position, value in constant))[:, None]
        direct, table = table[-1], table[:-1]
        for weights, bias in later:
            table = weights.T @ np.tanh(table, out=table)
            table += bias[:, None]
        logits: Floats = np.clip(direct + table.sum(axis=0), -40, MAX_LOGIT)
        return logits

    def arrays(self, prefix: str) -> dict[str, Floats]:
        arrays = {f"{prefix}.inputs": np.array(self.inputs)}
        for layer, (weights, bias) in enumerate(self.layers):
            arrays |= {f"{prefix}.weights.{layer}": weights, f"{prefix}.bias.{layer}": bias}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: dict[str, Floats], prefix: str) -> Self:
        depth = sum(name.startswith(f"{prefix}.weights.") for name in arrays)
        weights, biases = (
            [arrays[f"{prefix}.{part}.{layer}"].astype(np.float32) for layer in range(depth)]
            for part in ("weights", "bias")
        )
        return cls(tuple(map(str, arrays[f"{prefix}.inputs"])), tuple(zip(weights, biases, strict=True)))


@dataclass(frozen=True)
class Classifier:
    scorer: Network
    calibrator: Network

    def save(self, path: Path) -> None:
        arrays = self.scorer.arrays("scorer") | self.calibrator.arrays("calibrator")
        np.savez_compressed(path, allow_pickle=False, version=FORMAT_VERSION, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path, allow_pickle=False) as file:
            arrays = dict(file)
        if arrays.get("version") != FORMAT_VERSION:
            raise InputError(f"{path} is not a classifier of format {FORMAT_VERSION}. Train it again.")
        found = cls(Network.from_arrays(arrays, "scorer"), Network.from_arrays(arrays, "calibrator"))
        if lost := {*found.scorer.inputs, *found.calibrator.inputs} - INPUTS.keys():
            raise InputError(f"{path} needs the feature {min(lost)}, which kglink no longer has. Train it again.")
        return found


@cache
def shipped() -> Classifier:
    return Classifier.load(SHIPPED)
