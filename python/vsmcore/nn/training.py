"""An epoch of any neural model."""

import abc
import itertools
import math
import time
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from vsmcore import _storage
from vsmcore._errors import DivergenceError
from vsmcore._model import Epoch
from vsmcore._signals import interrupts_deferred
from vsmcore._supervisor import Step, Training
from vsmcore.backend import Array
from vsmcore.nn import lbfgs
from vsmcore.nn.averaging import WeightAverage
from vsmcore.nn.fitted import FittedNetwork
from vsmcore.nn.optimizers import Optimizer
from vsmcore.nn.parameters import Parameters
from vsmcore.nn.recurrent import State
from vsmcore.nn.settings import TrainingSettings

# Against the loss of the untrained model, a batch or an epoch that is this much worse has blown up.
_DIVERGED_BATCH = 20
_DIVERGED_EPOCH = 3
_CARRIED = "carried."
_BEST = "best."
_AVERAGE = "average."

# It takes the recurrent state and a random key, adds to the gradients, and returns a loss for each
# of its examples.
Batch = Callable[[State, int], Array]


class Validation(NamedTuple):
    loss: float
    accuracy: float | None = None


class Task(abc.ABC):
    """A network and its data. An epoch's batches depend on nothing but its number and a seed."""

    parameters: Parameters
    fingerprint: str  # By which a checkpoint knows its data.
    n_examples: int
    examples_per_batch: float
    words_per_example = 1.0
    uses_batch_scale = False  # Whether a default batch follows `Parameters.batch_scale`.
    adam_rate_factor = 1.0  # Of the default rate.
    harmless_loss = 1.0  # Divergence is judged against this, if the untrained loss is lower.

    @abc.abstractmethod
    def batches(self, epoch: int) -> Iterator[Batch]: ...

    @abc.abstractmethod
    def validate(self) -> Validation | None: ...

    def default_settings(self) -> dict[str, Any]:
        """Values that suit the data, for settings that are left as None."""
        return {}

    def multiply_adds_per_example(self) -> float:
        """An estimate for the forward pass: each word meets every weight outside the tables."""
        n_weights: int = sum(
            parameter.value.size for parameter in self.parameters if not parameter.is_sparse
        )
        return n_weights * self.words_per_example


