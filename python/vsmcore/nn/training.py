"""The one training loop."""

import abc
import math
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from vsmcore import _storage
from vsmcore._errors import DivergenceError
from vsmcore._model import CHECKPOINT_SECONDS, Epoch
from vsmcore._progress import Progress, interrupts_deferred
from vsmcore.backend import Array
from vsmcore.nn import lbfgs
from vsmcore.nn.optimizers import Optimizer
from vsmcore.nn.parameters import Parameters
from vsmcore.nn.recurrent import State
from vsmcore.nn.settings import TrainingSettings

# Against the loss of the untrained model, a batch or an epoch that is this much worse has blown up.
_DIVERGED_BATCH, _DIVERGED_EPOCH = 20, 3
_CARRIED = "carried."


class Validation(NamedTuple):
    loss: float
    accuracy: float | None = None


class Task(abc.ABC):
    """A network and its data. An epoch's batches depend on nothing but its number and a seed."""

    parameters: Parameters
    n_examples: int
    words_per_example = 1.0
    harmless_loss = 1.0  # Divergence is judged against this, if the untrained loss is lower.

    @abc.abstractmethod
    def batches(self, epoch: int) -> Iterator[Callable[[State, int], Array]]:
        """Each takes what is carried between batches and a random key.

        It adds to the gradients, and returns a loss for each of its examples.
        """

    @abc.abstractmethod
    def validate(self) -> Validation | None: ...

    def fitting_settings(self) -> dict[str, Any]:
        """Values that suit the data, for settings that are left as None."""
        return {}


@dataclass
class Run:
    """How far training has got. The counts and sums in the middle are of the present epoch."""

    data_fingerprint: str
    history: list[Epoch] = field(default_factory=list)
    steps: int = 0
    batches: int = 0
    examples: int = 0
    loss: float = 0.0
    seconds: float = 0.0
    untrained_loss: float | None = None

    def epochs_without_gain(self) -> list[bool]:
        """Judged on the validation data if there is any."""
        losses = [
            epoch.loss if epoch.validation_loss is None else epoch.validation_loss
            for epoch in self.history
        ]
        best_before = np.minimum.accumulate([math.inf, *losses])
        return [loss >= best for loss, best in zip(losses, best_before.tolist(), strict=False)]


