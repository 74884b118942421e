"""The layers of the dynamic convolutional network (Kalchbrenner et al. 2014).

Inputs are `(sentences, tokens, channels)` or, with `lengths`, `(all the tokens, channels)`.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from vsmcore._errors import DataError
from vsmcore._settings import checked_count
from vsmcore.backend.nn_kernels import ACTIVATIONS
from vsmcore.torch.bridge import device_of, floats, integers

_MOST_TOKENS = 2**31 - 1


class WideConvolution(nn.Module):
    """Each of a map's `dim` rows has its own filters. A sentence gains `width - 1` positions."""

    def __init__(self, input_maps: int, output_maps: int, dim: int, width: int) -> None:
        super().__init__()
        sizes = {"width": width, "input_maps": input_maps, "output_maps": output_maps, "dim": dim}
        shape = [checked_count(*size) for size in sizes.items()]
        bound = (width * input_maps) ** -0.5
        self.weight = nn.Parameter(torch.empty(shape).uniform_(-bound, bound))

    def forward(self, inputs: Tensor, lengths: Any = None) -> Tensor:
        """Channel `m * dim + r` is row r of map m. `weight[j]` is for the token j places back."""
        width, input_maps, _, dim = self.weight.shape
        tokens = _sentences_of(inputs, lengths)
        if inputs.shape[-1] != input_maps * dim:
            raise DataError(f"expected {input_maps * dim} channels, not {inputs.shape[-1]}")
        flat = floats(inputs).flatten(0, -2)
        filters = floats(self.weight).flatten(2)
        outputs = _Convolution.apply(flat, filters, tokens, dim)
        if lengths is None:
            return outputs.unflatten(0, (len(inputs), inputs.shape[1] + width - 1))
        return outputs

    def extra_repr(self) -> str:
        width, input_maps, output_maps, dim = self.weight.shape
        return f"input_maps={input_maps}, output_maps={output_maps}, dim={dim}, width={width}"


class KMaxPooling(nn.Module):
    """Keeps each channel's `k` highest values, in their order. Zeros fill up a short sentence."""

    def __init__(self, k: int) -> None:
        super().__init__()
        self.k = checked_count("k", k)

    def forward(self, inputs: Tensor, lengths: Any = None, k: Any = None) -> Tensor:
        """Returns `(sentences, k, channels)` or, with a `k` for each sentence, rows end to end."""
        given = _sentences_of(inputs, lengths)
        kept = (
            torch.full_like(given.lengths, self.k)
            if k is None
            else integers("k", k, 1, _MOST_TOKENS)
        )
        if kept.shape != given.lengths.shape:
            raise DataError(f"k must have a number for each of {len(given.lengths):,} sentences")
        outputs = _Pooling.apply(
            floats(inputs).flatten(0, -2), given, _Sentences(kept.cpu(), inputs.device)
        )
        return outputs.unflatten(0, (len(kept), self.k)) if k is None else outputs

    def extra_repr(self) -> str:
        return f"k={self.k}"


class _Sentences(NamedTuple):
    """How the rows of a flat tensor divide into sentences."""

    lengths: Tensor  # On the host.
    device: torch.device

    def offsets(self) -> Tensor:
        return nn.functional.pad(self.lengths.cumsum(0), (1, 0)).to(self.device)


def _sentences_of(inputs: Tensor, lengths: Any) -> _Sentences:
    if inputs.ndim != (3 if lengths is None else 2) or not inputs.numel():
        raise DataError("expected (sentences, tokens, channels), or (tokens, channels) and lengths")
    if lengths is None:
        return _Sentences(torch.full((len(inputs),), inputs.shape[1]), inputs.device)
    sizes = integers("lengths", lengths, 0, _MOST_TOKENS).cpu()
    if sizes.ndim != 1 or sizes.sum() != len(inputs):
        raise DataError(f"lengths must be a list that adds up to {len(inputs):,}")
    return _Sentences(sizes, inputs.device)


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any, inputs: Tensor, filters: Tensor, tokens: _Sentences, dim: int
    ) -> Tensor:
        n_outputs = len(inputs) + len(tokens.lengths) * (len(filters) - 1)
        outputs = inputs.new_empty(n_outputs, filters.shape[2])
        context.offsets = tokens.offsets()
        device_of(inputs).run("convolve", dim, filters, context.offsets, inputs, outputs)
        context.save_for_backward(inputs, filters)
        context.dim = dim
        return outputs

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        inputs, filters = context.saved_tensors
        run = device_of(gradient).run
        gradient = gradient.contiguous()
        to_inputs = torch.empty_like(inputs)
        to_filters = torch.zeros_like(filters)
        run("convolve_to_filters", context.dim, to_filters, context.offsets, inputs, gradient)
        run("convolve_to_inputs", context.dim, filters, context.offsets, to_inputs, gradient)
        return to_inputs, to_filters, None, None


class _Pooling(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, inputs: Tensor, given: _Sentences, kept: _Sentences) -> Tensor:
        channels = inputs.shape[1]
        context.job = channels, given.offsets(), kept.offsets(), ACTIVATIONS.index("none")
        outputs = inputs.new_empty(int(kept.lengths.sum()), channels)
        context.chosen = torch.empty_like(outputs, dtype=torch.int32)
        context.shape = inputs.shape
        arrays = inputs, inputs.new_zeros(channels), context.chosen, outputs
        device_of(inputs).run("pool_forward", *context.job, *arrays)
        return outputs

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        """With no activation the kernel ignores the outputs."""
        gradient = gradient.contiguous()
        to_inputs = gradient.new_empty(context.shape)
        arrays = gradient, context.chosen, gradient, to_inputs, None
        device_of(gradient).run("pool_backward", *context.job, *arrays)
        return to_inputs, None, None