class Trainer(Training):
    """Use it with the parameters' device active."""

    fitted: FittedNetwork[Any]

    def __init__(
        self, task: Task, settings: TrainingSettings, seed: int, fitted: FittedNetwork[Any]
    ) -> None:
        self.fitted = fitted
        self._task = task
        self._settings = settings
        self._seed = seed
        self._state = fitted.state
        self._parameters = task.parameters
        self._parameters.are_training = True
        self._device = task.parameters.device
        self._optimizer = Optimizer(task.parameters, settings)
        n_steps = round(settings.epochs * task.n_examples / task.examples_per_batch)
        self._average = WeightAverage(task.parameters, settings.averaging, n_steps, self._state)
        self._carried: State = {}
        self._best: _storage.Arrays = {}
        self._latest_batch: Batch | None = None
        self.device_name = self._device.name
        self.n_epochs = settings.epochs
        self.tokens_per_epoch = self._words_in(task.n_examples)

    @property
    def history(self) -> list[Epoch]:
        return self._state.history

    @property
    def tokens_done(self) -> int:
        return len(self.history) * self.tokens_per_epoch + self._words_in(self._state.examples)

    def run_epoch(self) -> Iterator[Step]:
        with np.errstate(all="ignore"):  # Divergence gets an error of its own.
            if self._settings.optimizer == "lbfgs":
                yield from self._epoch_by_lbfgs()
            else:
                yield from self._epoch_by_batches()
            self._close_epoch()

    def should_stop_early(self) -> bool:
        patience = self._settings.patience
        return bool(self._best) and sum(self._state.epochs_without_gain()[-patience:]) == patience

    def close(self, is_complete: bool) -> None:
        """A complete run ends with the weights that did best on the validation data."""
        self._require_finite_weights()
        if is_complete and self._best:
            self._parameters.assign(self._best)
        elif is_complete:
            self._average.swap()
        if is_complete and self._latest_batch:  # No loss has seen the last step yet.
            with np.errstate(all="ignore"):
                self._checked_sum([self._latest_batch({}, self._key_of(self._state.steps))])
        self.fitted.is_training = False
        self._parameters.are_training = False
        for parameter in self._parameters:
            parameter.drop_gradient()

    def checkpoint(self) -> _storage.Contents:
        self._require_finite_weights()
        records, arrays = self.fitted.contents()
        on_device = self._optimizer.averages | _storage.under(_CARRIED, self._carried)
        on_device |= _storage.under(_AVERAGE, self._average.means)
        arrays |= {name: self._device.to_host(array) for name, array in on_device.items()}
        return records | {"is_checkpoint": True}, arrays | _storage.under(_BEST, self._best)

    def restore(self, stored: _storage.Stored) -> None:
        """Takes what a checkpoint holds besides the weights and the counters."""
        upload = self._device.upload
        for name, average in self._optimizer.averages.items():
            average[...] = upload(stored.array(name, np.float32, len(average)))
        for name, mean in self._average.means.items():
            mean[...] = upload(stored.array(_AVERAGE + name, np.float32, *mean.shape))
        for name in stored.arrays:
            if name.startswith(_CARRIED):
                carried = stored.array(name, np.float32, None, None)
                self._carried[name.removeprefix(_CARRIED)] = upload(carried)
        if self.history and self.history[-1].validation_loss is not None:
            for name, parameter in self._parameters.by_name.items():
                self._best[name] = stored.array(_BEST + name, np.float32, *parameter.value.shape)

    def _epoch_by_batches(self) -> Iterator[Step]:
        state = self._state
        halvings = sum(state.epochs_without_gain())
        batches = itertools.islice(self._task.batches(len(state.history)), state.batches, None)
        while True:
            clock = time.perf_counter()
            with interrupts_deferred():
                next_batches = itertools.islice(batches, self._device.steps_per_report)
                losses = [self._step(batch, halvings) for batch in next_batches]
                if not losses:
                    return
                state.loss += self._checked_sum(losses)
                state.seconds += time.perf_counter() - clock
            yield Step(self._words_in(sum(map(len, losses))), state.loss / state.examples)

    def _step(self, batch: Batch, halvings: int) -> Array:
        """The losses stay on the device, so that a GPU is not waited for."""
        state = self._state
        losses = batch(self._carried, self._key_of(state.steps))
        decay = self._decay(halvings)
        state.steps += 1
        state.examples += len(losses)
        is_last = state.examples == self._task.n_examples
        self._optimizer.step(len(losses), state.steps, decay, state.batches, is_last)
        self._average.after_step()
        state.batches += 1
        self._latest_batch = batch
        return losses

    def _checked_sum(self, losses_by_step: list[Array]) -> float:
        losses = self._device.to_host(self._device.xp.concatenate(losses_by_step))
        total = 0.0
        start = 0
        for count in map(len, losses_by_step):
            loss = float(losses[start : start + count].sum())
            self._check_loss(loss / count, _DIVERGED_BATCH)
            total += loss
            start += count
        return total

    def _epoch_by_lbfgs(self) -> Iterator[Step]:
        def whole_pass() -> tuple[float, int]:
            """The same batches and noise each time, since L-BFGS needs one fixed function."""
            carried: State = {}
            batches = enumerate(self._task.batches(0))
            loss = sum(float(batch(carried, self._key_of(n)).sum()) for n, batch in batches)
            return loss, self._task.n_examples

        state = self._state
        if state.examples == 0:
            start = time.perf_counter()
            loss = lbfgs.improve(self._parameters, whole_pass, self._settings.l2)
            with interrupts_deferred():
                state.examples = self._task.n_examples
                state.loss = loss * state.examples
                state.seconds = time.perf_counter() - start
            yield Step(self.tokens_per_epoch, loss)

    def _close_epoch(self) -> None:
        state = self._state
        self._check_loss(state.loss / state.examples, _DIVERGED_EPOCH)
        self._require_finite_weights()
        with self._average.in_use():
            validation_loss, accuracy = self._task.validate() or (None, None)
        if validation_loss is not None and not math.isfinite(validation_loss):
            raise self._diverged()
        epoch = Epoch(
            number=len(state.history) + 1,
            loss=state.loss / state.examples,
            validation_loss=validation_loss,
            validation_accuracy=accuracy,
            seconds=state.seconds,
            words_per_second=self._words_in(state.examples) / state.seconds,
        )
        with interrupts_deferred():
            state.history.append(epoch)
            state.batches = state.examples = 0
            state.loss = state.seconds = 0.0
            self._carried.clear()
            if validation_loss is not None and not state.epochs_without_gain()[-1]:
                with self._average.in_use():
                    weights = self._parameters.on_host()
                    self._best = {name: value.copy() for name, value in weights.items()}

    def _decay(self, halvings: int) -> float:
        if self._settings.decay == "linear":
            epochs_done = len(self.history) + self._state.examples / self._task.n_examples
            return 1 - epochs_done / self._settings.epochs
        return 0.5**halvings if self._settings.decay == "plateau" else 1.0

    def _words_in(self, n_examples: int) -> int:
        return int(n_examples * self._task.words_per_example)

    def _key_of(self, step: int) -> int:
        return (self._seed * 0xD1342543DE82EF95 + step * 0xDA942042E4DD58B5) % 2**64

    def _require_finite_weights(self) -> None:
        if not all(math.isfinite(float(parameter.value.sum())) for parameter in self._parameters):
            raise self._diverged()

    def _check_loss(self, mean_loss: float, factor: float) -> None:
        if self._state.untrained_loss is None:
            self._state.untrained_loss = max(mean_loss, self._task.harmless_loss)
        if not mean_loss <= factor * self._state.untrained_loss:
            raise self._diverged()

    def _diverged(self) -> DivergenceError:
        return DivergenceError(
            f"training diverged; use a learning rate below {self._optimizer.rate:g}, or set clip"
        )
