"""Wide convolution and k-max pooling, over sentences that lie end to end with no padding."""

import itertools
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import ranges
from vsmcore.backend import Array, Device
from vsmcore.backend.nn_kernels import ACTIVATIONS, Bags
from vsmcore.nn import layers
from vsmcore.nn.layers import Activation, Backward, Context
from vsmcore.nn.parameters import Parameters, constant, for_inputs


class Segments(NamedTuple):
    """How the rows of a matrix fall into sentences."""

    device: Device
    lengths: NDArray[np.int64]  # On the host.
    offsets: Array
    n_rows: int

    @classmethod
    def of(cls, device: Device, lengths: NDArray[np.int64]) -> "Segments":
        return next(segments_by_batch(device, lengths[None], [0, len(lengths)]))[0]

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


def segments_by_batch(
    device: Device, lengths: NDArray[np.int64], bounds: list[int]
) -> Iterator[list[Segments]]:
    """For each batch, the segments of several matrices, with one copy to the device for all.

    `lengths` has a row for each matrix. Batch i is its columns from bounds[i] to bounds[i + 1].
    """
    offsets = np.zeros((len(lengths), lengths.shape[1] + 1), np.int64)
    lengths.cumsum(axis=1, out=offsets[:, 1:])
    if len(bounds) > 2:  # Each batch gets offsets of its own, from 0.
        firsts = np.array(bounds[:-1])
        sizes = np.diff(bounds) + 1
        offsets = offsets.take(ranges(firsts, sizes), 1) - offsets.take(firsts.repeat(sizes), 1)
    matrices = list(zip(lengths, device.upload(offsets), strict=True))
    for batch, (first, end) in enumerate(itertools.pairwise(bounds)):
        n_rows = offsets[:, end + batch].tolist()
        yield [
            Segments(device, own_lengths[first:end], on_device[first + batch : end + batch + 1], n)
            for (own_lengths, on_device), n in zip(matrices, n_rows, strict=True)
        ]


# It takes its inputs, their segments, and those of its outputs. A convolution has width - 1 more
# outputs than inputs in each sentence.
SentenceLayer = Callable[[Array, Segments, Segments], tuple[Array, Backward]]


def row_convolution(
    parameters: Parameters, name: str, width: int, input_maps: int, output_maps: int, dim: int
) -> SentenceLayer:
    """Each of a map's `dim` rows has its own filters, summed over the input maps.

    To fold as well, give twice the input maps and half the `dim`. See csrc/nn/convolution.h.
    """
    device = parameters.device
    xp = device.xp
    shape = (width, input_maps, output_maps * dim)
    filters = parameters.add(f"{name}.filters", shape, for_inputs(width * input_maps))

    def forward(inputs: Array, tokens: Segments, wide: Segments) -> tuple[Array, Backward]:
        offsets = tokens.offsets
        outputs = xp.empty((wide.n_rows, shape[2]), inputs.dtype)
        device.run("convolve", dim, filters.value, offsets, inputs, outputs)

        def backward(gradient: Array) -> Array:
            to_inputs = xp.empty(inputs.shape, inputs.dtype)
            device.run("convolve_to_inputs", dim, filters.value, offsets, to_inputs, gradient)
            device.run("convolve_to_filters", dim, filters.gradient, offsets, inputs, gradient)
            return to_inputs

        return outputs, backward

    return forward


def full_convolution(
    parameters: Parameters, name: str, width: int, n_inputs: int, n_outputs: int
) -> SentenceLayer:
    """Ordinary filters, which see every row: one product gives what each token adds at each tap."""
    device = parameters.device
    xp = device.xp
    shape = (n_inputs, width * n_outputs)
    filters = parameters.add(f"{name}.filters", shape, for_inputs(width * n_inputs))
    at_each_tap = layers.product(device, filters)

    def forward(inputs: Array, tokens: Segments, wide: Segments) -> tuple[Array, Backward]:
        terms, product_backward = at_each_tap(inputs, Context())
        by_tap = terms.reshape(-1, width, n_outputs)
        outputs = xp.empty((wide.n_rows, n_outputs), inputs.dtype)
        device.run("sum_taps", tokens.offsets, by_tap, outputs)

        def backward(gradient: Array) -> Array:
            device.run("spread_taps", tokens.offsets, by_tap, gradient)  # The terms are done with.
            to_inputs: Array = product_backward(terms)
            return to_inputs

        def sparse_backward(gradient: Array) -> Array:
            """Pooling leaves most of the gradient zero, and a CPU gains by skipping that."""
            values = filters.value.reshape(n_inputs, width, n_outputs)
            to_inputs = xp.empty(inputs.shape, inputs.dtype)
            results = filters.gradient.reshape(values.shape), to_inputs
            device.run(
                "full_convolution_backward", tokens.offsets, values, inputs, gradient, *results
            )
            return to_inputs

        return outputs, sparse_backward if device.name == "cpu" else backward

    return forward


def k_max_pooling(
    parameters: Parameters, name: str, channels: int, activation: Activation
) -> SentenceLayer:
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
            to_inputs = xp.empty(inputs.shape, inputs.dtype)
            device.run("pool_backward", *job, outputs, chosen, gradient, to_inputs, bias.gradient)
            return to_inputs

        return outputs, backward

    return forward
