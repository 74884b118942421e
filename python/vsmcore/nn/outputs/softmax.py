"""A softmax over all words, trained exactly or by noise-contrastive estimation."""

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import alias_table
from vsmcore.backend import Array
from vsmcore.backend.nn_kernels import Bags
from vsmcore.nn.layers import Context
from vsmcore.nn.outputs.scorer import Direct, Features, Losses, VocabularyScorer, log_softmax
from vsmcore.nn.parameters import Parameters
from vsmcore.nn.tables import EmbeddingTable

# With fewer noise words than this for each example of a batch, perplexity is worse than without
# sharing.
_NOISE_PER_EXAMPLE = 3
_MOST_SHARING = 64
_GPU_TILE = 8  # Examples that a block takes together.


class SoftmaxOutput:
    def __init__(
        self,
        parameters: Parameters,
        table: EmbeddingTable,
        counts: NDArray[np.int64],
        direct: Direct | None,
    ) -> None:
        bias = np.log(counts / counts.sum())
        self._scorer = VocabularyScorer(parameters, "output", table, bias, direct)

    def losses(self, features: Features, targets: Array, context: Context) -> Losses:
        return self._scorer.softmax_losses(features, targets, context)

    def log_probabilities(self, features: Features) -> NDArray[np.float64]:
        return log_softmax(self._scorer.all_on_host(features))


class NceOutput:
    """Tells each target from `negatives` unigram draws (Mnih and Teh 2012).

    A few examples share each set of draws, so that its scores are a matrix product. A word that
    is drawn twice counts twice, so each example's expected loss is as with draws of its own.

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
        self._scorer = VocabularyScorer(
            parameters, "output", table, -np.log(negatives), direct, sparse_bias=True
        )
        unigram = counts / counts.sum()
        self._log_unigram = np.log(unigram)
        self._prior = self._device.upload(self._log_unigram.astype(dtype))
        self._noise = self._device.upload(alias_table(unigram))
        self._negatives = negatives
        sharing = min(max(negatives // _NOISE_PER_EXAMPLE, 1), _MOST_SHARING)
        self._examples_per_draw = sharing if sharing < _GPU_TILE else sharing - sharing % _GPU_TILE
        self._yes = xp.asarray(np.ones(1, dtype))
        self._draw_of = self._draw_offsets = xp.empty(0, np.int32)

    def losses(self, features: Features, targets: Array, context: Context) -> Losses:
        if not context.is_training:
            return self._scorer.softmax_losses(features, targets, context, self._prior)
        scorer = self._scorer
        losses = scorer.empty_losses(features, context)
        answers = Bags.of_matrix(targets.reshape(-1, 1))
        scorer.run("logistic_output", features, losses, answers, self._yes)
        n_draws = -(-len(targets) // self._examples_per_draw)
        noise = self._draw_noise(len(targets), n_draws, context.next_key())
        scorer.run("noise_output", features, losses, noise, n_draws)
        return losses

    def log_probabilities(self, features: Features) -> NDArray[np.float64]:
        return log_softmax(self._scorer.all_on_host(features) + self._log_unigram)

    def _draw_noise(self, n_examples: int, n_draws: int, key: int) -> Bags:
        device = self._device
        if len(self._draw_of) < n_examples:
            examples = np.arange(n_examples, dtype=np.int32)
            self._draw_of = device.upload(examples // self._examples_per_draw)
            self._draw_offsets = device.upload(np.arange(n_draws + 1) * self._negatives)
        words = device.xp.empty((n_draws, self._negatives), np.int32)
        device.run("draw_stratified_noise", self._noise, words, key)
        chosen = self._draw_of[:n_examples]
        return Bags(n_examples, self._negatives, words.reshape(-1), self._draw_offsets, chosen)
