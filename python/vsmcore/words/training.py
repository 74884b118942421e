"""An epoch of word2vec on one device."""

import math
import time
import warnings
from collections.abc import Iterator
from typing import Any

from vsmcore import _storage
from vsmcore._errors import DataError, DeviceError
from vsmcore._model import Epoch, Model
from vsmcore._signals import interrupts_deferred
from vsmcore._supervisor import Step, Training
from vsmcore.backend import choose_device
from vsmcore.backend.word2vec_job import (
    TOKENS_DONE,
    Block,
    Tally,
    Weights,
    Word2VecKernel,
    Word2VecSpec,
)
from vsmcore.text import Corpus
from vsmcore.words.fitted import FittedWord2Vec, diverged
from vsmcore.words.schedule import Schedule

# An untrained model loses about 0.7 on each binary decision. Far above that, it has blown up.
_DIVERGED_LOSS_PER_DECISION = 20
_KEPT_SHARE = 0.5  # Of the tokens, after subsampling.


class NothingKeptError(DataError):
    """Subsampling may leave one epoch of a tiny text empty, but not all of them."""

    def __init__(self, *_: object) -> None:
        super().__init__(
            "there is nothing to train on: no sentence kept two words; "
            "put a whole sentence or basket on each line, lower min_count, or set sample to 0"
        )


class Word2VecEpochs(Training):
    """What training on one device and on a cluster have in common."""

    fitted: FittedWord2Vec

    def __init__(self, fitted: FittedWord2Vec, device_name: str, n_tokens: int) -> None:
        self.fitted = fitted
        self.device_name = device_name
        self.n_epochs = fitted.settings["epochs"]
        self.tokens_per_epoch = n_tokens
        self.state = fitted.state

    @property
    def history(self) -> list[Epoch]:
        return self.state.history

    @property
    def tokens_done(self) -> int:
        return self.state.tokens_done

    def checkpoint(self) -> _storage.Contents:
        return self.fitted.contents()

    def close(self, is_complete: bool) -> None:
        self.fitted.settle()


class Word2VecTraining(Word2VecEpochs):
    def __init__(
        self,
        fitted: FittedWord2Vec,
        kernel: Word2VecKernel,
        device_name: str,
        corpus: Corpus,
        spec: Word2VecSpec,
    ) -> None:
        super().__init__(fitted, device_name, corpus.n_tokens)
        self._kernel = kernel
        seed = self.state.seed_from(fitted.settings["seed"])
        self._schedule = Schedule(corpus, spec.window, seed, self.n_epochs)
        self._spec = spec

    def run_epoch(self) -> Iterator[Step]:
        state = self.state
        clock = time.perf_counter()
        blocks = self._schedule.blocks(len(state.history))
        tallies = self._kernel.train(_left_after(state.tokens_done, blocks))
        while True:
            with interrupts_deferred():
                if (tally := next(tallies, None)) is None:
                    state.close_epoch(self.tokens_per_epoch)
                    break
                check_not_diverged(tally, self._spec)
                state.add(tally, time.perf_counter() - clock)
            yield Step(tally.tokens, state.mean_loss)
            clock = time.perf_counter()
        if len(state.history) == self.n_epochs and not state.total_loss:
            raise NothingKeptError


def _left_after(tokens_done: int, blocks: Iterator[Block]) -> Iterator[Block]:
    for text, stretches in blocks:
        if len(remaining := stretches[stretches[:, TOKENS_DONE] >= tokens_done]):
            yield text, remaining


def check_not_diverged(tally: Tally, spec: Word2VecSpec) -> None:
    limit = _DIVERGED_LOSS_PER_DECISION * spec.decisions * tally.predictions
    if math.isnan(tally.loss) or tally.loss > limit:
        raise diverged(spec.first_rate)


def kernel_for(
    model: Model[Any], spec: Word2VecSpec, tables: Weights, n_tokens: int, epochs: int
) -> tuple[str, Word2VecKernel]:
    """With the name of its device."""
    work = _multiply_adds_per_token(spec) * n_tokens * epochs
    device = choose_device(model._wanted_device, model.threads, work=work)
    try:
        return device.name, device.word2vec(spec, tables, n_tokens)
    except DeviceError as error:
        if model.device != "auto" or device.name == "cpu":
            raise
        warnings.warn(f"training on the CPU: {error}", stacklevel=5)
        return "cpu", choose_device("cpu", model.threads).word2vec(spec, tables, n_tokens)


def _multiply_adds_per_token(spec: Word2VecSpec) -> float:
    """An estimate: each pair of rows has a dot product and two updates."""
    inputs = spec.n_concatenated if spec.cbow else spec.inputs
    return _KEPT_SHARE * 3 * inputs * spec.decisions * spec.dim
