"""The epochs of a linear classifier."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import DivergenceError
from vsmcore._model import Epoch
from vsmcore._ragged import ranges
from vsmcore._signals import interrupts_deferred
from vsmcore._supervisor import Step, Training
from vsmcore.backend.parallel import slices_of
from vsmcore.sentences.linear.descent import Descent
from vsmcore.sentences.linear.fitted import FittedLinear
from vsmcore.sentences.linear.preconditioner import add_naive_bayes
from vsmcore.sentences.linear.validation import HeldOutTexts

_TOKENS_PER_STRETCH = 1 << 20  # For each thread. Signals are noticed between stretches.
_TOKENS_SHUFFLED_TOGETHER = 1 << 25
_TOKENS_PER_RUN = 1 << 10  # A page of memory.
_DIVERGED_LOSS = 1e6


class LinearTraining(Training):
    fitted: FittedLinear
    device_name = "cpu"

    def __init__(
        self,
        fitted: FittedLinear,
        descent: Descent,
        n_epochs: int,
        seed: int,
        validation: HeldOutTexts | None = None,
        rows_are_scores: bool = False,
    ) -> None:
        """`rows_are_scores` says that a row's number i is its score for label i."""
        self.fitted = fitted
        self.n_epochs = n_epochs
        self.tokens_per_epoch = descent.examples.data.corpus.n_tokens
        self._descent = descent
        self._examples = descent.examples
        self._seed = seed
        self._rows_are_scores = rows_are_scores
        self._validation = validation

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
        tables = self._descent.tables
        rates = self._rate_after(state.texts_done), self._rate_after(state.texts_done + len(texts))
        loss, n_examples = self._descent.train(texts, key, *rates)
        self.fitted.forget_sums()
        if not (loss <= _DIVERGED_LOSS * n_examples and np.isfinite(tables.output).all()):
            rate = state.learning_rate
            raise DivergenceError(f"training diverged; use a learning rate below {rate:g}")
        state.texts_done += len(texts)
        state.loss += loss
        state.n_examples += n_examples
        is_last = (len(self.history) + 1, state.texts_done) == (self.n_epochs, len(self._examples))
        if is_last and self._rows_are_scores:
            add_naive_bayes(self._examples, tables.input[:, : self._examples.n_labels])

    def _rate_after(self, n_texts: int) -> float:
        epochs_done = len(self.history) + n_texts / len(self._examples)
        return self.fitted.state.learning_rate * (1 - epochs_done / self.n_epochs)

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
        history = [*self.history, epoch]
        self.fitted.state = replace(
            state, history=history, texts_done=0, loss=0.0, n_examples=0, seconds=0.0
        )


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