class Trainer:
    """Use it with the parameters' device active."""

    def __init__(self, task: Task, settings: TrainingSettings, seed: int, run: Run) -> None:
        self._task, self._settings, self._seed, self.run = task, settings, seed, run
        self._parameters, self._device = task.parameters, task.parameters.device
        self._optimizer = Optimizer(task.parameters, settings)
        self._carried: State = {}
        self._best: _storage.Arrays = {}

    def train(
        self, after_epoch: Callable[[Epoch], object], save: Callable[[], object], show: bool | None
    ) -> None:
        """Ends with the weights that did best on the validation data.

        `after_epoch` may raise StopIteration. `save` is called whenever a checkpoint is due.
        """
        run, epochs, size = self.run, self._settings.epochs, self._task.n_examples
        done = self._words_in(len(run.history) * size + run.examples)
        with Progress("training", self._words_in(epochs * size), " words", show, done) as bar:
            while len(run.history) < epochs and not self._is_out_of_patience():
                with np.errstate(all="ignore"):  # Divergence gets an error of its own.
                    if self._settings.optimizer == "lbfgs":
                        self._epoch_by_lbfgs(bar)
                    else:
                        self._epoch_by_batches(bar, save)
                    self._close_epoch()
                save()
                bar.clear()
                try:
                    after_epoch(run.history[-1])
                except StopIteration:
                    break
        if self._best:
            self._parameters.assign(self._best)

    def state(self) -> _storage.Arrays:
        """What a checkpoint holds beside the weights and the run."""
        self.require_finite()
        held = self._optimizer.averages | {_CARRIED + name: a for name, a in self._carried.items()}
        arrays = {name: self._device.to_host(array) for name, array in held.items()}
        return arrays | {f"best.{name}": array for name, array in self._best.items()}

    def restore(self, stored: _storage.Stored) -> None:
        xp = self._device.xp
        for name, average in self._optimizer.averages.items():
            average[...] = xp.asarray(stored.array(name, np.float32, len(average)))
        for name in stored.arrays:
            if name.startswith(_CARRIED):
                carried = stored.array(name, np.float32, None, None)
                self._carried[name.removeprefix(_CARRIED)] = xp.asarray(carried)
        if self.run.history and self.run.history[-1].validation_loss is not None:
            for name, one in self._parameters.by_name.items():
                self._best[name] = stored.array(f"best.{name}", np.float32, *one.value.shape)

    def require_finite(self) -> None:
        """A blow-up in the latest step shows in no loss."""
        if not all(math.isfinite(float(one.value.sum())) for one in self._parameters):
            raise self._diverged()

    def _epoch_by_batches(self, bar: Progress, save: Callable[[], object]) -> None:
        run, size = self.run, self._task.n_examples
        note, halvings = f"epoch {len(run.history) + 1}", sum(run.epochs_without_gain())
        clock = saved_at = time.perf_counter()
        for number, batch in enumerate(self._task.batches(len(run.history))):
            if number < run.batches:
                continue
            with interrupts_deferred():
                losses = batch(self._carried, self._key_of(run.steps))
                loss, count, decay = float(losses.sum()), len(losses), self._decay(halvings)
                self._check(loss / count, _DIVERGED_BATCH)
                run.steps, run.batches = run.steps + 1, number + 1
                run.examples, run.loss = run.examples + count, run.loss + loss
                self._optimizer.step(count, run.steps, decay)
                self._optimizer.penalize(number, run.examples == size, decay)
                run.seconds += time.perf_counter() - clock
            bar.advance(self._words_in(count), f"{note}, loss {run.loss / run.examples:.3f}")
            if time.perf_counter() - saved_at > CHECKPOINT_SECONDS:
                save()
                saved_at = time.perf_counter()
            clock = time.perf_counter()

    def _epoch_by_lbfgs(self, bar: Progress) -> None:
        def whole_pass() -> tuple[float, int]:
            """The same batches and noise each time, since L-BFGS needs one fixed function."""
            carried: State = {}
            batches = enumerate(self._task.batches(0))
            loss = sum(float(batch(carried, self._key_of(n)).sum()) for n, batch in batches)
            return loss, self._task.n_examples

        run, start = self.run, time.perf_counter()
        if run.examples == 0:
            loss = lbfgs.improve(self._parameters, whole_pass, self._settings.l2)
            run.examples, run.loss = self._task.n_examples, loss * self._task.n_examples
            run.seconds = time.perf_counter() - start
            bar.advance(
                self._words_in(run.examples), f"epoch {len(run.history) + 1}, loss {loss:.3f}"
            )

    def _close_epoch(self) -> None:
        run = self.run
        self._check(run.loss / run.examples, _DIVERGED_EPOCH)
        self.require_finite()
        validation_loss, accuracy = self._task.validate() or (None, None)
        if validation_loss is not None and not math.isfinite(validation_loss):
            raise self._diverged()
        with interrupts_deferred():
            run.history.append(
                Epoch(
                    number=len(run.history) + 1,
                    loss=run.loss / run.examples,
                    validation_loss=validation_loss,
                    validation_accuracy=accuracy,
                    seconds=run.seconds,
                    words_per_second=self._words_in(run.examples) / run.seconds,
                )
            )
            run.batches, run.examples, run.loss, run.seconds = 0, 0, 0.0, 0.0
            self._carried.clear()
            if validation_loss is not None and not run.epochs_without_gain()[-1]:
                self._best = {name: a.copy() for name, a in self._parameters.on_host().items()}

    def _is_out_of_patience(self) -> bool:
        patience = self._settings.patience
        return bool(self._best) and sum(self.run.epochs_without_gain()[-patience:]) == patience

    def _decay(self, halvings: int) -> float:
        if self._settings.decay == "linear":
            epochs_done = len(self.run.history) + self.run.examples / self._task.n_examples
            return 1 - epochs_done / self._settings.epochs
        return 0.5**halvings if self._settings.decay == "plateau" else 1.0

    def _words_in(self, n_examples: int) -> int:
        return int(n_examples * self._task.words_per_example)

    def _key_of(self, step: int) -> int:
        return (self._seed * 0xD1342543DE82EF95 + step * 0xDA942042E4DD58B5) % 2**64

    def _check(self, mean_loss: float, most_times_worse: float) -> None:
        if self.run.untrained_loss is None:
            self.run.untrained_loss = max(mean_loss, self._task.harmless_loss)
        if not mean_loss <= most_times_worse * self.run.untrained_loss:
            raise self._diverged()

    def _diverged(self) -> Any:
        return DivergenceError(
            f"training diverged; use a learning rate below {self._optimizer.rate:g}, or set clip"
        )
