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
from vsmcore.text.word_index import OpenLines

_MARGIN_BATCH_SIZE = 128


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
        self._validation = [(pair.languages, self._held_out_of(pair)) for pair in validation]
        self.n_examples = sum(len(pair.rows) for pair in data)
        self.words_per_example = (
            sum(len(side.ids) for sides in lines for side in sides) / self.n_examples
        )
        if settings._uses_margin:
            self._batch_size = settings.batch_size or _MARGIN_BATCH_SIZE
            n_noise, margin = settings._margin_rule
            self.harmless_loss = 4 * n_noise * max(margin, settings.dim)
        else:
            self._batch_size = settings._softmax_batch_size(self.n_examples)
            self.harmless_loss = 2 * settings.scale
        self.examples_per_batch = self._batch_size
        all_lines = [*lines, *([side.lines for side in sides] for _, sides in self._validation)]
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
        settings = self._network.settings
        rate = 0.3 if settings._uses_margin else 0.1
        # Shrinking by so much an epoch, not a step, lets a large corpus keep its rare words.
        l2 = min(0.02, 4 * self._batch_size / self.n_examples) if settings._uses_margin else 0.0
        return {"l2": l2} | ({"learning_rate": rate} if settings.optimizer == "adagrad" else {})

    def multiply_adds_per_example(self) -> float:
        settings = self._network.settings
        n_compared = 2 * settings._margin_rule[0] if settings._uses_margin else self._batch_size
        return (self.words_per_example + n_compared) * settings.dim

    def validate(self) -> Validation | None:
        if not self._validation:
            return None
        encode = self._network.encode
        return retrieval.validation_of(
            (encode([left], languages[0]), encode([right], languages[1]))
            for languages, (left, right) in self._validation
        )

    def _lines_of(self, pair: Aligned) -> list[Ragged]:
        tables = map(self._network.table_of, pair.languages)
        return [
            table.known_words_in(side).take(pair.rows)
            for table, side in zip(tables, pair.sides, strict=True)
        ]

    def _held_out_of(self, pair: Aligned) -> list[OpenLines]:
        tables = map(self._network.table_of, pair.languages)
        blocks = (table.read(side)[0] for table, side in zip(tables, pair.sides, strict=True))
        rows = pair.rows[: retrieval.MOST_VALIDATED]
        return [OpenLines(lines.take(rows), unseen) for lines, unseen in blocks]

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
