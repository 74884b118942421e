"""The dynamic convolutional network (Kalchbrenner, Grefenstette and Blunsom 2014)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import Ragged, ranges
from vsmcore.backend import Array, nn_kernels
from vsmcore.nn import layers
from vsmcore.nn.convolution import (
    Convolution,
    PoolingLayer,
    Segments,
    full_convolution,
    k_max_pooling,
    row_convolution,
)
from vsmcore.nn.layers import Backward, Context
from vsmcore.sentences.convolutional.phrases import labelled_phrases
from vsmcore.sentences.convolutional.settings import ConvolutionalSettings
from vsmcore.sentences.network import ClassifierNetwork, Targets
from vsmcore.sentences.words import EncodedTexts


class Spans(NamedTuple):
    """Runs of `ids`, which may overlap."""

    ids: NDArray[np.int32]
    starts: NDArray[np.int64]
    lengths: NDArray[np.int64]
    scored: Targets

    def ids_of(self, chosen: NDArray[np.integer]) -> NDArray[np.int32]:
        return self.ids[ranges(self.starts[chosen], self.lengths[chosen])]


class ConvolutionalNetwork(ClassifierNetwork[ConvolutionalSettings, Spans]):
    def _make_encoder(self) -> int:
        settings = self.settings
        parameters = self.parameters
        settings._check_settings()
        self.layers: list[tuple[Convolution, PoolingLayer]] = []
        if settings.filters == "none":
            return self.dim
        maps, rows = (1, self.dim) if settings.filters == "rows" else (self.dim, 1)
        for number, (width, n_maps) in enumerate(zip(settings.widths, settings.maps, strict=True)):
            name = f"layer{number}"
            if settings.filters == "full":
                convolve = full_convolution(parameters, name, width, maps, n_maps)
            else:
                if settings.folding and rows % 2 == 0:
                    maps = 2 * maps
                    rows = rows // 2
                convolve = row_convolution(parameters, name, width, maps, n_maps, rows)
            maps = n_maps
            pool = k_max_pooling(parameters, name, maps * rows, settings.activation)
            self.layers.append((convolve, pool))
        return settings.top_k * maps * rows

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
        return Spans(texts.words.ids, starts, lengths, scored)

    def vectors(self, examples: Spans, chosen: NDArray[np.integer]) -> Array:
        return self._forward(examples, chosen, Context())[0]

    def losses(
        self,
        examples: Spans,
        chosen: NDArray[np.integer],
        weights: NDArray[np.float32],
        context: Context,
    ) -> Array:
        vectors, backward = self._forward(examples, chosen, context)
        losses, gradient = self.class_losses(
            vectors, examples.scored.take(chosen), weights, context
        )
        if gradient is not None:
            backward(gradient)
        return losses

    def _forward(
        self, examples: Spans, chosen: NDArray[np.integer], context: Context
    ) -> tuple[Array, Backward]:
        lengths = examples.lengths[chosen]
        depth = len(self.layers)
        ids = self.words.with_word_dropout(examples.ids_of(chosen), context)
        values, words_backward = self.words(ids, context)
        segments = Segments(self.device, lengths)
        backwards = [words_backward]
        if not depth:
            values, sum_backward = self._bag_of_words(values, segments, context)
            backwards.append(sum_backward)
        for layers_above, (convolve, pool) in zip(reversed(range(depth)), self.layers, strict=True):
            values, wide, convolve_backward = convolve(values, segments)
            kept = np.maximum(self.settings.top_k, (layers_above * lengths + depth - 1) // depth)
            segments = Segments(self.device, kept)
            values, pool_backward = pool(values, wide, segments)
            backwards += [convolve_backward, pool_backward]

        def backward(gradient: Array) -> None:
            gradient = gradient.reshape(values.shape)
            while backwards:
                gradient = backwards.pop()(gradient)

        return values.reshape(len(chosen), self.size), backward

    def _bag_of_words(
        self, vectors: Array, segments: Segments, context: Context
    ) -> tuple[Array, Backward]:
        sums = nn_kernels.sum_rows(self.device, segments.bags(), vectors)
        outputs, backward = layers.activation(self.device, self.settings.activation)(sums, context)
        return outputs, lambda gradient: backward(gradient)[segments.sentence_of_each_row()]
