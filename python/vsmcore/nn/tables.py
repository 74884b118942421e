"""Tables with a vector for each word, of which a batch reads and changes only some rows."""

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import Ragged
from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.nn.layers import Backward, Context, Layer
from vsmcore.nn.parameters import Initializer, Parameter, Parameters, constant


class EmbeddingTable:
    """Readers take `values_for` the rows that they need, and add to `rows.gradient`."""

    def __init__(
        self, parameters: Parameters, name: str, n_rows: int, dim: int, initial: Initializer
    ) -> None:
        self.device = parameters.device
        self.n_rows = n_rows
        self.dim = dim
        self.rows = self.learned = parameters.add(name, (n_rows, dim), initial, sparse=True)

    def values_for(self, bags: Bags | None) -> Array:
        """The whole table. Only the rows of `bags` are sure to be up to date; None asks for all."""
        return self.rows.value

    def pass_gradient_on(self) -> None:
        """Call it after adding to `rows.gradient`."""

    def start_from(self, ids: NDArray[np.int64], values: NDArray[np.float32]) -> None:
        """Makes these words' vectors the given ones, whatever their morphemes add."""
        rows = self.device.upload(ids)
        self.learned.value[rows] = 0
        self.learned.value[rows] = self.device.upload(values) - self.values_for(None)[rows]


class SummedEmbeddingTable(EmbeddingTable):
    """Each word's row is the sum of a learned row for the word and one for each of its parts.

    If it `is_weighted`, each sum is multiplied by a learned weight. One thread at a time may then
    give it bags.
    """

    def __init__(
        self,
        parameters: Parameters,
        name: str,
        parts: Ragged,
        n_parts: int,
        dim: int,
        initial: Initializer,
        is_weighted: bool = False,
    ) -> None:
        super().__init__(parameters, name, n_parts, dim, initial)
        xp = self.device.xp
        self.n_rows = len(parts)
        self._parts = Bags.of_all(self.device, parts)
        sums = xp.zeros((self.n_rows, dim), self.learned.value.dtype)
        self.rows = Parameter(xp, sums, sparse=True, penalized=False, adagrad_rate=None)
        self.log_weights = None
        if is_weighted:
            self.log_weights = parameters.add(
                f"{name}.log_weights", (self.n_rows,), constant(0), penalized=False
            )

    def values_for(self, bags: Bags | None) -> Array:
        device = self.device
        if bags is None:
            sums = nn_kernels.sum_rows(device, self._parts, self.learned.value)
            if self.log_weights:
                sums *= device.xp.exp(self.log_weights.value)[:, None]
            return sums
        marks = nn_kernels.marks_of(device, bags, self.n_rows)
        device.run("sum_marked_rows", self._parts, self.learned.value, marks, self.rows.value)
        if self.log_weights:
            device.run("weigh_marked_rows", self.rows.value, marks, self.log_weights.value)
        return self.rows.value

    def pass_gradient_on(self) -> None:
        rows = self.rows
        learned = self.learned
        if weights := self.log_weights:
            self.device.run(
                "weigh_marked_gradient",
                rows.value,
                rows.touched,
                weights.value,
                rows.gradient,
                weights.gradient,
            )
        self.device.run(
            "move_marked_rows",
            self._parts,
            learned.gradient,
            rows.touched,
            rows.gradient,
            learned.touched,
        )


def embedding(table: EmbeddingTable, dropout: float = 0.0, is_variational: bool = False) -> Layer:
    """From int32 ids of any shape to a row for each."""
    device = table.device
    rows = table.rows

    def forward(ids: Array, context: Context) -> tuple[Array, Backward]:
        ids = ids.reshape(-1)
        mask = context.dropout_mask(dropout, is_variational)
        values = table.values_for(Bags.of_matrix(ids.reshape(-1, 1)))
        outputs = device.xp.empty((len(ids), table.dim), values.dtype)
        device.run("dropout", mask, outputs, ids, values)

        def backward(gradient: Array) -> None:
            device.run("spread_dropout", mask, gradient, ids, rows.gradient, rows.touched)
            table.pass_gradient_on()

        return outputs, backward

    return forward
