"""Layers from lines of ids to a vector for each line."""

import heapq
from collections.abc import Callable
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import Ragged, ranges
from vsmcore.backend import Array, Device, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.joint.texts import batches_of
from vsmcore.joint.word_table import WordTable
from vsmcore.lm.lexicon import Lexicon
from vsmcore.nn.convolution import Segments, full_convolution, k_max_pooling
from vsmcore.nn.layers import Backward, Context
from vsmcore.nn.ngrams import Ngrams
from vsmcore.nn.parameters import Parameters, uniform
from vsmcore.nn.recurrent import Lstm, RecurrentContext
from vsmcore.nn.tables import embedding
from vsmcore.text.keys import Keys

EncoderKind = Literal["sum", "convolution", "lstm"]
_Summary = Callable[[Array, Segments, Context], tuple[Array, Backward]]

_FILTER_WIDTH = 3


class TextEncoder:
    """It reads each line and then the lexicon's end, so that no line is empty."""

    def __init__(
        self,
        parameters: Parameters,
        kind: EncoderKind,
        lexicon: Lexicon,
        word_dim: int,
        dim: int,
        dropout: float,
        ngrams: Ngrams | None = None,
    ) -> None:
        self._device = parameters.device
        self._end = lexicon.end
        self.dim = dim
        word_dim = dim if kind == "sum" else word_dim
        self.table = WordTable(
            parameters, "encoder.words", lexicon, len(lexicon), ngrams, word_dim, uniform(0.1)
        )
        self._words = embedding(self.table.words, dropout)
        make = {"sum": _sum, "convolution": _convolution, "lstm": _last_state}[kind]
        self._summary = make(parameters, word_dim, dim)

    def __call__(self, lines: Ragged, context: Context) -> tuple[Array, Backward]:
        ids, segments = self._with_ends(lines)
        vectors, words_backward = self._words(self._device.xp.asarray(ids), context)
        outputs, backward = self._summary(vectors, segments, context)
        return outputs, lambda gradient: words_backward(backward(gradient))

    def on_host(self, lines: Ragged, unseen: Keys | None = None) -> NDArray[np.float32]:
        """The arguments are those of `OpenLines`."""
        lookup = self.table.lookup(unseen)
        parts = [np.zeros((0, self.dim), np.float32)]
        for rows in batches_of(lines):
            ids, segments = self._with_ends(lines.take(rows))
            outputs, _ = self._summary(lookup.rows(ids), segments, Context())
            parts.append(self._device.to_host(outputs))
        return np.concatenate(parts)

    def _with_ends(self, lines: Ragged) -> tuple[NDArray[np.int32], Segments]:
        ids = np.insert(lines.ids, lines.offsets[1:], self._end)
        return ids, Segments.of(self._device, lines.lengths + 1)


def _sum(parameters: Parameters, word_dim: int, dim: int) -> _Summary:
    def forward(vectors: Array, segments: Segments, context: Context) -> tuple[Array, Backward]:
        sums = nn_kernels.sum_rows(parameters.device, segments.bags(), vectors)
        return sums, lambda gradient: gradient[segments.sentence_of_each_row()]

    return forward


def _convolution(parameters: Parameters, word_dim: int, dim: int) -> _Summary:
    convolve = full_convolution(parameters, "encoder", _FILTER_WIDTH, word_dim, dim)
    pool = k_max_pooling(parameters, "encoder", dim, "relu")

    def forward(vectors: Array, segments: Segments, context: Context) -> tuple[Array, Backward]:
        wide = Segments.of(segments.device, segments.lengths + (_FILTER_WIDTH - 1))
        kept = Segments.of(segments.device, np.ones_like(segments.lengths))
        values, convolve_backward = convolve(vectors, segments, wide)
        outputs, backward = pool(values, wide, kept)
        return outputs, lambda gradient: convolve_backward(backward(gradient))

    return forward


def _last_state(parameters: Parameters, word_dim: int, dim: int) -> _Summary:
    device = parameters.device
    lstm = Lstm(parameters, "encoder", word_dim, dim)

    def forward(vectors: Array, segments: Segments, context: Context) -> tuple[Array, Backward]:
        lengths = segments.lengths
        columns, starts = _packed(lengths)
        steps = ranges(starts, lengths)
        n_columns = int(columns.max()) + 1
        positions = np.zeros((steps.max() + 1, n_columns), np.int32)
        indices = steps * n_columns + columns.repeat(lengths)
        positions.flat[indices] = steps - starts.repeat(lengths)
        lasts = indices[lengths.cumsum() - 1]
        states, lstm_backward = lstm(
            _scattered(device, vectors, indices, positions.size),
            RecurrentContext(device.xp.asarray(positions), {}),
        )

        def backward(gradient: Array) -> Array:
            to_columns: Array = lstm_backward(_scattered(device, gradient, lasts, positions.size))
            return to_columns[device.xp.asarray(indices)]

        return states[device.xp.asarray(lasts)], backward

    return forward


def _packed(lengths: NDArray[np.int64]) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
    """Each sentence's column of the batch, and its first step there.

    The longest go first, each into the emptiest column, so that little padding is needed.
    """
    loads = [(0, column) for column in range(-(-int(lengths.sum()) // int(lengths.max())))]
    layout = np.empty((len(lengths), 2), np.int64)
    for row in np.argsort(-lengths, kind="stable").tolist():
        load, column = loads[0]
        layout[row] = load, column
        heapq.heapreplace(loads, (load + int(lengths[row]), column))
    return layout[:, 1], layout[:, 0]


def _scattered(device: Device, rows: Array, indices: NDArray[np.integer], size: int) -> Array:
    xp = device.xp
    result = xp.zeros((size, rows.shape[1]), rows.dtype)
    bags = xp.asarray(indices[:, None], np.int32)
    nn_kernels.spread_rows(device, Bags.of_matrix(bags), rows, result, xp.zeros(size, bool))
    return result
