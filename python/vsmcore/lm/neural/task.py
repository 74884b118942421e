"""A language model's training text, as batches for the training loop."""

import abc
import functools
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array
from vsmcore.lm.language_model import perplexity_of, scored
from vsmcore.lm.neural.batches import DeviceText, TokenBatch
from vsmcore.lm.neural.network import LanguageNetwork
from vsmcore.lm.neural.prediction import predictor_of
from vsmcore.nn.recurrent import State
from vsmcore.nn.training import Batch, Task, Validation
from vsmcore.text import Corpus
from vsmcore.text.corpus import fingerprint_of
from vsmcore.text.streams import TokenStream

# From a batch, its tokens' indices on the host, the state and a key, to losses.
Learn = Callable[[TokenBatch, NDArray[np.int32], State, int], Array]


class _Layout(NamedTuple):
    n_steps: int
    n_sequences: int
    keeps_state: bool = False  # Whether the batch continues the last.


class TokenBatchTask(Task):
    """Batches of a block's tokens: random ones, or sequences if the network is recurrent."""

    uses_batch_scale = True

    def __init__(self, network: LanguageNetwork, n_tokens: int, batch_size: int, seed: int) -> None:
        self.parameters = network.parameters
        self.n_examples = n_tokens
        self.examples_per_batch = batch_size
        self.adam_rate_factor = math.sqrt(network.parameters.batch_scale)  # It makes fewer steps.
        self._network = network
        self._batch_size = batch_size
        self._seed = seed

    @abc.abstractmethod
    def _blocks(self, random: np.random.Generator) -> Iterator[tuple[TokenStream, Learn]]: ...

    def batches(self, epoch: int) -> Iterator[Batch]:
        """A block and the order of its tokens go to the device once, and batches are read there."""
        random = np.random.default_rng([self._seed, epoch])
        device = self.parameters.device
        for stream, learn in self._blocks(random):
            order, layouts = self._order_of(len(stream.tokens), random)
            positions = None if stream.document_starts is None else stream.document_positions()
            text = DeviceText(device, stream, self._network.history_length, positions)
            step = functools.partial(_step, learn, text, order, device.upload(order))
            first = 0
            for layout in layouts:
                yield functools.partial(step, first, layout)
                first += layout.n_steps * layout.n_sequences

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

    def _order_of(
        self, size: int, random: np.random.Generator
    ) -> tuple[NDArray[np.int32], list[_Layout]]:
        """The indices of a block's tokens, batch after batch, and the shape of each batch.

        A recurrent model reads equal sequences, a few steps at a time. They start anywhere, so the
        first few words of each lack some of their sentence.
        """
        if not self._network.settings._is_recurrent:
            sizes = _even_sizes(size, self._batch_size)
            return random.permutation(size).astype(np.int32), [_Layout(n, 1) for n in sizes]
        bptt = min(self._network.settings.bptt, self._batch_size)
        n_sequences = max(1, min(self._batch_size, size) // bptt)
        length, n_left = divmod(size, n_sequences)
        order = np.arange(size, dtype=np.int32)
        order[: size - n_left] = order[: size - n_left].reshape(n_sequences, length).T.ravel()
        sizes = _even_sizes(length, bptt)
        layouts = [_Layout(n, n_sequences, number > 0) for number, n in enumerate(sizes)]
        return order, [*layouts, _Layout(n_left, 1)] if n_left else layouts


class NextWordTask(TokenBatchTask):
    def __init__(
        self,
        network: LanguageNetwork,
        corpus: Corpus,
        validation: Corpus | None,
        batch_size: int,
        seed: int,
        carries_state: bool,
    ) -> None:
        self._carries_state = carries_state
        self._text = network.spec.lexicon.training_text(corpus)
        self._validation = validation
        self.fingerprint = fingerprint_of(corpus, validation)
        super().__init__(network, self._text.count_predictions(), batch_size, seed)

    def validate(self) -> Validation | None:
        if self._validation is None:
            return None
        predictor = predictor_of(self._network, carries_state=self._carries_state)
        blocks = scored(predictor, self._validation, keep_blank=False)
        return Validation(math.log(perplexity_of(blocks, predictor.lexicon)))

    def _blocks(self, random: np.random.Generator) -> Iterator[tuple[TokenStream, Learn]]:
        shuffled = self._text.shuffled_documents if self._carries_state else self._text.shuffled
        return ((stream, self._learn) for stream in shuffled(random))

    def _learn(
        self, batch: TokenBatch, indices: NDArray[np.int32], carried: State, key: int
    ) -> Array:
        return self._network.losses(batch, carried, key)


def _even_sizes(total: int, most: int) -> list[int]:
    count = -(-total // most)
    size, n_larger = divmod(total, count)
    return [size + 1] * n_larger + [size] * (count - n_larger)


def _step(
    learn: Learn,
    text: DeviceText,
    order: NDArray[np.int32],
    order_on_device: Array,
    first: int,
    layout: _Layout,
    carried: State,
    key: int,
) -> Array:
    if not layout.keeps_state:
        carried.clear()
    part = slice(first, first + layout.n_steps * layout.n_sequences)
    batch = text.batch_at(order_on_device[part].reshape(layout.n_steps, layout.n_sequences))
    return learn(batch, order[part], carried, key)
