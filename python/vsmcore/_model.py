"""What every model has: settings, a device, a history and a file."""

import abc
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from vsmcore import _files, _storage, _tables
from vsmcore._errors import NotFittedError, SettingError
from vsmcore._files import PathLike
from vsmcore._settings import AnySettings, Settings, setting
from vsmcore.backend import DEVICE_PATTERN, MOST_THREADS

if TYPE_CHECKING:
    from typing_extensions import Self

CHECKPOINT_SECONDS = 600
_MAY_CHANGE_ON_RESUME = ("device", "threads")


@dataclass(frozen=True, kw_only=True)
class Epoch:
    """One pass over the data. Speed counts every token read, kept or not."""

    number: int
    loss: float
    seconds: float
    words_per_second: float
    validation_loss: float | None = None
    validation_accuracy: float | None = None


Callback = Callable[[Any, Epoch], object]


class Supervision:
    """The arguments of `fit` that watch over training, checked before any work starts."""

    def __init__(
        self,
        callbacks: Iterable[Callback],
        checkpoint: PathLike | None,
        resume: bool,
        progress: bool | None,
    ) -> None:
        self._callbacks = list(callbacks) if isinstance(callbacks, Iterable) else [callbacks]
        self.checkpoint, self._resume, self.progress = checkpoint, resume, progress
        if not all(map(callable, self._callbacks)):
            raise SettingError("callbacks must be functions of the model and the epoch")
        if resume and checkpoint is None:
            raise SettingError("resuming needs the path of a checkpoint")
        if checkpoint is not None:
            _files.check_writable(checkpoint)

    @property
    def is_watching(self) -> bool:
        return bool(self._callbacks or self.checkpoint)

    def checkpoint_to_resume(self) -> PathLike | None:
        path = self.checkpoint if self._resume else None
        if path and (_files.is_remote(path) or os.path.exists(_files.local_path(path))):
            return path
        return None

    def call(self, model: "Model", epoch: Epoch) -> None:
        for callback in self._callbacks:
            callback(model, epoch)


class Estimator(Settings, abc.ABC):
    """Whatever has settings, is fitted, and is saved."""

    _kind: ClassVar[str]  # Names the model in its files, for ever.

    @abc.abstractmethod
    def save(self, path: PathLike) -> None:
        """Writes the fitted model as a .vsm file."""

    @classmethod
    def load(cls, path: PathLike) -> "Self":
        """Opens a saved model or a checkpoint."""
        return cls._from_stored(_storage.read(path))

    @classmethod
    def _from_stored(cls, stored: _storage.Stored) -> "Self":
        stored.require_kind(cls._kind)
        model = settings_in(stored, cls)
        model._restore(stored)
        return model

    @abc.abstractmethod
    def _restore(self, stored: _storage.Stored) -> None:
        """Takes what was learned from a file."""

    def _repr_html_(self) -> str:
        settings = _tables.as_html(type(self).__name__, (), self.get_params().items())
        if not (history := getattr(self, "history", None)):
            return settings
        names = [name for name, value in vars(history[0]).items() if value is not None]
        rows = ([f"{round(getattr(epoch, name), 4):,}" for name in names] for epoch in history)
        return settings + _tables.as_html(
            "Epochs", [name.replace("_", " ") for name in names], rows
        )

    def _not_fitted(self) -> NotFittedError:
        return NotFittedError(f"this {type(self).__name__} has learned nothing yet; call fit first")


class Model(Estimator):
    """An estimator that trains in epochs, on any device."""

    seed: int = setting(1, "Seed of every random choice.", at_least=0, at_most=2**63 - 1)
    device: str = setting("auto", "auto, cpu, cuda or cuda:N.", pattern=DEVICE_PATTERN)
    threads: int | None = setting(
        None, "CPU threads. Default: all that are allowed.", at_least=1, at_most=MOST_THREADS
    )

    def _require_settings_of(self, checkpoint: PathLike, saved: dict[str, Any]) -> None:
        for name, value in self.get_params().items():
            if name not in _MAY_CHANGE_ON_RESUME and value != saved[name]:
                raise SettingError(
                    f"{checkpoint} was trained with {name}={saved[name]!r}, not {value!r}"
                )


def settings_in(stored: _storage.Stored, kind: type[AnySettings]) -> AnySettings:
    try:
        return kind(**stored.record("settings", dict[str, Any]))
    except SettingError as error:
        raise stored.damaged(str(error)) from None


def refuse_vector_suffix(path: PathLike) -> None:
    if _files.suffix_of(path) in (".vec", ".txt", ".bin", ".sm", ".dm"):
        raise SettingError(f"a model is saved as .vsm; for {path}, use model.vectors.save")
