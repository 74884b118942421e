"""From the words before a position to the loss of the word at it."""

import functools

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore.backend import Array
from vsmcore.lm.neural.batches import TokenBatch
from vsmcore.lm.neural.conditioning import Condition
from vsmcore.lm.neural.spec import NetworkSpec
from vsmcore.nn import layers, outputs, recurrent
from vsmcore.nn.layers import Backward, Layer
from vsmcore.nn.outputs import Features
from vsmcore.nn.parameters import Parameters, uniform
from vsmcore.nn.recurrent import RecurrentContext
from vsmcore.nn.tables import EmbeddingTable, SummedEmbeddingTable, embedding

_INITIALIZER = uniform(0.1)
_DIRECT_RATE = 0.3
_PLAIN_CELLS = {
    "rnn": recurrent.Elman,
    "clockwork": recurrent.Clockwork,
    "multiplicative": recurrent.MultiplicativeRnn,
}


class LanguageNetwork:
    def __init__(self, spec: NetworkSpec, parameters: Parameters) -> None:
        self.spec = spec
        self.parameters = parameters
        self.settings = spec.settings
        self._xp = parameters.device.xp
        settings = spec.settings
        is_loglinear = settings.architecture == "loglinear"
        self._window = 1 if settings._is_recurrent or is_loglinear else settings.window
        self.history_length = max(self._window, settings._direct_words)
        self.words = None if is_loglinear else self._word_table("input", settings.dim)
        self._encoder, size = self._make_encoder()
        self.output = self._make_output(size)
        upload = parameters.device.upload
        self._tags = None if spec.tags is None else upload(spec.tags)
        self._units = upload(spec.short_list.units) if spec.short_list else None

    def rebuilt(self, parameters: Parameters) -> "LanguageNetwork":
        return LanguageNetwork(self.spec, parameters)

    def contents(self) -> _storage.Contents:
        records, arrays = self.spec.contents()
        if self.words:
            arrays["vectors"] = self.word_vectors()
        return records, arrays

    def word_vectors(self) -> NDArray[np.float32]:
        assert self.words
        all_rows = self.parameters.device.to_host(self.words.values_for(None))
        return all_rows[: self.spec.lexicon.end]

    def features(self, history: Array, context: RecurrentContext) -> tuple[Features, Backward]:
        is_whole = self._window == self.history_length
        window = history if is_whole else history[:, : self._window].copy()
        hidden, backward = self._encoder(window, context)
        return Features(hidden, self._direct_starts(history)), backward

    def losses(
        self,
        batch: TokenBatch,
        state: recurrent.State,
        key: int | None = None,
        condition: Condition | None = None,
    ) -> Array:
        """With a key, this is training, and it adds to the gradients."""
        context = RecurrentContext(batch.positions, state, key, condition)
        features, backward = self.features(batch.history, context)
        targets = batch.targets if self._units is None else self._units.take(batch.targets)
        losses, gradient = self.output.losses(features, targets, context)
        if gradient is not None:
            backward(gradient)
        return losses

    def _word_table(self, name: str, dim: int) -> EmbeddingTable:
        morphology = self.spec.morphology
        if morphology is None:
            return EmbeddingTable(self.parameters, name, len(self.spec.counts), dim, _INITIALIZER)
        parts = morphology.rows_of_words()
        return SummedEmbeddingTable(
            self.parameters, name, parts, morphology.n_rows, dim, _INITIALIZER
        )

    def _conditioning_layers(self, name: str, size: int) -> list[Layer]:
        """Where a conditional network takes in its condition."""
        return []

    def _make_encoder(self) -> tuple[Layer, int]:
        settings = self.settings
        parameters = self.parameters
        dim = settings.dim
        hidden = settings.hidden or settings.dim
        drop = layers.dropout(parameters.device, settings.dropout, settings.variational_dropout)
        size = self._window * dim
        if not self.words:
            conditioning = self._conditioning_layers("output", dim)
            size = dim if conditioning else 0
            return layers.chain([functools.partial(self._zeros, size), *conditioning]), size
        stack = [
            embedding(self.words, settings.dropout, settings.variational_dropout),
            layers.reshape(size),
            *self._conditioning_layers("input", size),
        ]
        if settings.architecture == "lbl":
            if settings.diagonal:
                mix = layers.weighted_sum(parameters, "context", self._window, dim)
            else:
                mix = layers.linear(parameters, "context", size, dim, bias=None)
            return layers.chain([*stack, mix, drop, *self._conditioning_layers("output", dim)]), dim
        for number in range(settings.layers):
            stack += [self._hidden_layer(f"hidden{number}", size, hidden), drop]
            size = hidden
        stack += self._conditioning_layers("output", size)
        if settings.tied and size != dim:
            stack.append(layers.linear(parameters, "projection", size, dim, bias=None))
        return layers.chain(stack), dim if settings.tied else size

    def _hidden_layer(self, name: str, n_inputs: int, size: int) -> Layer:
        parameters = self.parameters
        activation = self.settings.activation
        if self.settings.architecture == "lstm":
            return recurrent.Lstm(parameters, name, n_inputs, size, self.settings.weight_dropout)
        if cell := _PLAIN_CELLS.get(self.settings.architecture):
            return cell(parameters, name, n_inputs, size, activation, self.settings.weight_dropout)
        linear = layers.linear(parameters, name, n_inputs, size)
        return layers.chain([linear, layers.activation(parameters.device, activation)])

    def _zeros(self, size: int, window: Array, context: layers.Context) -> tuple[Array, Backward]:
        dtype = next(iter(self.parameters)).value.dtype
        return self._xp.zeros((len(window), size), dtype), lambda gradient: None

    def _make_output(self, size: int) -> outputs.Output:
        spec = self.spec
        settings = self.settings
        parameters = self.parameters
        counts = spec.counts
        direct = None
        if settings._direct_words:  # Words and classes make fewer than twice as many units.
            direct = outputs.Direct(parameters, settings.direct_size, 2 * len(counts), _DIRECT_RATE)
        if spec.paths:
            nodes = EmbeddingTable(parameters, "output", len(counts) - 1, size, _INITIALIZER)
            return outputs.TreeOutput(parameters, nodes, counts, direct, spec.paths)
        if short_list := spec.short_list:
            counts = np.maximum(np.bincount(short_list.units, counts), 1).astype(np.int64)
            units = EmbeddingTable(parameters, "output", len(counts), size, _INITIALIZER)
            return outputs.SoftmaxOutput(parameters, units, counts, direct)
        table = self.words if settings.tied and self.words else self._word_table("output", size)
        if spec.classes is not None:
            return outputs.ClassOutput(parameters, table, counts, direct, spec.classes)
        if settings.output == "nce":
            return outputs.NceOutput(parameters, table, counts, direct, settings.negatives)
        return outputs.SoftmaxOutput(parameters, table, counts, direct)

    def _direct_starts(self, history: Array) -> Array | None:
        if not (n_hashes := self.settings._direct_words):
            return None
        starts = self._xp.empty((len(history), n_hashes), np.int32)
        size = self.settings.direct_size
        self.parameters.device.run("hash_history", history, self._tags, size, starts)
        return starts
