"""Mueller and Smola's column embeddings, computed with NumPy. `training.py` holds the same networks in torch.

Two columns are the same variable with probability exp(-D), where D = |h(a) - h(b)|^2 + g(a) + g(b).
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from threading import Lock
from typing import BinaryIO, Self
from zipfile import BadZipFile

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from threadpoolctl import ThreadpoolController

from kglink.core.arrays import Ids
from kglink.core.errors import InputError
from kglink.core.execution.apart import run_apart
from kglink.prepare.schema import kinds
from kglink.prepare.schema.cells import Cells, Counts
from kglink.prepare.schema.kinds import Floats, Ints, Kind
from kglink.prepare.schema.values import Values

WEIGHTS = Path(__file__).parent / "weights"

_LIMITING_THREADS = Lock()  # the limit is the process's, so two at once would restore the wrong number


@dataclass(frozen=True, eq=False)
class ColumnEmbeddings:
    h: Floats  # (columns, width)
    g: Floats  # (columns,): large for a distribution that many unrelated columns share
    kinds: Ints

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field) for part in parts]) for field in ("h", "g", "kinds")))

    def __getitem__(self, rows: Ids | slice) -> Self:
        return type(self)(self.h[rows], self.g[rows], self.kinds[rows])

    def gaps(self, other: Self) -> Floats:
        """|h - h'|^2, row by row."""
        return np.asarray(np.square(self.h - other.h).sum(axis=1))

    def search(self, others: Self, count: int) -> tuple[Floats, Ints]:
        """D and the positions of each column's `count` nearest among `others`, nearest first."""
        # With the two roots of g in coordinates of their own, D is a plain squared distance.
        queries = np.column_stack([self.h, np.sqrt(self.g), np.zeros_like(self.g)])
        index = np.column_stack([others.h, np.zeros_like(others.g), np.sqrt(others.g)])
        return run_apart(_nearest, queries, index, min(count, len(index)))


def _nearest(queries: Floats, index: Floats, count: int) -> tuple[Floats, Ints]:
    import faiss

    distances, found = faiss.knn(queries, index, count)
    return distances, found


