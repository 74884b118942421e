"""One worker's copy of word2vec, and its share of the text."""

import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import choose_device
from vsmcore.backend.cores import blas_threads
from vsmcore.backend.word2vec_job import TOKENS_DONE, Block, Tally, Weights
from vsmcore.distributed.combining import Changes, Message, combined
from vsmcore.distributed.exchange import ExchangeSchedule
from vsmcore.text import Corpus
from vsmcore.words.fitted import padded
from vsmcore.words.schedule import epoch_blocks
from vsmcore.words.spec import for_whole_sequences
from vsmcore.words.training import check_not_diverged
from vsmcore.words.word2vec import Word2Vec


class Replica:
    """It holds the weights three times: as trained, as last exchanged, and as the round began."""

    def __init__(
        self, number: int, model: Word2Vec, schedule: ExchangeSchedule, text: Corpus
    ) -> None:
        self._model = model
        self._schedule = schedule
        self._text = text
        self._seed = model.seed + (number << 128)
        tables = ["input", *schedule.output_tables]
        self._sampled = {name: schedule.sampled_rows(name) for name in tables}
        self._epoch: tuple[int, list[Block]] = (-1, [])

    def start_from(self, weights: Weights) -> None:
        model = self._model
        text = self._text
        spec = self._schedule.spec
        drop = spec.rate_drop_per_token * self._schedule.n_tokens / max(text.n_tokens, 1)
        self._spec = replace(spec, rate_drop_per_token=drop)
        if model.whole_sequence and text.n_tokens:
            self._spec = for_whole_sequences(self._spec, text.offsets)
        self._kernel: Any = None  # Frees a GPU's memory first.
        device = choose_device(model.device, model.threads)
        with device.active():
            self._kernel = device.word2vec(self._spec, padded(weights), text.n_tokens)
        self._settled = {
            name: np.array(weights.matrix(name, spec.dim)) for name in self._schedule.rows
        }
        self._agreed = copy.deepcopy(self._settled)

    def agreed(self) -> Weights:
        return self._weights_of(self._agreed)

    def settled(self, is_wanted: bool) -> Weights | None:
        return self._weights_of(self._settled) if is_wanted else None

    def settle(self) -> None:
        """Every replica has finished the round, so it will never be redone."""
        for name, table in self._agreed.items():
            self._settled[name][:] = table

    def train(self, step: int) -> list[Any]:
        """The step's tally, and then a message for each worker that combines."""
        tallies = list(self._kernel.train(self._blocks_of(step)))
        tally = Tally(*(sum(tally[field] for tally in tallies) for field in range(3)))
        check_not_diverged(tally, self._spec)
        messages = [
            {name: self._changes(name, step, part) for name in self._schedule.rows}
            for part in range(self._schedule.n_parts(step))
        ]
        return [tally, *messages]

    def combine(self, step: int, *messages: Message) -> Message:
        samples = {name: self._kernel.rows(name, rows) for name, rows in self._sampled.items()}
        with blas_threads(self._model.threads):
            return combined(self._schedule, step, messages, samples)

    def apply(self, *messages: Message) -> None:
        for message in messages:
            for name, (ranks, values) in message.items():
                rows = self._schedule.rows[name][ranks]
                table = self._agreed[name]
                agreed = table.take(rows, axis=0) + values
                table[rows] = agreed
                self._kernel.set_rows(name, rows, agreed)

    def _changes(self, name: str, step: int, part: int) -> Changes:
        schedule = self._schedule
        ranks = np.arange(part, schedule.n_due(name, step), schedule.n_parts(step), dtype=np.int32)
        rows = schedule.rows[name][ranks]
        values = self._kernel.rows(name, rows) - self._agreed[name].take(rows, axis=0)
        has_changed = values.any(axis=1)
        return Changes(ranks[has_changed], values.compress(has_changed, axis=0))

    def _weights_of(self, tables: dict[str, NDArray[np.float32]]) -> Weights:
        outputs = [tables[name] for name in self._schedule.output_tables]
        output = outputs[0] if len(outputs) == 1 else np.hstack(outputs)  # One needs no copy.
        shift = tables["shift"][:, 0] if "shift" in tables else None
        return Weights(tables["input"], output, shift)

    def _blocks_of(self, step: int) -> list[Block]:
        """Between them, an epoch's steps have each stretch once."""
        n_tokens = self._text.n_tokens
        n_steps = self._schedule.steps_per_epoch
        epoch = step // n_steps
        if self._epoch[0] != epoch and n_tokens:
            self._epoch = (
                epoch,
                list(epoch_blocks(self._text, self._spec.window, self._seed, epoch)),
            )
        edges = [n_tokens * step // n_steps, n_tokens * (step + 1) // n_steps]
        blocks = (
            (text, stretches[slice(*np.searchsorted(stretches[:, TOKENS_DONE], edges))])
            for text, stretches in self._epoch[1]
        )
        return [block for block in blocks if len(block[1])]
