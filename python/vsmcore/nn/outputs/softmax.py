"""A softmax over all words, trained exactly or by noise-contrastive estimation."""

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import alias_table
from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.nn.layers import Pass
from vsmcore.nn.outputs.scorer import Direct, Evidence, Scorer, log_softmax
from vsmcore.nn.parameters import Parameters
from vsmcore.nn.tables import Table


class SoftmaxOutput:
    def __init__(
        self, parameters: Parameters, table: Table, counts: NDArray[np.int64], direct: Direct | None
    ) -> None:
        self._scorer = Scorer(parameters, "output", table, np.log(counts / counts.sum()), direct)

    def losses(self, evidence: Evidence, targets: Array, now: Pass) -> tuple[Array, Array]:
        return self._scorer.softmax_losses(evidence, targets, now)

    def log_probabilities(self, evidence: Evidence) -> NDArray[np.float64]:
        return log_softmax(self._scorer.all_on_host(evidence))


class NceOutput:
    """Tells each target from `negatives` unigram draws (Mnih and Teh 2012).

    The scorer holds the log odds of data against noise, log p - log(k q). A probability adds log q
    back and is normalised.
    """

    def __init__(
        self,
        parameters: Parameters,
        table: Table,
        counts: NDArray[np.int64],
        direct: Direct | None,
        negatives: int,
    ) -> None:
        self._device, xp, dtype = parameters.device, parameters.device.xp, table.rows.value.dtype
        self._scorer = Scorer(parameters, "output", table, -np.log(negatives), direct)
        shares = counts / counts.sum()
        self._log_shares, self._prior = np.log(shares), xp.asarray(np.log(shares), dtype)
        self._noise, self._negatives = xp.asarray(alias_table(shares)), negatives
        self._signs = xp.asarray(np.array([1] + [-1] * negatives, dtype))

    def losses(self, evidence: Evidence, targets: Array, now: Pass) -> tuple[Array, Array]:
        if not now.is_training:
            return self._scorer.softmax_losses(evidence, targets, now, self._prior)
        bags = Bags.of_matrix(
            nn_kernels.draw_noise(
                self._device, self._noise, targets, self._negatives, now.next_key()
            )
        )
        scores, backward = self._scorer.some(evidence, bags)
        return nn_kernels.logistic_loss(self._device, bags, scores, self._signs), backward(scores)

    def log_probabilities(self, evidence: Evidence) -> NDArray[np.float64]:
        return log_softmax(self._scorer.all_on_host(evidence) + self._log_shares)
