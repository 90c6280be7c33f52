"""Sums over each entity's neighbours, as products with a sparse matrix that torch can differentiate."""

import warnings

import torch
from torch_geometric.nn import SimpleConv

from kglink.core.arrays import Sparse


class _Convolution(SimpleConv):  # type: ignore[misc]
    def _set_jittable_templates(self, raise_on_error: bool = False) -> None:
        """torch-geometric would leave a generated module in the temporary folder. Only TorchScript needs it."""


class _Spread(torch.autograd.Function):
    """One round of messages. Its gradient uses a stored transpose, which torch would otherwise rebuild each step."""

    @staticmethod
    def forward(context: torch.autograd.function.FunctionCtx, vectors: torch.Tensor, edges: "Edges") -> torch.Tensor:
        context.edges = edges  # type: ignore[attr-defined]
        return edges.send(vectors, edges.forward)

    @staticmethod
    def backward(context: torch.autograd.function.FunctionCtx, *gradients: torch.Tensor) -> tuple[torch.Tensor, None]:
        edges = context.edges  # type: ignore[attr-defined]
        return edges.send(gradients[0].contiguous(), edges.backward), None


class Edges:
    def __init__(self, matrix: Sparse) -> None:
        self.forward, self.backward = _tensor(matrix), _tensor(matrix.T.tocsr())
        self._convolution = _Convolution(aggr="sum")

    def send(self, vectors: torch.Tensor, along: torch.Tensor) -> torch.Tensor:
        received: torch.Tensor = self._convolution((vectors, None), along)
        return received

    def __call__(self, vectors: torch.Tensor) -> torch.Tensor:
        received: torch.Tensor = _Spread.apply(vectors, self)  # type: ignore[no-untyped-call]
        return received


def _tensor(matrix: Sparse) -> torch.Tensor:
    matrix.sort_indices()
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch calls its CSR support a beta
        return torch.sparse_csr_tensor(matrix.indptr, matrix.indices, matrix.data, matrix.shape, check_invariants=False)
