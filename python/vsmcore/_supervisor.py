"""The one loop over epochs, with its checkpoints, signals, callbacks and progress bar."""

import abc
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from vsmcore import _files, _storage
from vsmcore._errors import FileError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import Epoch, Fitted, Model
from vsmcore._progress import Progress
from vsmcore._signals import INTERRUPTS, handling_interrupts
from vsmcore.backend import choose_device

CHECKPOINT_SECONDS = 600

Callback = Callable[[Any, Epoch], object]


class Step(NamedTuple):
    tokens: int
    loss: float  # The mean over the epoch so far.


class Training(abc.ABC):
    """A model's part of training: an epoch to run, and a checkpoint to write."""

    fitted: Fitted  # What the model holds while this runs, and afterwards.
    device_name: str
    n_epochs: int
    tokens_per_epoch: int

    @property
    @abc.abstractmethod
    def history(self) -> list[Epoch]: ...

    @property
    @abc.abstractmethod
    def tokens_done(self) -> int: ...

    @abc.abstractmethod
    def run_epoch(self) -> Iterator[Step]:
        """Finishes the present epoch, and adds it to the history.

        Whenever this yields or is interrupted, a checkpoint can be taken.
        """

    @abc.abstractmethod
    def checkpoint(self) -> _storage.Contents: ...

    @abc.abstractmethod
    def close(self, is_complete: bool) -> None:
        """Leaves `fitted` ready for queries, after the last epoch or in the middle of one."""

    def should_stop_early(self) -> bool:
        return False


@dataclass
class Reporter:
    """A callback that is also told when training starts, and on which device."""

    before_training: Callable[[str], object]
    after_epoch: Callback

    def __call__(self, model: Any, epoch: Epoch) -> object:
        return self.after_epoch(model, epoch)


class Supervisor:
    """Checks the model's settings and these arguments of `fit` before any data is read."""

    def __init__(
        self,
        model: Model[Any],
        callbacks: Iterable[Callback] = (),
        checkpoint: PathLike | None = None,
        resume: bool = False,
        progress: bool | None = None,
        is_local: bool = True,
    ) -> None:
        self._model = model
        self._callbacks = list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
        self.checkpoint = checkpoint
        self._checkpoint_failed = False
        self.progress = progress
        self.resumed: _storage.Stored | None = None
        model._check_settings()
        if is_local:
            choose_device(model._wanted_device, work=0)  # A GPU that was named must be there.
        if not all(map(callable, self._callbacks)):
            raise SettingError("callbacks must be functions of the model and the epoch")
        if resume and checkpoint is None:
            raise SettingError("resuming needs the path of a checkpoint")
        if checkpoint is not None:
            _files.check_writable(checkpoint)
            if resume and _files.exists(checkpoint):
                self.resumed = _storage.read(checkpoint)
                model._require_settings_of(self.resumed)

    @property
    def needs_each_epoch(self) -> bool:
        """Whether anything looks at the weights between epochs."""
        return bool(self._callbacks or self.checkpoint)

    def run(self, training: Training) -> None:
        """After an error, the model is as it was.

        After Ctrl-C, SIGTERM or a checkpoint that cannot be written, it has the weights so far.
        """
        previous = self._model._fitted
        self._model._fitted = training.fitted
        try:
            with handling_interrupts():
                self._run_to_end(training)
        except INTERRUPTS:
            raise
        except BaseException:
            if not self._checkpoint_failed:
                self._model._fitted = previous
            raise

    def _run_to_end(self, training: Training) -> None:
        try:
            self._run_epochs(training)
        except INTERRUPTS:
            training.close(is_complete=False)
            self._save(training)
            raise
        except FileError:
            if self._checkpoint_failed:
                training.close(is_complete=False)
            raise
        training.close(is_complete=True)

    def _run_epochs(self, training: Training) -> None:
        for callback in self._callbacks:
            if isinstance(callback, Reporter):
                callback.before_training(training.device_name)
        total = training.n_epochs * training.tokens_per_epoch
        with Progress("training", total, " words", self.progress, training.tokens_done) as bar:
            while len(training.history) < training.n_epochs and not training.should_stop_early():
                self._run_epoch(training, bar)
                bar.clear()
                try:
                    for callback in self._callbacks:
                        callback(self._model, training.history[-1])
                except StopIteration:
                    return

    def _run_epoch(self, training: Training, bar: Progress) -> None:
        label = f"epoch {len(training.history) + 1}/{training.n_epochs}"
        saved_at = time.monotonic()
        for step in training.run_epoch():
            bar.advance(step.tokens, f"{label}, loss {step.loss:.3f}")
            if time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                self._save(training)
                saved_at = time.monotonic()
        self._save(training)

    def _save(self, training: Training) -> None:
        if self.checkpoint is None:
            return
        contents = training.checkpoint()
        try:
            _storage.write(self.checkpoint, self._model._kind, *contents)
        except FileError:
            self._checkpoint_failed = True
            raise
