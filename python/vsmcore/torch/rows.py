"""The losses of a few chosen rows of a table, with their gradients."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from vsmcore.backend import Device, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.torch.bridge import device_of, floats

Loss = Callable[[Device, Bags, Tensor, Tensor], Tensor]  # Leaves its gradient in the scores.


class Rows(nn.Module):
    """Unit u scores `weight[u] . hidden + bias[u]`."""

    def __init__(self, dim: int, bias: NDArray[np.floating], sparse: bool) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.empty(len(bias), dim).uniform_(-0.05, 0.05))
        self.bias = nn.Parameter(torch.as_tensor(bias, dtype=torch.float32))
        self.sparse = sparse
        self._zeros: Tensor | None = None

    def forward(self, hidden: Tensor) -> Tensor:
        """The scores of all the units."""
        return nn.functional.linear(hidden, self.weight, self.bias)

    def losses(self, hidden: Tensor, bags: Bags, loss: Loss, answers: Tensor) -> Tensor:
        arrays = map(floats, (hidden, self.weight, self.bias))
        return _Losses.apply(*arrays, self, bags, loss, answers)

    def gradients(self, bags: Bags, hidden: Tensor, to_scores: Tensor) -> tuple[Tensor, Tensor]:
        """Sparse gradients reuse one table of zeros, so a step costs only the rows it touches."""
        weight = self.weight
        table = self._zeros
        self._zeros = None  # Until it has been zeroed again.
        if table is None or table.device != weight.device:
            table = weight.new_zeros(weight.shape)
        to_bias = torch.zeros_like(self.bias)
        touched = torch.zeros_like(self.bias, dtype=torch.bool)
        nn_kernels.spread_rows(device_of(hidden), bags, hidden, table, touched, to_scores, to_bias)
        if not self.sparse:
            return table, to_bias
        rows = touched.nonzero().T
        parts = [
            torch.sparse_coo_tensor(rows, whole[rows[0]], whole.shape, check_invariants=False)
            for whole in (table, to_bias)
        ]
        self._zeros = table.index_fill_(0, rows[0], 0)
        return parts[0], parts[1]


class _Losses(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        hidden: Tensor,
        weight: Tensor,
        bias: Tensor,
        rows: Rows,
        bags: Bags,
        loss: Loss,
        answers: Tensor,
    ) -> Tensor:
        device = device_of(hidden)
        scores = nn_kernels.score_rows(device, bags, weight, bias, hidden)
        losses = loss(device, bags, scores, answers)
        context.save_for_backward(hidden, weight, scores)
        context.rows = rows
        context.bags = bags
        return losses

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        hidden, weight, slopes = context.saved_tensors
        to_scores = slopes * gradient[:, None]
        to_hidden = nn_kernels.sum_rows(device_of(hidden), context.bags, weight, to_scores)
        to_weight, to_bias = context.rows.gradients(context.bags, hidden, to_scores)
        return to_hidden, to_weight, to_bias, None, None, None, None
