"""Letting a vector for each sentence steer a network."""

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
    owners: NDArray[Any]
    gradient: Any = 0


def conditioned(
    parameters: Parameters, name: str, n_given: int, size: int, has_gate: bool
) -> Layer:
    """Adds a projection of the condition, after scaling by another if it `has_gate`."""
    device = parameters.device
    project = layers.linear(parameters, name, n_given, (1 + has_gate) * size, bias=None)

    def forward(inputs: Array, context: Any) -> tuple[Array, Backward]:
        condition = context.condition
        xp = device.xp
        projected, project_backward = project(condition.vectors, context)
        owners = Bags.of_matrix(xp.asarray(condition.owners.astype(np.int32)[:, None]))
        own = nn_kernels.sum_rows(device, owners, projected)
        gate = 1 + xp.tanh(own[:, size:]) if has_gate else 1

        def backward(gradient: Array) -> Array:
            to_own = (
                xp.concatenate([gradient, gradient * inputs * gate * (2 - gate)], axis=1)
                if has_gate
                else gradient
            )
            to_projected = xp.zeros_like(projected)
            marks = xp.zeros(len(projected), bool)
            nn_kernels.spread_rows(device, owners, to_own, to_projected, marks)
            condition.gradient = condition.gradient + project_backward(to_projected)
            return gradient * gate

        return inputs * gate + own[:, :size], backward

    return forward
