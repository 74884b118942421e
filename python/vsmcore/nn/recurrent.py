"""Recurrent layers, over a batch of sequences that advance side by side.

Inputs and outputs have a row for each step and sequence, step by step. Gradients stop at the first
step, which makes back-propagation through time truncated.
"""

from typing import Any, cast

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vsmcore.backend import Array, ArrayModule
from vsmcore.backend.nn_kernels import ACTIVATIONS, add_matmul, matmul
from vsmcore.nn.layers import Activation, Backward, Context, linear
from vsmcore.nn.parameters import Parameter, Parameters, for_inputs

State = dict[str, Array]  # What layers carry to the next batch, with a row for each sequence.

CLOCKWORK_BLOCKS = 4


class RecurrentContext(Context):
    """One pass. `positions[step, sequence]`, on the host, is 0 where a sentence starts.

    Layers read `state` and replace their entries in it. A missing entry is all zeros.
    """

    def __init__(
        self,
        positions: NDArray[np.integer],
        state: State,
        key: int | None = None,
        condition: Any = None,
    ) -> None:
        super().__init__(key)
        self.positions = np.ascontiguousarray(positions)
        self.state = state
        self.condition = condition


class _Recurrent:
    def __init__(self, parameters: Parameters, name: str, size: int) -> None:
        self._device = parameters.device
        self._xp = parameters.device.xp
        self._name = name
        self._size = size

    def _state_buffer(self, context: RecurrentContext, part: str, dtype: DTypeLike) -> Array:
        """Room for a state before the first step and after each."""
        n_steps, n_sequences = context.positions.shape
        states = self._xp.empty((n_steps + 1, n_sequences, self._size), dtype)
        states[0] = context.state.get(f"{self._name}.{part}", 0)
        context.state[f"{self._name}.{part}"] = states[-1]
        return states


class Lstm(_Recurrent):
    def __init__(self, parameters: Parameters, name: str, n_inputs: int, size: int) -> None:
        super().__init__(parameters, name, size)
        self._input = linear(parameters, f"{name}.input", n_inputs, 4 * size)
        self._weights = parameters.add(f"{name}.recurrent", (size, 4 * size), for_inputs(size))

    def __call__(self, inputs: Array, context: Any) -> tuple[Array, Backward]:
        xp = self._xp
        run = self._device.run
        size = self._size
        weights = self._weights
        gates, input_backward = self._input(inputs, context)
        gates = gates.reshape(*context.positions.shape, -1)
        is_start = xp.asarray(context.positions == 0)
        states = self._state_buffer(context, "state", gates.dtype)
        memories = self._state_buffer(context, "memory", gates.dtype)
        for t in range(len(gates)):
            recurrent = matmul(self._device, states[t], weights.value)
            results = (memories[t + 1], states[t + 1])
            run("lstm_forward", size, is_start[t], recurrent, memories[t], gates[t], *results)

        def backward(gradient: Array) -> Array:
            to_outputs = gradient.reshape(states[1:].shape)
            to_recurrent = xp.empty_like(gates)
            future = xp.zeros_like(states[0])
            carried = xp.zeros_like(states[0])
            for t in reversed(range(len(gates))):
                inputs_of_step = memories[t], memories[t + 1], to_outputs[t], future
                run(
                    "lstm_backward",
                    size,
                    is_start[t],
                    *inputs_of_step,
                    gates[t],
                    carried,
                    to_recurrent[t],
                )
                if t:
                    future = matmul(self._device, to_recurrent[t], weights.value.T)
            add_matmul(self._device, weights.gradient, _flat(states[:-1]).T, _flat(to_recurrent))
            return cast(Array, input_backward(_flat(gates)))

        return _flat(states[1:]), backward


class Elman(_Recurrent):
    """The simple recurrent layer: g(input W + previous U)."""

    def __init__(
        self, parameters: Parameters, name: str, n_inputs: int, size: int, activation: Activation
    ) -> None:
        super().__init__(parameters, name, size)
        self._activation = ACTIVATIONS.index(activation)
        self._input = linear(parameters, f"{name}.input", n_inputs, size)
        self._weights = parameters.add(f"{name}.recurrent", (size, size), for_inputs(size))

    def __call__(self, inputs: Array, context: Any) -> tuple[Array, Backward]:
        xp = self._xp
        run = self._device.run
        projected, input_backward = self._input(inputs, context)
        projected = projected.reshape(*context.positions.shape, -1)
        recurrence = self._recurrence(inputs, context)
        is_start = xp.asarray(context.positions == 0)
        n_active = xp.asarray(self._n_active(context.positions), np.int32)
        cells = [
            (self._size, is_start[t], self._activation, n_active[t]) for t in range(len(projected))
        ]
        states = self._state_buffer(context, "state", projected.dtype)
        for t, cell in enumerate(cells):
            recurrent = recurrence.forward(t, states[t])
            run("cell_forward", *cell, projected[t], recurrent, states[t], states[t + 1])

        def backward(gradient: Array) -> Array:
            to_outputs = gradient.reshape(projected.shape)
            carried = xp.zeros_like(states[0])
            to_projected = xp.empty_like(projected)
            to_recurrent = xp.empty_like(projected)
            for t in reversed(range(len(projected))):
                results = carried, to_projected[t], to_recurrent[t]
                run("cell_backward", *cells[t], states[t + 1], to_outputs[t], *results)
                carried += recurrence.backward(t, to_recurrent[t])
            through_recurrence = recurrence.finish(_flat(states[:-1]), _flat(to_recurrent))
            return cast(Array, input_backward(_flat(to_projected)) + through_recurrence)

        return _flat(states[1:]), backward

    def _n_active(self, positions: NDArray[np.integer]) -> NDArray[np.integer]:
        """How many of the units change at each step."""
        return np.full(positions.shape, self._size)

    def _recurrence(
        self, inputs: Array, context: RecurrentContext
    ) -> "_MatrixRecurrence | _GatedRecurrence":
        return _MatrixRecurrence(self._weights)


