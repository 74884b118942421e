"""The scores that every output layer is built on. A unit is a word, a class or a tree's node."""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import DIRECT_LINE, Bags
from vsmcore.nn.layers import Backward, Context
from vsmcore.nn.parameters import Parameters, constant
from vsmcore.nn.tables import EmbeddingTable

_MOST_SCORES = 1 << 26  # At one time.


class Features(NamedTuple):
    """What is known about each example. `hidden` may have no columns."""

    hidden: Array
    direct_starts: Array | None = None

    def part(self, rows: slice | Array) -> "Features":
        starts = None if self.direct_starts is None else self.direct_starts[rows]
        return Features(self.hidden[rows], starts)


class Output(Protocol):
    def losses(
        self, features: Features, targets: Array, context: Context
    ) -> tuple[Array, Array | None]:
        """A loss for each target and, in training, the gradient of `hidden`.

        Out of training, a loss is exactly minus the log probability.
        """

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

    `first_unit` keeps its features apart from those of another scorer.
    """

    def __init__(
        self,
        parameters: Parameters,
        name: str,
        table: EmbeddingTable,
        bias: NDArray[np.floating] | float,
        direct: Direct | None,
        first_unit: int = 0,
    ) -> None:
        self.device = parameters.device
        self._table = table
        self._bias = parameters.add(
            f"{name}.bias", (table.n_rows,), constant(bias), penalized=False
        )
        self._direct = direct
        self._first_unit = first_unit

    def score_bags(self, features: Features, bags: Bags) -> tuple[Array, Backward]:
        """The scores of the units in each example's bag."""
        device = self.device
        table = self._table
        hidden = features.hidden
        values = table.values_for(bags)
        scores = nn_kernels.score_rows(device, bags, values, self._bias.value, hidden)
        direct_backward = self._add_direct(scores, bags, features)

        def backward(gradient: Array) -> Array:
            direct_backward(gradient)
            to_hidden = nn_kernels.sum_rows(device, bags, values, gradient)
            rows = table.rows
            nn_kernels.spread_rows(
                device, bags, hidden, rows.gradient, rows.touched, gradient, self._bias.gradient
            )
            table.pass_gradient_on()
            return to_hidden

        return scores, backward

    def all_on_host(self, features: Features) -> NDArray[np.float64]:
        scores, _ = self._unbiased(features, self._table.values_for(None))
        return self.device.to_host(scores + self._bias.value).astype(np.float64)

    def softmax_losses(
        self, features: Features, targets: Array, context: Context, prior: Array | float = 0
    ) -> tuple[Array, Array | None]:
        """As `Output.losses`, over all the units. `prior` is added to the biases."""
        xp = self.device.xp
        n_units = self._table.n_rows
        values = self._table.values_for(None)
        bias = self._bias.value + prior
        losses = []
        gradients = []
        step = max(1, _MOST_SCORES // n_units)
        for start in range(0, len(targets), step):
            part = slice(start, start + step)
            scores, backward = self._unbiased(features.part(part), values)
            bags = Bags(len(scores), n_units)
            losses.append(nn_kernels.softmax_loss(self.device, bags, scores, targets[part], bias))
            if context.is_training:
                gradients.append(backward(scores))
        return xp.concatenate(losses), xp.concatenate(gradients) if gradients else None

    def _unbiased(self, features: Features, values: Array) -> tuple[Array, Backward]:
        scores = nn_kernels.matmul(self.device, features.hidden, values.T)
        direct_backward = self._add_direct(scores, Bags(len(scores), len(values)), features)

        def backward(gradient: Array) -> Array:
            direct_backward(gradient)
            self.device.run("add_column_sums", gradient, self._bias.gradient)
            rows = self._table.rows
            nn_kernels.add_matmul(self.device, rows.gradient, gradient.T, features.hidden)
            rows.touched.fill(True)
            self._table.pass_gradient_on()
            return nn_kernels.matmul(self.device, gradient, values)

        return scores, backward

    def _add_direct(self, scores: Array, bags: Bags, features: Features) -> Backward:
        if (direct := self._direct) is None:
            return lambda gradient: None
        assert features.direct_starts is not None
        starts = features.direct_starts + self._first_unit
        direct.add_to(scores, bags, starts)
        return lambda gradient: direct.backward(gradient, bags, starts)


def log_softmax(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    shifted: NDArray[np.float64] = scores - scores.max(axis=1, keepdims=True)
    shifted -= np.log(np.exp(shifted).sum(axis=1, keepdims=True))
    return shifted
