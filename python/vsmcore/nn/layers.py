"""Small layers. Each takes and returns a matrix with a row for each example."""

from collections.abc import Callable, Sequence
from typing import Any, Literal

from vsmcore.backend import Array, Device, nn_kernels
from vsmcore.backend.nn_kernels import DropoutMask
from vsmcore.nn.parameters import Parameter, Parameters, constant, for_inputs

Activation = Literal["tanh", "sigmoid", "relu"]
Backward = Callable[[Array], Any]


class Context:
    """One forward pass. With a `key` it is for training, and the key fixes all that is random."""

    n_sequences = 0  # If not 0, rows are the steps of this many sequences, step by step.

    def __init__(self, key: int | None = None) -> None:
        self.is_training = key is not None
        self._key = key or 0

    def next_key(self) -> int:
        self._key = (self._key * 6364136223846793005 + 1442695040888963407) % 2**64  # Knuth's LCG.
        return self._key

    def dropout_mask(self, rate: float, is_variational: bool = False) -> DropoutMask:
        """Out of training, it drops nothing.

        If it `is_variational`, a sequence loses the same units at each step (Gal and Ghahramani
        2016).
        """
        if not (rate and self.is_training):
            return DropoutMask()
        return DropoutMask(rate, self.next_key(), self.n_sequences if is_variational else 0)


Layer = Callable[[Array, Context], tuple[Array, Backward]]


def chain(layers: Sequence[Layer]) -> Layer:
    def forward(values: Array, context: Context) -> tuple[Array, Backward]:
        backwards = []
        for layer in layers:
            values, layer_backward = layer(values, context)
            backwards.append(layer_backward)

        def backward(gradient: Array) -> Array:
            while backwards:
                gradient = backwards.pop()(gradient)
            return gradient

        return values, backward

    return forward


def linear(
    parameters: Parameters, name: str, n_inputs: int, n_outputs: int, bias: float | None = 0.0
) -> Layer:
    """`bias` is the initial value of the biases, or None for a layer without them."""
    weights = parameters.add(f"{name}.weights", (n_inputs, n_outputs), for_inputs(n_inputs))
    biases = None
    if bias is not None:
        biases = parameters.add(f"{name}.bias", (n_outputs,), constant(bias), penalized=False)
    return product(parameters.device, weights, biases)


def product(device: Device, weights: Parameter, biases: Parameter | None = None) -> Layer:
    def forward(inputs: Array, context: Context) -> tuple[Array, Backward]:
        def backward(gradient: Array) -> Array:
            nn_kernels.add_matmul(device, weights.gradient, inputs.T, gradient)
            if biases:
                device.run("add_column_sums", gradient, biases.gradient)
            return nn_kernels.matmul(device, gradient, weights.value.T)

        bias = biases.value if biases else None
        return nn_kernels.matmul(device, inputs, weights.value, bias), backward

    return forward


def weighted_sum(parameters: Parameters, name: str, n_parts: int, dim: int) -> Layer:
    """Adds the parts of each row, after a diagonal matrix for each."""
    scales = parameters.add(f"{name}.scales", (n_parts, dim), constant(1 / n_parts))

    def forward(inputs: Array, context: Context) -> tuple[Array, Backward]:
        parts = inputs.reshape(-1, n_parts, dim)

        def backward(gradient: Array) -> Array:
            scales.gradient += (parts * gradient[:, None]).sum(axis=0)
            return (scales.value * gradient[:, None]).reshape(inputs.shape)

        return (parts * scales.value).sum(axis=1), backward

    return forward


def activation(device: Device, name: Activation) -> Layer:
    xp = device.xp
    functions_and_slopes: dict[str, tuple[Callable[[Array], Array], Callable[[Array], Array]]] = {
        "tanh": (xp.tanh, lambda out: 1 - out * out),
        "sigmoid": (lambda x: 0.5 + 0.5 * xp.tanh(0.5 * x), lambda out: out * (1 - out)),
        "relu": (lambda x: xp.maximum(x, 0), lambda out: out > 0),
    }
    function, slope = functions_and_slopes[name]

    def forward(inputs: Array, context: Context) -> tuple[Array, Backward]:
        outputs = function(inputs)
        return outputs, lambda gradient: gradient * slope(outputs)

    return forward


def unit_length(device: Device) -> Layer:
    def forward(inputs: Array, context: Context) -> tuple[Array, Backward]:
        outputs = device.xp.empty(inputs.shape, inputs.dtype)
        factors = device.xp.empty(len(inputs), inputs.dtype)
        device.run("unit_rows", inputs, outputs, factors)

        def backward(gradient: Array) -> Array:
            to_inputs = device.xp.empty(inputs.shape, inputs.dtype)
            device.run("unit_rows_gradient", outputs, factors, gradient, to_inputs)
            return to_inputs

        return outputs, backward

    return forward


def dropout(device: Device, rate: float, is_variational: bool = False) -> Layer:
    def forward(inputs: Array, context: Context) -> tuple[Array, Backward]:
        mask = context.dropout_mask(rate, is_variational)

        def apply_mask(values: Array) -> Array:
            return nn_kernels.dropout(device, values, mask) if mask.rate else values

        return apply_mask(inputs), apply_mask

    return forward


def reshape(width: int) -> Layer:
    """Joins neighbouring rows, or splits them."""

    def forward(inputs: Array, context: Context) -> tuple[Array, Backward]:
        return inputs.reshape(-1, width), lambda gradient: gradient.reshape(inputs.shape)

    return forward