class Clockwork(Elman):
    """Block i changes every 2^i steps, and reads itself and slower blocks (Koutnik et al. 2014)."""

    def __init__(
        self, parameters: Parameters, name: str, n_inputs: int, size: int, activation: Activation
    ) -> None:
        super().__init__(parameters, name, n_inputs, size, activation)
        blocks = np.arange(size) * CLOCKWORK_BLOCKS // size
        self._mask = self._xp.asarray(blocks[:, None] >= blocks)
        phases = np.arange(2 ** (CLOCKWORK_BLOCKS - 1))
        self._n_active_by_phase: NDArray[np.int64] = (phases[:, None] % 2**blocks == 0).sum(axis=1)

    def _n_active(self, positions: NDArray[np.integer]) -> NDArray[np.integer]:
        return self._n_active_by_phase[positions % len(self._n_active_by_phase)]

    def _recurrence(
        self, inputs: Array, context: RecurrentContext
    ) -> "_MatrixRecurrence | _GatedRecurrence":
        return _MatrixRecurrence(self._weights, self._mask)


class MultiplicativeRnn(Elman):
    """The input gates the factors of the recurrent matrix (Sutskever et al. 2011)."""

    def __init__(
        self, parameters: Parameters, name: str, n_inputs: int, size: int, activation: Activation
    ) -> None:
        super().__init__(parameters, name, n_inputs, size, activation)
        self._gate = linear(parameters, f"{name}.gate", n_inputs, size, bias=1.0)
        self._mixer = parameters.add(f"{name}.mixer", (size, size), for_inputs(size))

    def _recurrence(
        self, inputs: Array, context: RecurrentContext
    ) -> "_MatrixRecurrence | _GatedRecurrence":
        gates, gate_backward = self._gate(inputs, context)
        gates = gates.reshape(*context.positions.shape, -1)
        return _GatedRecurrence(self._xp, self._weights, self._mixer, gates, gate_backward)


class _MatrixRecurrence:
    """How one state reaches the next, for one pass. `finish` returns the input's gradient."""

    def __init__(self, weights: Parameter, mask: Array | None = None) -> None:
        self._weights = weights
        self._mask = 1 if mask is None else mask
        self._matrix = weights.value if mask is None else weights.value * mask

    def forward(self, t: int, previous: Array) -> Array:
        return previous @ self._matrix

    def backward(self, t: int, gradient: Array) -> Array:
        return gradient @ self._matrix.T

    def finish(self, previous: Array, gradients: Array) -> Array | float:
        self._weights.gradient += previous.T @ gradients * self._mask
        return 0


class _GatedRecurrence:
    def __init__(
        self,
        xp: ArrayModule,
        weights: Parameter,
        mixer: Parameter,
        gates: Array,
        gate_backward: Backward,
    ) -> None:
        self._weights = weights
        self._mixer = mixer
        self._gates = gates
        self._gate_backward = gate_backward
        self._factors = xp.empty_like(gates)
        self._to_gated = xp.empty_like(gates)

    def forward(self, t: int, previous: Array) -> Array:
        self._factors[t] = previous @ self._weights.value
        return self._factors[t] * self._gates[t] @ self._mixer.value

    def backward(self, t: int, gradient: Array) -> Array:
        self._to_gated[t] = gradient @ self._mixer.value.T
        return self._to_gated[t] * self._gates[t] @ self._weights.value.T

    def finish(self, previous: Array, gradients: Array) -> Array:
        self._mixer.gradient += _flat(self._factors * self._gates).T @ gradients
        self._weights.gradient += previous.T @ _flat(self._to_gated * self._gates)
        return cast(Array, self._gate_backward(_flat(self._to_gated * self._factors)))


def _flat(steps: Array) -> Array:
    return steps.reshape(-1, steps.shape[2])
