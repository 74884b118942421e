"""Recurrent layers, over a batch of sequences that advance side by side.

Inputs and outputs have a row for each step and sequence, step by step. Gradients stop at the first
step, which makes back-propagation through time truncated.
"""

from typing import Any, cast

import numpy as np

from vsmcore.backend import Array, Device, nn_kernels
from vsmcore.backend.nn_kernels import ACTIVATIONS, add_matmul, matmul
from vsmcore.nn.layers import Activation, Backward, Context, linear
from vsmcore.nn.parameters import Parameter, Parameters, for_inputs

State = dict[str, Array]  # What layers carry to the next batch, with a row for each sequence.

CLOCKWORK_BLOCKS = 4


class RecurrentContext(Context):
    """One pass. `positions[step, sequence]`, in int32, is 0 where the state starts anew.

    Layers read `state` and replace their entries in it. A missing entry is all zeros.
    """

    def __init__(
        self, positions: Array, state: State, key: int | None = None, condition: Any = None
    ) -> None:
        super().__init__(key)
        self.positions = positions
        self.n_sequences = positions.shape[1]
        self.state = state
        self.condition = condition


class _RecurrentWeights:
    """The weights from one state to the next for one pass, less those that it drops.

    Every step loses the same ones (Merity et al. 2018). Where `fixed_mask` is 0 there is no weight.
    """

    def __init__(
        self,
        device: Device,
        weights: Parameter,
        dropout: float,
        context: Context,
        fixed_mask: Array | None = None,
    ) -> None:
        self._device = device
        self._weights = weights
        self._mask = context.dropout_mask(dropout)
        self._fixed_mask = fixed_mask
        self.value = self._masked(weights.value)

    def add_gradient(self, inputs: Array, to_outputs: Array) -> None:
        if self.value is self._weights.value:
            add_matmul(self._device, self._weights.gradient, inputs.T, to_outputs)
        else:
            self._weights.gradient += self._masked(matmul(self._device, inputs.T, to_outputs))

    def _masked(self, matrix: Array) -> Array:
        if self._mask.rate:
            matrix = nn_kernels.dropout(self._device, matrix, self._mask)
        return matrix if self._fixed_mask is None else matrix * self._fixed_mask


class Lstm:
    def __init__(
        self,
        parameters: Parameters,
        name: str,
        n_inputs: int,
        size: int,
        weight_dropout: float = 0.0,
    ) -> None:
        self._device = parameters.device
        self._name = name
        self._size = size
        self._weight_dropout = weight_dropout
        self._input = linear(parameters, f"{name}.input", n_inputs, 4 * size)
        self._weights = parameters.add(f"{name}.recurrent", (size, 4 * size), for_inputs(size))

    def __call__(self, inputs: Array, context: Any) -> tuple[Array, Backward]:
        device = self._device
        size = self._size
        gates, input_backward = self._input(inputs, context)
        weights = _RecurrentWeights(device, self._weights, self._weight_dropout, context)
        memories, states, previous = (
            device.xp.empty((len(inputs), size), gates.dtype) for _ in range(3)
        )
        job = context.positions, weights.value, context.state.get(f"{self._name}.memory")
        first_state = context.state.get(f"{self._name}.state")
        device.run("lstm_forward", *job, first_state, gates, memories, states, previous)
        context.state[f"{self._name}.state"] = states[-context.n_sequences :]
        context.state[f"{self._name}.memory"] = memories[-context.n_sequences :]

        def backward(gradient: Array) -> Array:
            carried = device.xp.empty((context.n_sequences, size), gates.dtype)
            transposed = device.xp.empty((4 * size, size), gates.dtype)
            device.run("lstm_backward", *job, memories, gradient, gates, carried, transposed)
            weights.add_gradient(previous, gates)
            return cast(Array, input_backward(gates))

        return states, backward


