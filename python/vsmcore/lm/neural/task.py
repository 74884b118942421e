"""A language model's training text, as batches for the training loop."""

import abc
import functools
import math
from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array
from vsmcore.lm.language_model import perplexity_of, scored
from vsmcore.lm.neural.network import LanguageNetwork
from vsmcore.lm.neural.prediction import predictor_of
from vsmcore.nn.recurrent import State
from vsmcore.nn.training import Batch, Task, Validation
from vsmcore.text import Corpus
from vsmcore.text.corpus import fingerprint_of
from vsmcore.text.streams import TokenStream

Learn = Callable[[NDArray[np.integer], State, int], Array]  # From tokens' indices to losses.


class TokenBatchTask(Task):
    """Batches of a block's tokens: random ones, or sequences if the network is recurrent."""

    uses_batch_scale = True

    def __init__(self, network: LanguageNetwork, n_tokens: int, batch_size: int, seed: int) -> None:
        self.parameters = network.parameters
        self.n_examples = n_tokens
        self.examples_per_batch = batch_size
        self._network = network
        self._batch_size = batch_size
        self._seed = seed

    @abc.abstractmethod
    def _blocks(self, random: np.random.Generator) -> Iterator[tuple[int, Learn]]:
        """Each with its number of tokens."""

    def batches(self, epoch: int) -> Iterator[Batch]:
        random = np.random.default_rng([self._seed, epoch])
        for size, learn in self._blocks(random):
            if self._network.settings._is_recurrent:
                for indices, keeps_state in self._bptt_batches(size):
                    yield functools.partial(_step, learn, indices, keeps_state)
            else:
                n_batches = -(-size // self._batch_size)
                for indices in np.array_split(random.permutation(size), n_batches):
                    yield functools.partial(_step, learn, indices[:, None], False)

    def multiply_adds_per_example(self) -> float:
        settings = self._network.settings
        n_words = len(self._network.spec.lexicon)
        output_rows = {
            "softmax": n_words,
            "nce": settings.negatives + 1,
            "class": 2 * math.sqrt(n_words),
            "tree": math.log2(n_words),
            "short-list": min(settings.short_list, n_words),
        }
        width = settings.hidden or settings.dim
        return super().multiply_adds_per_example() + output_rows[settings.output] * width

    def _bptt_batches(self, size: int) -> Iterator[tuple[NDArray[np.integer], bool]]:
        """Equal sequences, a few steps at a time, and whether each batch continues the last.

        Sequences start anywhere, so the first few words of each lack some of their sentence.
        """
        bptt = min(self._network.settings.bptt, self._batch_size)
        n_sequences = max(1, min(self._batch_size, size) // bptt)
        length = size // n_sequences
        starts = np.arange(n_sequences) * length
        for number, steps in enumerate(np.array_split(np.arange(length), -(-length // bptt))):
            yield steps[:, None] + starts, number > 0
        if size > n_sequences * length:
            yield np.arange(n_sequences * length, size)[:, None], False


class NextWordTask(TokenBatchTask):
    def __init__(
        self,
        network: LanguageNetwork,
        corpus: Corpus,
        validation: Corpus | None,
        batch_size: int,
        seed: int,
    ) -> None:
        self._text = network.spec.lexicon.training_text(corpus)
        self._validation = validation
        self.fingerprint = fingerprint_of(corpus, validation)
        super().__init__(network, self._text.count_predictions(), batch_size, seed)

    def validate(self) -> Validation | None:
        if self._validation is None:
            return None
        predictor = predictor_of(self._network)
        blocks = scored(predictor, self._validation, keep_blank=False)
        return Validation(math.log(perplexity_of(blocks, predictor.lexicon)))

    def _blocks(self, random: np.random.Generator) -> Iterator[tuple[int, Learn]]:
        for stream in self._text.shuffled(random):
            yield len(stream.tokens), functools.partial(self._learn, stream)

    def _learn(
        self, stream: TokenStream, indices: NDArray[np.integer], carried: State, key: int
    ) -> Array:
        return self._network.losses(self._network.batch_at(stream, indices), carried, key)


def _step(
    learn: Learn, indices: NDArray[np.integer], keeps_state: bool, carried: State, key: int
) -> Array:
    if not keeps_state:
        carried.clear()
    return learn(indices, carried, key)
