"""The epochs of a linear classifier."""

import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DivergenceError
from vsmcore._model import Epoch
from vsmcore._ragged import ranges
from vsmcore._signals import interrupts_deferred
from vsmcore._supervisor import Step, Training
from vsmcore.backend.parallel import slices_of
from vsmcore.sentences.linear.examples import Examples
from vsmcore.sentences.linear.fitted import FittedLinear, LinearState
from vsmcore.sentences.linear.preconditioner import row_rates
from vsmcore.sentences.linear.rows import Tables
from vsmcore.sentences.linear.settings import LinearSettings, schedule_for
from vsmcore.sentences.linear.validation import Validation

_TOKENS_PER_STRETCH = 1 << 20  # For each thread. Signals are noticed between stretches.
_TOKENS_SHUFFLED_TOGETHER = 1 << 25
_TOKENS_PER_RUN = 1 << 10  # A page of memory.
_OUTPUT_RATE = 0.03  # As a share of the rate, where the preconditioned optimiser needs one.
_DIVERGED_LOSS = 1e6


class Stretch(NamedTuple):
    """As in csrc/linear/trainer.h."""

    texts: NDArray[np.int64]
    key: int
    first_rate: float
    last_rate: float
    input_scale: float
    output_scale: float
    dropout: float
    row_rates: NDArray[np.float32] | None


class LinearTraining(Training):
    fitted: FittedLinear
    device_name = "cpu"

    def __init__(
        self,
        fitted: FittedLinear,
        tables: Tables,
        examples: Examples,
        settings: LinearSettings,
        seed: int,
        validation: Validation | None = None,
        is_pretrained: bool = False,
    ) -> None:
        self.fitted = fitted
        self._tables = tables
        self._examples = examples
        self._seed = seed
        self._validation = validation
        self._schedule = schedule_for(settings, len(examples))
        self.n_epochs = self._schedule.epochs
        self.tokens_per_epoch = examples.data.corpus.n_tokens
        self._row_rates = None
        self._output_scale = 1.0
        if settings.optimizer == "preconditioned":
            n_labels = len(tables.output)
            self._row_rates = row_rates(examples, n_labels, seed)
            # With a number for each label, the rows alone can give any scores.
            needs_output = is_pretrained or n_labels > fitted.model.arguments.dim
            self._output_scale = _OUTPUT_RATE if needs_output else 0.0

    @property
    def history(self) -> list[Epoch]:
        return self.fitted.state.history

    @property
    def tokens_done(self) -> int:
        texts_done = len(self.history) * len(self._examples) + self.fitted.state.texts_done
        return texts_done * self.tokens_per_epoch // len(self._examples)

    def checkpoint(self) -> _storage.Contents:
        return self.fitted.contents()

    def close(self, is_complete: bool) -> None:
        self.fitted.forget_sums()

    def run_epoch(self) -> Iterator[Step]:
        state = self.fitted.state
        generator = np.random.default_rng([self._seed, len(self.history)])
        key = int(generator.integers(2**63))
        clock = time.perf_counter()
        for texts in self._stretches(generator, state.texts_done):
            tokens_before = self.tokens_done
            with interrupts_deferred():
                self._train(texts, key)
                state.seconds += time.perf_counter() - clock
            yield Step(self.tokens_done - tokens_before, state.mean_loss)
            clock = time.perf_counter()
        self._close_epoch()

    def _stretches(
        self, generator: np.random.Generator, n_done: int
    ) -> Iterator[NDArray[np.int64]]:
        examples = self._examples
        size = int(examples.threads * _TOKENS_PER_STRETCH / examples.mean_length) + examples.threads
        for group in _shuffled(len(examples), examples.mean_length, generator):
            left = group[n_done:]
            n_done = max(0, n_done - len(group))
            yield from (left[part] for part in slices_of(len(left), size))

    def _train(self, texts: NDArray[np.int64], key: int) -> None:
        state = self.fitted.state
        input_scale = 1.0
        if self._row_rates is not None:
            input_scale = len(self._tables.output) / float(np.square(self._tables.output).sum())
        stretch = Stretch(
            texts,
            key,
            self._rate_after(state.texts_done),
            self._rate_after(state.texts_done + len(texts)),
            input_scale,
            self._output_scale,
            self._schedule.dropout,
            self._row_rates,
        )
        loss, n_examples = self._examples.trainer.train(stretch, *self._tables)
        self.fitted.forget_sums()
        if not (loss <= _DIVERGED_LOSS * n_examples and np.isfinite(self._tables.output).all()):
            rate = self._schedule.learning_rate
            raise DivergenceError(f"training diverged; use a learning rate below {rate:g}")
        state.texts_done += len(texts)
        state.loss += loss
        state.n_examples += n_examples

    def _rate_after(self, n_texts: int) -> float:
        epochs_done = len(self.history) + n_texts / len(self._examples)
        return self._schedule.learning_rate * (1 - epochs_done / self.n_epochs)

    def _close_epoch(self) -> None:
        state = self.fitted.state
        loss, accuracy = self._validation.of(self.fitted) if self._validation else (None, None)
        epoch = Epoch(
            number=len(self.history) + 1,
            loss=state.mean_loss,
            seconds=state.seconds,
            words_per_second=self.tokens_per_epoch / max(state.seconds, 1e-9),
            validation_loss=loss,
            validation_accuracy=accuracy,
        )
        self.fitted.state = LinearState(state.data_fingerprint, [*self.history, epoch])


def _shuffled(
    n_texts: int, mean_length: float, generator: np.random.Generator
) -> Iterator[NDArray[np.int64]]:
    """Every text once, in groups that fit in memory.

    A group is short runs of texts from all over the corpus, so a file sorted by label does no harm.
    """
    if n_texts * mean_length <= _TOKENS_SHUFFLED_TOGETHER:
        yield generator.permutation(n_texts)
        return
    run_size = int(_TOKENS_PER_RUN / mean_length) + 1
    starts = generator.permutation(-(-n_texts // run_size)) * run_size
    n_groups = int(n_texts * mean_length / _TOKENS_SHUFFLED_TOGETHER) + 1
    for group in np.array_split(starts, min(n_groups, len(starts))):
        yield generator.permutation(ranges(group, np.minimum(run_size, n_texts - group)))
