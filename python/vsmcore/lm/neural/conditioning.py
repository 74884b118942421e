"""Conditioning a network on a vector for each sentence."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.nn import layers
from vsmcore.nn.layers import Backward, Layer
from vsmcore.nn.parameters import Parameters


@dataclass
class Condition:
    """Row i of a batch is conditioned on `vectors[owners[i]]`. Layers add to `gradient`."""

    vectors: Array
    owners: NDArray[np.integer]
    gradient: Any = 0  # An array, once a layer has added to it.


def conditioned(
    parameters: Parameters, name: str, n_inputs: int, size: int, has_gate: bool
) -> Layer:
    """Adds a projection of the condition, after scaling by another if it `has_gate`."""
    device = parameters.device
    project = layers.linear(parameters, name, n_inputs, 2 * size if has_gate else size, bias=None)

    def forward(inputs: Array, context: Any) -> tuple[Array, Backward]:
        condition = context.condition
        xp = device.xp
        projected, project_backward = project(condition.vectors, context)
        owners = Bags.of_matrix(xp.asarray(condition.owners.astype(np.int32)[:, None]))
        per_row = nn_kernels.sum_rows(device, owners, projected)
        gate = 1 + xp.tanh(per_row[:, size:]) if has_gate else 1

        def backward(gradient: Array) -> Array:
            to_per_row = gradient
            if has_gate:
                to_gate = gradient * inputs * gate * (2 - gate)
                to_per_row = xp.concatenate([gradient, to_gate], axis=1)
            to_projected = xp.zeros_like(projected)
            touched = xp.zeros(len(projected), bool)
            nn_kernels.spread_rows(device, owners, to_per_row, to_projected, touched)
            condition.gradient = condition.gradient + project_backward(to_projected)
            return gradient * gate

        return inputs * gate + per_row[:, :size], backward

    return forward
