"""A softmax over all words, trained exactly or by noise-contrastive estimation."""

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import alias_table
from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.nn.layers import Context
from vsmcore.nn.outputs.scorer import Direct, Features, Scorer, log_softmax
from vsmcore.nn.parameters import Parameters
from vsmcore.nn.tables import EmbeddingTable


class SoftmaxOutput:
    def __init__(
        self,
        parameters: Parameters,
        table: EmbeddingTable,
        counts: NDArray[np.int64],
        direct: Direct | None,
    ) -> None:
        self._scorer = Scorer(parameters, "output", table, np.log(counts / counts.sum()), direct)

    def losses(
        self, features: Features, targets: Array, context: Context
    ) -> tuple[Array, Array | None]:
        return self._scorer.softmax_losses(features, targets, context)

    def log_probabilities(self, features: Features) -> NDArray[np.float64]:
        return log_softmax(self._scorer.all_on_host(features))


class NceOutput:
    """Tells each target from `negatives` unigram draws (Mnih and Teh 2012).

    The scorer holds the log odds of data against noise, log p - log(k q). A probability adds log q
    back and is normalised.
    """

    def __init__(
        self,
        parameters: Parameters,
        table: EmbeddingTable,
        counts: NDArray[np.int64],
        direct: Direct | None,
        negatives: int,
    ) -> None:
        self._device = parameters.device
        xp = parameters.device.xp
        dtype = table.rows.value.dtype
        self._scorer = Scorer(parameters, "output", table, -np.log(negatives), direct)
        unigram = counts / counts.sum()
        self._log_unigram = np.log(unigram)
        self._prior = self._device.upload(self._log_unigram.astype(dtype))
        self._noise = self._device.upload(alias_table(unigram))
        self._negatives = negatives
        self._signs = xp.asarray(np.array([1] + [-1] * negatives, dtype))

    def losses(
        self, features: Features, targets: Array, context: Context
    ) -> tuple[Array, Array | None]:
        if not context.is_training:
            return self._scorer.softmax_losses(features, targets, context, self._prior)
        bags = Bags.of_matrix(
            nn_kernels.draw_noise(
                self._device, self._noise, targets, self._negatives, context.next_key()
            )
        )
        scores, backward = self._scorer.score_bags(features, bags)
        return nn_kernels.logistic_loss(self._device, bags, scores, self._signs), backward(scores)

    def log_probabilities(self, features: Features) -> NDArray[np.float64]:
        return log_softmax(self._scorer.all_on_host(features) + self._log_unigram)