class Elman:
    """The simple recurrent layer: g(input W + previous U)."""

    def __init__(
        self,
        parameters: Parameters,
        name: str,
        n_inputs: int,
        size: int,
        activation: Activation,
        weight_dropout: float = 0.0,
    ) -> None:
        self._device = parameters.device
        self._name = name
        self._size = size
        self._activation = ACTIVATIONS.index(activation)
        self._weight_dropout = weight_dropout
        self._input = linear(parameters, f"{name}.input", n_inputs, size)
        self._weights = parameters.add(f"{name}.recurrent", (size, size), for_inputs(size))
        self._n_active_by_phase = self._device.upload(np.array([size], np.int32))
        self._fixed_mask: Array | None = None
        self._add_parts(parameters, n_inputs)

    def __call__(self, inputs: Array, context: Any) -> tuple[Array, Backward]:
        device = self._device
        xp = device.xp
        projected, input_backward = self._input(inputs, context)
        projected = projected.reshape(*context.positions.shape, -1)
        weights = _RecurrentWeights(
            device, self._weights, self._weight_dropout, context, self._fixed_mask
        )
        recurrence = self._recurrence(weights, inputs, context)
        cells = [
            (self._size, positions, self._activation, self._n_active_by_phase)
            for positions in context.positions
        ]
        states = xp.empty((len(cells) + 1, context.n_sequences, self._size), projected.dtype)
        states[0] = context.state.get(f"{self._name}.state", 0)
        context.state[f"{self._name}.state"] = states[-1]
        for t, cell in enumerate(cells):
            recurrent = recurrence.forward(t, states[t])
            device.run("cell_forward", *cell, projected[t], recurrent, states[t], states[t + 1])

        def backward(gradient: Array) -> Array:
            to_outputs = gradient.reshape(projected.shape)
            carried = xp.zeros_like(states[0])
            to_projected = xp.empty_like(projected)
            to_recurrent = xp.empty_like(projected)
            for t in reversed(range(len(projected))):
                results = carried, to_projected[t], to_recurrent[t]
                device.run("cell_backward", *cells[t], states[t + 1], to_outputs[t], *results)
                recurrence.backward(t, to_recurrent[t], carried)
            to_inputs = input_backward(_flat(to_projected))
            return recurrence.finish(_flat(states[:-1]), _flat(to_recurrent), to_inputs)

        return _flat(states[1:]), backward

    def _add_parts(self, parameters: Parameters, n_inputs: int) -> None:
        """Whatever a kind of layer has besides."""

    def _recurrence(
        self, weights: _RecurrentWeights, inputs: Array, context: RecurrentContext
    ) -> "_Recurrence":
        return _Recurrence(self._device, weights)


class Clockwork(Elman):
    """Block i changes every 2^i steps, and reads itself and slower blocks (Koutnik et al. 2014)."""

    def _add_parts(self, parameters: Parameters, n_inputs: int) -> None:
        blocks = np.arange(self._size) * CLOCKWORK_BLOCKS // self._size
        phases = np.arange(2 ** (CLOCKWORK_BLOCKS - 1))
        n_active = (phases[:, None] % 2**blocks == 0).sum(axis=1, dtype=np.int32)
        self._fixed_mask = self._device.upload(blocks[:, None] >= blocks)
        self._n_active_by_phase = self._device.upload(n_active)


class MultiplicativeRnn(Elman):
    """The input gates the factors of the recurrent matrix (Sutskever et al. 2011)."""

    def _add_parts(self, parameters: Parameters, n_inputs: int) -> None:
        size = self._size
        self._gate = linear(parameters, f"{self._name}.gate", n_inputs, size, bias=1.0)
        self._mixer = parameters.add(f"{self._name}.mixer", (size, size), for_inputs(size))

    def _recurrence(
        self, weights: _RecurrentWeights, inputs: Array, context: RecurrentContext
    ) -> "_Recurrence":
        gates, gate_backward = self._gate(inputs, context)
        gates = gates.reshape(*context.positions.shape, -1)
        return _GatedRecurrence(self._device, weights, self._mixer, gates, gate_backward)


class _Recurrence:
    """How one state reaches the next, for one pass."""

    def __init__(self, device: Device, weights: _RecurrentWeights) -> None:
        self._device = device
        self._weights = weights

    def forward(self, t: int, previous: Array) -> Array:
        return matmul(self._device, previous, self._weights.value)

    def backward(self, t: int, gradient: Array, to_previous: Array) -> None:
        add_matmul(self._device, to_previous, gradient, self._weights.value.T)

    def finish(self, previous: Array, gradients: Array, to_inputs: Array) -> Array:
        """Returns `to_inputs`, with whatever reaches the inputs through the recurrence."""
        self._weights.add_gradient(previous, gradients)
        return to_inputs


class _GatedRecurrence(_Recurrence):
    def __init__(
        self,
        device: Device,
        weights: _RecurrentWeights,
        mixer: Parameter,
        gates: Array,
        gate_backward: Backward,
    ) -> None:
        super().__init__(device, weights)
        self._mixer = mixer
        self._gates = gates
        self._gate_backward = gate_backward
        self._factors = device.xp.empty_like(gates)
        self._to_gated = device.xp.empty_like(gates)

    def forward(self, t: int, previous: Array) -> Array:
        self._factors[t] = super().forward(t, previous)
        return matmul(self._device, self._factors[t] * self._gates[t], self._mixer.value)

    def backward(self, t: int, gradient: Array, to_previous: Array) -> None:
        self._to_gated[t] = matmul(self._device, gradient, self._mixer.value.T)
        super().backward(t, self._to_gated[t] * self._gates[t], to_previous)

    def finish(self, previous: Array, gradients: Array, to_inputs: Array) -> Array:
        gated = _flat(self._factors * self._gates)
        add_matmul(self._device, self._mixer.gradient, gated.T, gradients)
        to_inputs = to_inputs + self._gate_backward(_flat(self._to_gated * self._factors))
        return super().finish(previous, _flat(self._to_gated * self._gates), to_inputs)


def _flat(steps: Array) -> Array:
    return steps.reshape(-1, steps.shape[2])
