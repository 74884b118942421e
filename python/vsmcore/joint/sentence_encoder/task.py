"""Pairs of texts, as batches for the training loop."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._storage import fingerprint_of
from vsmcore.backend import Array, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.joint import retrieval
from vsmcore.joint.sentence_encoder.network import EncoderNetwork
from vsmcore.joint.sentence_encoder.pairs import Pairs
from vsmcore.joint.sentence_encoder.settings import EncoderSettings
from vsmcore.joint.texts import whole_pairs
from vsmcore.nn.matching import batch_softmax, cosine_regression
from vsmcore.nn.recurrent import State
from vsmcore.nn.training import Batch, Task, Validation

_SCORED_BATCH_SIZE = 128


class PairTask(Task):
    """The lines are all the left texts, and then all the right ones."""

    def __init__(
        self,
        network: EncoderNetwork,
        pairs: Pairs,
        validation: Pairs | None,
        settings: EncoderSettings,
        seed: int,
    ) -> None:
        self._network = network
        self._settings = settings
        self._seed = seed
        self.parameters = network.parameters
        if settings.pretrained:
            network.log_weights.rate_factor = 1 / 3  # They are good already.
        lines = network.table.known_words_in([*pairs.left, *pairs.right])
        self._bags = Bags.of_ragged(network.device, lines)
        self._n_pairs = len(pairs.left)
        self._rows = whole_pairs("the pairs", *np.split(lines.lengths, 2), unit="pair")
        self.n_examples = len(self._rows)
        if self.n_examples < 2:
            raise DataError("training needs two pairs or more")
        self.words_per_example = len(lines.ids) / self._n_pairs
        self.examples_per_batch = settings._softmax_batch_size(self.n_examples)
        if pairs.scores is not None and not settings.batch_size:
            self.examples_per_batch = min(self.examples_per_batch, _SCORED_BATCH_SIZE)
        self.harmless_loss = 2 * settings.scale
        data = [lines.ids, lines.offsets]
        self._targets = None
        if pairs.scores is not None:
            self._targets = network.device.upload(_from_zero_to_one(pairs.scores))
            data.append(pairs.scores)
        self._validation = validation
        if validation:
            limit = retrieval.MOST_VALIDATED if validation.scores is None else None
            self._held_out = [network.table.read(side[:limit]) for side in validation[:2]]
            data += [block.lines.ids for side in self._held_out for block in side]
        self.fingerprint = fingerprint_of(data)

    def batches(self, epoch: int) -> Iterator[Batch]:
        order = np.random.default_rng([self._seed, epoch]).permutation(self._rows)
        for rows in np.array_split(order, max(round(len(order) / self.examples_per_batch), 1)):
            yield functools.partial(self._learn, rows)

    def default_settings(self) -> dict[str, Any]:
        rate = 0.15 if self._settings.pretrained else 0.07
        return {"learning_rate": rate} if self._settings.optimizer == "adagrad" else {}

    def multiply_adds_per_example(self) -> float:
        n_compared = self.examples_per_batch if self._targets is None else 1
        return (self.words_per_example + n_compared) * self._network.pooling.dim

    def validate(self) -> Validation | None:
        """With scores, the loss is 1 less Spearman's correlation."""
        if self._validation is None:
            return None
        left, right = map(self._network.encode, self._held_out)
        if self._validation.scores is None:
            return retrieval.validation_of([(left, right)])
        from scipy.stats import rankdata

        cosines = retrieval.paired_scores(left, right, "cosine")
        correlation = np.corrcoef(rankdata(cosines), rankdata(self._validation.scores))[0, 1]
        return Validation(1 - float(np.nan_to_num(correlation)))

    def _learn(self, rows: NDArray[np.intp], carried: State, key: int) -> Array:
        device = self._network.device
        words = self._network.table.words
        n = len(rows)
        chosen = device.xp.asarray(np.concatenate([rows, rows + self._n_pairs]), np.int32)
        bags = self._bags.take(chosen)
        sums = nn_kernels.sum_rows(device, bags, words.values_for(bags))
        if self._targets is None:
            losses, gradients = batch_softmax(device, sums[:n], sums[n:], self._settings.scale)
        else:
            targets = self._targets[chosen[:n]]
            # Only a pretrained model's cosines are near enough to the scores to gain from it.
            error_weight = 1.0 if self._settings.pretrained else 0.0
            losses, gradients = cosine_regression(device, sums[:n], sums[n:], targets, error_weight)
        to_sums = device.xp.concatenate(gradients)
        nn_kernels.spread_rows(device, bags, to_sums, words.rows.gradient, words.rows.touched)
        words.pass_gradient_on()
        return losses


def _from_zero_to_one(scores: NDArray[np.float64]) -> NDArray[np.float32]:
    if scores.min() == scores.max():
        raise SettingError("all the scores are the same; if all the pairs match, leave them out")
    scaled: NDArray[np.float64] = (scores - scores.min()) / (scores.max() - scores.min())
    return scaled.astype(np.float32)
