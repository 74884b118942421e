"""Pairs of translations, as batches for the training loop."""

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._ragged import Ragged, ranges
from vsmcore._storage import fingerprint_of
from vsmcore.backend import Array
from vsmcore.backend.nn_kernels import Bags
from vsmcore.joint import retrieval
from vsmcore.joint.bilingual.network import BilingualNetwork
from vsmcore.joint.bilingual.parallel import Aligned
from vsmcore.nn.recurrent import State
from vsmcore.nn.training import Batch, Task, Validation

_BATCH_SIZE = 128
_MOST_VALIDATED = 5000  # Each is compared with all the others.


class TranslationTask(Task):
    def __init__(
        self, network: BilingualNetwork, data: list[Aligned], validation: list[Aligned], seed: int
    ) -> None:
        self._network = network
        self.parameters = network.parameters
        self._data = data
        self._seed = seed
        settings = network.settings
        lines = [self._lines_of(pair) for pair in data]
        self._bags = [[Bags.of_ragged(network.device, side) for side in sides] for sides in lines]
        self._validation = [
            (pair.languages, self._lines_of(pair, _MOST_VALIDATED)) for pair in validation
        ]
        self.n_examples = sum(len(pair.rows) for pair in data)
        self.words_per_example = (
            sum(len(side.ids) for sides in lines for side in sides) / self.n_examples
        )
        self._batch_size = settings.batch_size or _BATCH_SIZE
        self.examples_per_batch = self._batch_size
        self.harmless_loss = 4 * settings.negatives * max(settings.margin, settings.dim)
        all_lines = [*lines, *(sides for _, sides in self._validation)]
        self.fingerprint = fingerprint_of(
            array for sides in all_lines for side in sides for array in (side.ids, side.offsets)
        )

    def batches(self, epoch: int) -> Iterator[Batch]:
        """A batch is of one pair of languages, and has whole documents."""
        random = np.random.default_rng([self._seed, epoch])
        steps = []
        for number, pair in enumerate(self._data):
            n_units = len(pair.rows) if pair.documents is None else len(pair.documents) - 1
            n_batches = -(-len(pair.rows) // self._batch_size)
            parts = np.array_split(
                random.permutation(n_units), max(min(n_batches, n_units // 2), 1)
            )
            steps += [functools.partial(self._learn, number, units) for units in parts]
        return (steps[index] for index in random.permutation(len(steps)))

    def default_settings(self) -> dict[str, Any]:
        """Shrinking by so much an epoch, not a step, lets a large corpus keep its rare words."""
        settings = self._network.settings
        n_steps = self.n_examples / self._batch_size
        rate = {"learning_rate": 0.3} if settings.optimizer == "adagrad" else {}
        return rate | {"l2": min(0.02, 4 / n_steps)}

    def multiply_adds_per_example(self) -> float:
        settings = self._network.settings
        return (self.words_per_example + 2 * settings.negatives) * settings.dim

    def validate(self) -> Validation | None:
        """By the rank of each sentence's translation and, once all are first, by its cosine."""
        ranks_by_pair = []
        cosines = []
        for languages, sides in self._validation:
            left, right = map(self._network.encode, sides, languages)
            numbers = np.arange(len(left))
            ranks_by_pair.append(retrieval.ranks(left, right, numbers, numbers))
            cosines.append(retrieval.paired_scores(left, right, "cosine").mean())
        if not ranks_by_pair:
            return None
        ranks = np.concatenate(ranks_by_pair)
        loss = np.log(ranks).mean() + 1e-4 * (1 - np.mean(cosines))
        return Validation(float(loss), float((ranks == 1).mean()))

    def _lines_of(self, pair: Aligned, limit: int | None = None) -> list[Ragged]:
        return [
            lines.take(pair.rows[:limit])
            for lines in map(self._network.lines_of, pair.sides, pair.languages)
        ]

    def _learn(self, number: int, units: NDArray[np.integer], carried: State, key: int) -> Array:
        pair = self._data[number]
        rows = units
        sizes = None
        if pair.documents is not None:
            sizes = pair.documents[units + 1] - pair.documents[units]
            rows = ranges(pair.documents[units], sizes)
        chosen = self._network.device.xp.asarray(rows, np.int32)
        return self._network.losses(
            pair.languages, [side.take(chosen) for side in self._bags[number]], sizes
        )
