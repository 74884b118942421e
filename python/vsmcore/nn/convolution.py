"""Wide convolution and k-max pooling, over sentences that lie end to end with no padding."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array, Device, nn_kernels
from vsmcore.backend.nn_kernels import ACTIVATIONS, Bags
from vsmcore.nn import layers
from vsmcore.nn.layers import Activation, Backward, Context
from vsmcore.nn.parameters import Parameters, constant, for_inputs


class Segments:
    """How the rows of a matrix fall into sentences. `lengths` is on the host."""

    def __init__(self, device: Device, lengths: NDArray[np.int64]) -> None:
        self.device = device
        self.lengths = lengths
        offsets = np.zeros(len(lengths) + 1, np.int64)
        lengths.cumsum(out=offsets[1:])
        self.n_rows = int(offsets[-1])
        self.offsets = device.xp.asarray(offsets)

    def sentence_of_each_row(self) -> Array:
        numbers = np.arange(len(self.lengths), dtype=np.int32)
        return self.device.xp.asarray(numbers.repeat(self.lengths))

    def bags(self) -> Bags:
        """Each sentence's rows."""
        arange = self.device.xp.arange
        n = len(self.lengths)
        rows = arange(self.n_rows, dtype=np.int32)
        chosen = arange(n, dtype=np.int32)
        return Bags(n, int(self.lengths.max()), rows, self.offsets, chosen)


Convolution = Callable[[Array, Segments], tuple[Array, Segments, Backward]]
PoolingLayer = Callable[[Array, Segments, Segments], tuple[Array, Backward]]


def row_convolution(
    parameters: Parameters, name: str, width: int, input_maps: int, output_maps: int, dim: int
) -> Convolution:
    """Each of a map's `dim` rows has its own filters, summed over the input maps.

    To fold as well, give twice the input maps and half the `dim`. See csrc/nn/convolution.h.
    """
    device = parameters.device
    xp = device.xp
    shape = (width, input_maps, output_maps * dim)
    filters = parameters.add(f"{name}.filters", shape, for_inputs(width * input_maps))
    zeros = xp.zeros(input_maps * dim, filters.value.dtype)

    def forward(inputs: Array, tokens: Segments) -> tuple[Array, Segments, Backward]:
        wide = Segments(device, tokens.lengths + (width - 1))
        outputs = xp.empty((wide.n_rows, shape[2]), inputs.dtype)
        segments = wide.sentence_of_each_row(), tokens.offsets
        device.run("convolve", dim, filters.value, *segments, inputs, zeros, outputs)

        def backward(gradient: Array) -> Array:
            sentences = tokens.sentence_of_each_row()
            to_inputs = xp.empty_like(inputs)
            device.run("convolve_to_filters", dim, filters.gradient, sentences, gradient, inputs)
            device.run("convolve_to_inputs", dim, filters.value, sentences, gradient, to_inputs)
            return to_inputs

        return outputs, wide, backward

    return forward


def full_convolution(
    parameters: Parameters, name: str, width: int, n_inputs: int, n_outputs: int
) -> Convolution:
    """Ordinary filters, which see every row: one product gives what each token adds at each tap."""
    device = parameters.device
    xp = device.xp
    shape = (n_inputs, width * n_outputs)
    at_each_tap = layers.product(
        device, parameters.add(f"{name}.filters", shape, for_inputs(width * n_inputs))
    )

    def forward(inputs: Array, tokens: Segments) -> tuple[Array, Segments, Backward]:
        wide = Segments(device, tokens.lengths + (width - 1))
        shifts = (np.arange(len(tokens.lengths)) * (width - 1)).repeat(tokens.lengths)
        output_rows = (np.arange(tokens.n_rows) + shifts)[:, None] + np.arange(width)
        bags = Bags.of_matrix(xp.asarray(output_rows.reshape(-1, 1), np.int32))
        terms, product_backward = at_each_tap(inputs, Context())
        outputs = xp.zeros((wide.n_rows, n_outputs), inputs.dtype)
        touched = xp.zeros(wide.n_rows, bool)
        nn_kernels.spread_rows(device, bags, terms.reshape(-1, n_outputs), outputs, touched)

        def backward(gradient: Array) -> Array:
            to_terms = nn_kernels.sum_rows(device, bags, gradient)
            to_inputs: Array = product_backward(to_terms.reshape(-1, shape[1]))
            return to_inputs

        return outputs, wide, backward

    return forward


def k_max_pooling(
    parameters: Parameters, name: str, channels: int, activation: Activation
) -> PoolingLayer:
    """Keeps each channel's highest values in their order, adds a bias, and applies `activation`."""
    device = parameters.device
    xp = device.xp
    bias = parameters.add(f"{name}.bias", (channels,), constant(0), penalized=False)

    def forward(
        inputs: Array, segments_in: Segments, segments_out: Segments
    ) -> tuple[Array, Backward]:
        job = channels, segments_in.offsets, segments_out.offsets, ACTIVATIONS.index(activation)
        outputs = xp.empty((segments_out.n_rows, channels), inputs.dtype)
        chosen = xp.empty(outputs.shape, np.int32)
        device.run("pool_forward", *job, inputs, bias.value, chosen, outputs)

        def backward(gradient: Array) -> Array:
            to_inputs = xp.empty_like(inputs)
            device.run("pool_backward", *job, outputs, chosen, gradient, to_inputs)
            bias.gradient += gradient.sum(axis=0)
            return to_inputs

        return outputs, backward

    return forward