@dataclass(frozen=True, eq=False)
class ColumnEncoder:
    weights: dict[str, Floats]  # named as in the torch networks

    @classmethod
    def load(cls, path: str | Path | None = None) -> "ColumnEncoder":
        """The shipped weights, or those that `kglink train-columns` wrote to `path`."""
        if path is None:
            return _shipped()
        try:
            weights = read_arrays(Path(path))
        except (OSError, ValueError, TypeError, EOFError, BadZipFile):
            weights = {}
        if {k: v.shape for k, v in weights.items()} != {k: v.shape for k, v in _shipped().weights.items()}:
            raise InputError(f"Cannot read column weights from {path}. Give a file made by `kglink train-columns`.")
        return cls(weights)

    def save(self, file: Path | BinaryIO) -> None:
        halved = {name: array.astype(np.float16) for name, array in self.weights.items()}
        np.savez(file, allow_pickle=False, **halved)  # compression would save a tenth, and slow every run

    def encode(self, values: pl.DataFrame, count: int) -> ColumnEmbeddings:
        """Embed `count` columns from a frame of `column` and `text`."""
        distinct = values["text"].unique().sort()
        column, value = values["column"].to_numpy(), values["text"].rank("dense").to_numpy() - 1
        return self.embed(Values.of(distinct), Counts.of(Cells(column, column, value)), count)

    def embed(self, values: Values, held: Counts, count: int) -> ColumnEmbeddings:
        """Embed `count` columns that hold some of the `values`. Each of those is encoded once."""
        kind_of = kinds.infer_kinds(values, held.column, held.value, count, held.count)
        h = np.zeros((count, len(self.weights["number.h.2.bias"])), dtype=np.float32)
        g = np.zeros(count, dtype=np.float32)
        # After products this small, BLAS's idle threads would spin for longer than the whole matching takes.
        with _LIMITING_THREADS, _thread_pools().limit(limits=1, user_api="blas"):
            for kind in map(Kind, np.unique(kind_of)):
                pooled = self._pooled(kind, values, held, np.flatnonzero(kind_of[held.column] == kind))
                name = kind.name.lower()
                h[kind_of == kind] = self._two_layers(f"{name}.h", pooled)
                g[kind_of == kind] = np.logaddexp(0, self._two_layers(f"{name}.g", pooled))[:, 0]
        return ColumnEmbeddings(h, g, kind_of)

    def _pooled(self, kind: Kind, values: Values, held: Counts, rows: Ids) -> Floats:
        """The mean and the maximum of the vectors of the values in `rows`, for each column in order."""
        rows = rows[~np.isnan(values.number[held.value[rows]])] if kind == Kind.NUMBER else rows
        distinct, positions = np.unique(held.value[rows], return_inverse=True)
        if kind == Kind.NUMBER:
            inputs = kinds.number_bits(values.number[distinct].astype(np.float32))
        elif kind == Kind.WORDS:
            inputs = self._subword_means(kinds.word_bytes(values, distinct))
        else:
            characters = kinds.string_bytes(values, distinct)
            inputs = np.hstack([self._lstm(characters, ""), self._lstm(characters[:, ::-1], "_reverse")])
        vectors = np.tanh(self._two_layers(f"{kind.name.lower()}.value", inputs))[positions]
        starts, weights = np.flatnonzero(np.diff(held.column[rows], prepend=-1)), held.count[rows, None]
        means = np.add.reduceat(vectors * weights, starts) / np.add.reduceat(weights, starts)
        return np.hstack([means, np.maximum.reduceat(vectors, starts)], dtype=np.float32)

    def _subword_means(self, characters: NDArray[np.uint8]) -> Floats:
        ids, offsets = kinds.subwords(characters)
        sizes = np.diff(offsets)
        shares = np.repeat(1 / np.maximum(sizes, 1), sizes).astype(np.float32)
        bags = sparse.csr_array((shares, ids, offsets), shape=(len(characters), kinds.SUBWORD_BUCKETS))
        return np.asarray(bags @ self.weights["subwords.weight"])

    def _lstm(self, characters: NDArray[np.uint8], direction: str) -> Floats:
        """One direction's states, averaged over the positions."""
        into, recurrent, bias, other_bias = (
            self.weights[f"lstm.{part}_l0{direction}"] for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
        )
        gates_of_byte = self.weights["characters.weight"] @ into.T + bias + other_bias
        width = recurrent.shape[1]
        state, cell, total = np.zeros((3, width, len(characters)), dtype=np.float32)
        # sigmoid(x) = (1 + tanh(x / 2)) / 2, so one tanh serves all four gates.
        halves = np.repeat(np.array([0.5, 0.5, 1, 0.5], dtype=np.float32), width)
        gates_of_byte, recurrent = gates_of_byte * halves, recurrent * halves[:, None]
        for position in characters.T:
            write, keep, new, show = np.tanh(gates_of_byte[position].T + recurrent @ state).reshape(4, width, -1)
            cell = ((1 + keep) * cell + (1 + write) * new) / 2
            state = (1 + show) * np.tanh(cell) / 2
            total += state
        return np.asarray(total.T / characters.shape[1])

    def _two_layers(self, name: str, inputs: Floats) -> Floats:
        weights = self.weights
        hidden = np.maximum(inputs @ weights[f"{name}.0.weight"].T + weights[f"{name}.0.bias"], 0)
        return np.asarray(hidden @ weights[f"{name}.2.weight"].T + weights[f"{name}.2.bias"])


def read_arrays(path: Path) -> dict[str, Floats]:
    with np.load(path, allow_pickle=False) as arrays:
        return {name: arrays[name].astype(np.float32) for name in arrays}


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


@cache
def _shipped() -> ColumnEncoder:
    return ColumnEncoder(read_arrays(WEIGHTS / "columns.npz"))
