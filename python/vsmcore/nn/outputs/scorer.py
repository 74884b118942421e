"""The scores that every output layer is built on. A unit is a word, a class or a tree's node."""

import contextlib
from collections.abc import Iterator
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import DIRECT_LINE, Bags, OutputArrays
from vsmcore.backend.parallel import slices_of
from vsmcore.nn.layers import Context
from vsmcore.nn.parameters import Parameters, constant
from vsmcore.nn.tables import EmbeddingTable

_MOST_SCORES = 1 << 26  # At one time.


class Features(NamedTuple):
    """What is known about each example. `hidden` may have no columns."""

    hidden: Array
    direct_starts: Array | None = None

    def part(self, rows: slice) -> "Features":
        starts = None if self.direct_starts is None else self.direct_starts[rows]
        return Features(self.hidden[rows], starts)


class Losses(NamedTuple):
    """One for each example and, in training, the gradient of `hidden`."""

    values: Array
    gradient: Array | None

    def part(self, rows: slice) -> "Losses":
        return Losses(self.values[rows], None if self.gradient is None else self.gradient[rows])


class Output(Protocol):
    def losses(self, features: Features, targets: Array, context: Context) -> Losses:
        """Out of training, a loss is exactly minus the log probability of its target."""

    def log_probabilities(self, features: Features) -> NDArray[np.float64]:
        """Of every word, for a few examples, on the host."""


class Direct:
    """Hashed features: one that starts at s gives unit u the weight at s + u."""

    def __init__(self, parameters: Parameters, size: int, n_units: int, rate: float) -> None:
        shape = (-(-(size + n_units) // DIRECT_LINE), DIRECT_LINE)
        self._weights = parameters.add("direct", shape, constant(0), sparse=True, adagrad_rate=rate)
        self._run = parameters.device.run

    def add_to(self, scores: Array, bags: Bags, starts: Array) -> None:
        self._run("score_direct", bags, starts, self._weights.value, scores)

    def backward(self, gradient: Array, bags: Bags, starts: Array) -> None:
        weights = self._weights
        self._run("spread_direct", bags, starts, weights.gradient, gradient, weights.touched)


class Scorer:
    """Unit u scores `table[u] . hidden + bias[u]`, plus its direct features.

    `first_unit` keeps its features apart from those of another scorer. A `sparse_bias` suits a
    layer of which a batch reaches only a few units.
    """

    def __init__(
        self,
        parameters: Parameters,
        name: str,
        table: EmbeddingTable,
        bias: NDArray[np.floating] | float,
        direct: Direct | None,
        first_unit: int = 0,
        *,
        sparse_bias: bool = False,
    ) -> None:
        self.device = parameters.device
        self._table = table
        self._bias = parameters.add(
            f"{name}.bias", (table.n_rows,), constant(bias), sparse=sparse_bias, penalized=False
        )
        self._direct = direct
        self._first_unit = first_unit

    def empty_losses(self, features: Features, context: Context) -> Losses:
        xp = self.device.xp
        hidden = features.hidden
        gradient = xp.empty(hidden.shape, hidden.dtype) if context.is_training else None
        return Losses(xp.empty(len(hidden), hidden.dtype), gradient)

    def run(
        self, kernel: str, features: Features, losses: Losses, bags: Bags, *arguments: object
    ) -> None:
        """A kernel of csrc/nn/outputs.h, on the units in each example's bag."""
        values = self._table.values_for(bags)
        with self._arrays(features, losses, bags, values, self._bias.value) as arrays:
            self.device.run(kernel, arrays, bags, *arguments)

    def softmax_losses(
        self, features: Features, targets: Array, context: Context, prior: Array | None = None
    ) -> Losses:
        """As `Output.losses`, over all the units. `prior` is added to the biases."""
        n_units = self._table.n_rows
        values = self._table.values_for(None)
        bias = self._bias.value if prior is None else self._bias.value + prior
        losses = self.empty_losses(features, context)
        for part in slices_of(len(targets), max(1, _MOST_SCORES // n_units)):
            own = targets[part]
            bags = Bags(len(own), n_units)
            with self._arrays(features.part(part), losses.part(part), bags, values, bias) as arrays:
                self._softmax(arrays, own)
        return losses

    def all_on_host(self, features: Features) -> NDArray[np.float64]:
        values = self._table.values_for(None)
        scores = nn_kernels.matmul(self.device, features.hidden, values.T, self._bias.value)
        if self._direct:
            self._direct.add_to(
                scores, Bags(len(scores), len(values)), self._direct_starts(features)
            )
        return self.device.to_host(scores).astype(np.float64)

    def _softmax(self, arrays: OutputArrays, targets: Array) -> None:
        self.device.run("softmax_output", arrays, targets)

    @contextlib.contextmanager
    def _arrays(
        self, features: Features, losses: Losses, bags: Bags, values: Array, bias: Array
    ) -> Iterator[OutputArrays]:
        """A kernel's arguments. Then its gradients go on to direct features and morphemes."""
        xp = self.device.xp
        direct = self._direct
        scores = (xp.zeros if direct else xp.empty)((bags.n, bags.width), values.dtype)
        if direct:
            starts = self._direct_starts(features)
            direct.add_to(scores, bags, starts)
        inputs = values, scores, direct is not None, bias, features.hidden, losses.values
        if losses.gradient is None:
            yield OutputArrays(*inputs)
            return
        yield OutputArrays(
            *inputs,
            bias_gradient=self._bias.gradient,
            bias_touched=self._bias.touched if self._bias.is_sparse else None,
            table_gradient=self._table.rows.gradient,
            touched=self._table.rows.touched,
            to_hidden=losses.gradient,
        )
        if direct:
            direct.backward(scores, bags, starts)
        self._table.pass_gradient_on()

    def _direct_starts(self, features: Features) -> Array:
        starts = features.direct_starts
        assert starts is not None
        return starts + self._first_unit if self._first_unit else starts


class VocabularyScorer(Scorer):
    """For a softmax over so many units that, on a GPU, cuBLAS should take the products."""

    def _softmax(self, arrays: OutputArrays, targets: Array) -> None:
        device = self.device
        if device.name == "cpu":
            super()._softmax(arrays, targets)
            return
        scores = arrays.scores
        device.matmul(arrays.hidden, arrays.table.T, None, scores, arrays.has_direct)
        bags = Bags(len(scores), len(arrays.table))
        device.run("softmax_loss", bags, arrays.bias, targets, scores, arrays.losses)
        if arrays.to_hidden is not None:
            rows = self._table.rows
            device.matmul(scores, arrays.table, None, arrays.to_hidden, False)
            nn_kernels.add_matmul(device, rows.gradient, scores.T, arrays.hidden)
            device.run("add_column_sums", scores, self._bias.gradient)
            rows.touched.fill(True)


def log_softmax(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    shifted: NDArray[np.float64] = scores - scores.max(axis=1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return shifted
