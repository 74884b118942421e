"""A language model's training text, as batches for the training loop."""

import functools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array
from vsmcore.lm.language_model import perplexity_of, scored
from vsmcore.lm.neural.network import Network
from vsmcore.lm.neural.prediction import predictor_of
from vsmcore.nn.recurrent import State
from vsmcore.nn.training import Task, Validation
from vsmcore.text import Corpus
from vsmcore.text.positions import Positions, Sentences


class NextWordTask(Task):
    def __init__(
        self,
        network: Network,
        text: Sentences,
        validation: Corpus | None,
        batch_size: int,
        seed: int,
    ) -> None:
        self.parameters, self.n_examples = network.parameters, text.count_positions()
        self._network, self._text, self._validation = network, text, validation
        self._batch_size, self._seed = batch_size, seed

    def batches(self, epoch: int) -> Iterator[Callable[[State, int], Array]]:
        random = np.random.default_rng([self._seed, epoch])
        for positions in self._text.shuffled(random):
            size = len(positions.tokens)
            if self._network.settings._is_recurrent:
                for places, goes_on in self._in_lanes(size):
                    yield functools.partial(self._learn, positions, places, goes_on)
            else:
                for places in np.array_split(
                    random.permutation(size), -(-size // self._batch_size)
                ):
                    yield functools.partial(self._learn, positions, places[:, None], False)

    def validate(self) -> Validation | None:
        if self._validation is None:
            return None
        predictor = predictor_of(self._network)
        blocks = scored(predictor, self._validation, keep_blank=False)
        return Validation(math.log(perplexity_of(blocks, predictor.lexicon)))

    def _in_lanes(self, size: int) -> Iterator[tuple[NDArray[Any], bool]]:
        """Equal lanes, a few steps at a time, and whether each batch goes on from the last.

        Lanes start anywhere, so the first few words of each lack some of their sentence.
        """
        bptt = min(self._network.settings.bptt, self._batch_size)
        n_lanes = max(1, min(self._batch_size, size) // bptt)
        length = size // n_lanes
        lanes = np.arange(n_lanes) * length
        for number, steps in enumerate(np.array_split(np.arange(length), -(-length // bptt))):
            yield steps[:, None] + lanes, number > 0
        if size > n_lanes * length:
            yield np.arange(n_lanes * length, size)[:, None], False

    def _learn(
        self, positions: Positions, places: NDArray[Any], goes_on: bool, carried: State, key: int
    ) -> Array:
        if not goes_on:
            carried.clear()
        return self._network.losses(self._network.batch_at(positions, places), carried, key)
