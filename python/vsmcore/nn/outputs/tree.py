"""A word as a path of binary decisions (Mnih and Hinton 2009)."""

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import Ragged
from vsmcore.backend import Array
from vsmcore.backend.nn_kernels import Bags
from vsmcore.nn.layers import Context
from vsmcore.nn.outputs.scorer import Direct, Features, Losses, Scorer
from vsmcore.nn.parameters import Parameters
from vsmcore.nn.tables import EmbeddingTable


class TreeOutput:
    """Word w is reached by sequence w of `paths`, whose steps are each 2 * node + turn.

    `table` has a row for each node, whose score is the log odds of turn 1.
    """

    def __init__(
        self,
        parameters: Parameters,
        table: EmbeddingTable,
        counts: NDArray[np.int64],
        direct: Direct | None,
        paths: Ragged,
    ) -> None:
        steps = paths.ids
        self._device = parameters.device
        self._paths = paths
        self._nodes = Bags.of_ragged(self._device, paths.with_ids(steps >> 1))
        self._signs = self._device.upload((2 * (steps & 1) - 1).astype(table.rows.value.dtype))
        step_counts = np.bincount(steps, np.repeat(counts, paths.lengths), 2 * table.n_rows)
        odds = np.log(step_counts[1::2] / step_counts[::2])
        self._scorer = Scorer(parameters, "output", table, odds, direct, sparse_bias=True)

    def losses(self, features: Features, targets: Array, context: Context) -> Losses:
        losses = self._scorer.empty_losses(features, context)
        bags = self._nodes.take(targets)
        self._scorer.run("logistic_output", features, losses, bags, self._signs)
        return losses

    def log_probabilities(self, features: Features) -> NDArray[np.float64]:
        odds = self._scorer.all_on_host(features)
        turns = -np.logaddexp(0, np.stack([odds, -odds], axis=2).reshape(len(odds), -1))
        return np.stack(
            [np.add.reduceat(row[self._paths.ids], self._paths.offsets[:-1]) for row in turns]
        )
