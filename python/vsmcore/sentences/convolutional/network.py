"""The dynamic convolutional network (Kalchbrenner, Grefenstette and Blunsom 2014)."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._caching import cached_property
from vsmcore._ragged import Ragged, ranges
from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import ACTIVATIONS, Bags
from vsmcore.nn import layers
from vsmcore.nn.convolution import (
    Segments,
    SentenceLayer,
    full_convolution,
    k_max_pooling,
    row_convolution,
    segments_by_batch,
)
from vsmcore.nn.layers import Backward, Context
from vsmcore.nn.optimizers import DEFAULT_RATES
from vsmcore.sentences.convolutional.phrases import labelled_phrases
from vsmcore.sentences.convolutional.settings import ConvolutionalSettings
from vsmcore.sentences.network import ClassifierNetwork, Targets, target_bags
from vsmcore.sentences.words import EncodedTexts, ResidentIds

# The limits of csrc/nn/dcnn.h, whose threads each have gradients of their own. A larger network's
# layers are long enough to share among threads one by one.
_MOST_LAYERS_IN_ONE_JOB = 8
_MOST_WEIGHTS_IN_ONE_JOB = 1 << 17

_USUAL_L2 = 0.3
_MOST_TOTAL_L2 = 2.0  # Of `l2` times the rate, summed over the steps.


class Spans(NamedTuple):
    """Runs of `ids`, which may overlap."""

    ids: NDArray[np.int32]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    scored: Targets
    resident: ResidentIds

    def places_of(self, chosen: NDArray[np.integer]) -> NDArray[np.int64]:
        return ranges(self.starts[chosen], self.lengths[chosen])


class _Batch(NamedTuple):
    words: ResidentIds
    starts: Array
    segments: list[Segments]  # Of the words, and then of each layer's outputs.


class ConvolutionalNetwork(ClassifierNetwork[ConvolutionalSettings, Spans]):
    def _make_encoder(self) -> int:
        settings = self.settings
        parameters = self.parameters
        settings._check_settings()
        self.layers: list[SentenceLayer] = []  # Convolution and pooling in turn.
        self.shape = shape = settings._shape()
        self._input_dropout = layers.dropout(self.device, settings.input_dropout)
        if shape.filters == "none":
            return self.dim
        maps, rows = (1, self.dim) if shape.filters == "rows" else (self.dim, 1)
        for number, (width, n_maps) in enumerate(zip(settings.widths, shape.maps, strict=True)):
            name = f"layer{number}"
            if shape.filters == "full":
                convolve = full_convolution(parameters, name, width, maps, n_maps)
            else:
                if settings.folding and rows % 2 == 0:
                    maps = 2 * maps
                    rows = rows // 2
                convolve = row_convolution(parameters, name, width, maps, n_maps, rows)
            maps = n_maps
            pool = k_max_pooling(parameters, name, maps * rows, settings.activation)
            self.layers += [convolve, pool]
        return shape.top_k * maps * rows

    def default_settings(self, n_steps: int) -> dict[str, Any]:
        """A fixed `l2` would make a long run forget its rare words, so the total is bounded."""
        if not self.settings._is_standard():
            return {"l2": 0.0}
        rate = self.settings.learning_rate or DEFAULT_RATES[self.settings.optimizer]
        return {"l2": min(_USUAL_L2, _MOST_TOTAL_L2 / (rate * n_steps))}

    def examples_of(self, texts: EncodedTexts, targets: Targets | None = None) -> Spans:
        scored = np.zeros(0, np.int32) if targets is None else targets
        starts = texts.words.offsets[:-1]
        lengths = texts.words.lengths
        if targets is not None and self.settings.subtrees:
            phrases = labelled_phrases(texts, self.spec.classes)
            starts = np.append(starts, phrases[:, 0])
            lengths = np.append(lengths, phrases[:, 1])
            classes = phrases[:, 2].astype(np.int32)
            if isinstance(scored, Ragged):
                scored = Ragged.concatenate([scored, Ragged(classes, np.arange(len(classes) + 1))])
            else:
                scored = np.append(scored, classes)
        return Spans(texts.words.ids, starts, lengths, scored, self.words.resident(texts))

    def vectors(self, examples: Spans, chosen: NDArray[np.integer]) -> Array:
        return self._forward(next(self._laid_out(examples, chosen, [0, len(chosen)])), Context())[0]

    def losses(
        self,
        examples: Spans,
        chosen: NDArray[np.integer],
        weights: NDArray[np.float32],
        context: Context,
    ) -> Array:
        return next(self.batches(examples, chosen, [0, len(chosen)], weights))(context)

    def batches(
        self,
        examples: Spans,
        order: NDArray[np.integer],
        bounds: list[int],
        weights: NDArray[np.float32],
    ) -> Iterator[Callable[[Context], Array]]:
        """All that the steps read goes to the device here, so they copy nothing."""
        class_weights = self.device.upload(weights)
        targets = target_bags(self.device, examples.scored.take(order), bounds)
        for batch, own in zip(self._laid_out(examples, order, bounds), targets, strict=True):
            yield functools.partial(self._losses, batch, own, class_weights)

    def _laid_out(
        self, examples: Spans, order: NDArray[np.integer], bounds: list[int]
    ) -> Iterator[_Batch]:
        starts = self.device.upload(examples.starts[order])
        by_batch = segments_by_batch(self.device, self._lengths_of(examples.lengths[order]), bounds)
        for (first, end), segments in zip(itertools.pairwise(bounds), by_batch, strict=True):
            yield _Batch(examples.resident, starts[first:end], segments)

    def _lengths_of(self, n_words: NDArray[np.int64]) -> NDArray[np.int64]:
        """A row for the words and for each layer. Pooling's k falls linearly to `top_k`."""
        depth = len(self.layers) // 2
        rows = [n_words]
        for layers_above, width in zip(reversed(range(depth)), self.settings.widths, strict=False):
            rows.append(rows[-1] + (width - 1))
            rows.append(np.maximum(self.shape.top_k, -(-layers_above * n_words // depth)))
        return np.array(rows)

    def _losses(self, batch: _Batch, targets: Bags, weights: Array, context: Context) -> Array:
        if context.is_training and self._learns_in_one_job:
            return self._learn_in_one_job(batch, targets, weights, context)
        vectors, backward = self._forward(batch, context)
        losses, gradient = self.class_losses(vectors, targets, weights, context)
        if gradient is not None:
            backward(gradient)
        return losses

    @cached_property
    def _learns_in_one_job(self) -> bool:
        n_weights = sum(one.value.size for one in self.parameters if not one.is_sparse)
        return (
            self.device.name == "cpu"
            and self.shape.filters == "rows"
            and 0 < len(self.settings.widths) <= _MOST_LAYERS_IN_ONE_JOB
            and n_weights <= _MOST_WEIGHTS_IN_ONE_JOB
        )

    def _learn_in_one_job(
        self, batch: _Batch, targets: Bags, weights: Array, context: Context
    ) -> Array:
        """What the layers do one by one, with each thread taking whole sentences through them."""

        def with_gradients(first: str, second: str) -> tuple[Array, ...]:
            one = self.parameters.by_name[first]
            other = self.parameters.by_name[second]
            return one.value, one.gradient, other.value, other.gradient

        tokens = batch.segments[0]
        words, words_backward = self._inputs(batch, context)
        stack = [
            (*with_gradients(f"layer{number}.filters", f"layer{number}.bias"), kept.offsets)
            for number, kept in enumerate(batch.segments[2::2])
        ]
        to_words = self.device.xp.empty(words.shape, words.dtype)
        losses = self.device.xp.empty(targets.n, words.dtype)
        self.device.run(
            "dcnn_gradient",
            tokens.offsets,
            words,
            to_words,
            ACTIVATIONS.index(self.settings.activation),
            tuple(stack),
            context.dropout_mask(self.settings.dropout),
            *with_gradients("output.weights", "output.bias"),
            targets,
            weights,
            losses,
        )
        words_backward(to_words)
        return losses

    def _inputs(self, batch: _Batch, context: Context) -> tuple[Array, Backward]:
        tokens = batch.segments[0]
        vectors, words_backward = self.words.of_runs(batch.words, batch.starts, tokens, context)
        thinned, dropout_backward = self._input_dropout(vectors, context)
        return thinned, lambda gradient: words_backward(dropout_backward(gradient))

    def _forward(self, batch: _Batch, context: Context) -> tuple[Array, Backward]:
        tokens = batch.segments[0]
        values, words_backward = self._inputs(batch, context)
        backwards = [words_backward]
        if not self.layers:
            values, sum_backward = self._bag_of_words(values, tokens, context)
            backwards.append(sum_backward)
        for layer, segments in zip(self.layers, itertools.pairwise(batch.segments), strict=True):
            values, layer_backward = layer(values, *segments)
            backwards.append(layer_backward)

        def backward(gradient: Array) -> None:
            gradient = gradient.reshape(values.shape)
            while backwards:
                gradient = backwards.pop()(gradient)

        return values.reshape(-1, self.size), backward

    def _bag_of_words(
        self, vectors: Array, segments: Segments, context: Context
    ) -> tuple[Array, Backward]:
        sums = nn_kernels.sum_rows(self.device, segments.bags(), vectors)
        outputs, backward = layers.activation(self.device, self.settings.activation)(sums, context)
        return outputs, lambda gradient: backward(gradient)[segments.sentence_of_each_row()]
