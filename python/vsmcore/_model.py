"""What every model has: settings, a device, a history and a file."""

import abc
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from vsmcore import _storage
from vsmcore._errors import NotFittedError, SettingError
from vsmcore._files import PathLike
from vsmcore._settings import Settings, setting
from vsmcore.backend import DEVICE_PATTERN, MOST_THREADS

if TYPE_CHECKING:
    from typing_extensions import Self


@dataclass(frozen=True, kw_only=True)
class Epoch:
    """One pass over the data. Speed counts every token read, kept or not."""

    number: int
    loss: float
    seconds: float
    words_per_second: float


class Model(Settings, abc.ABC):
    seed: int = setting(1, "Seed of every random choice.", at_least=0, at_most=2**63 - 1)
    device: str = setting("auto", "auto, cpu, cuda or cuda:N.", pattern=DEVICE_PATTERN)
    threads: int | None = setting(
        None, "CPU threads. Default: all that are allowed.", at_least=1, at_most=MOST_THREADS
    )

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
        try:
            model = cls(**stored.record("settings", dict[str, Any]))
        except SettingError as error:
            raise stored.damaged(str(error)) from None
        model._restore(stored)
        return model

    @abc.abstractmethod
    def _restore(self, stored: _storage.Stored) -> None:
        """Takes what was learned from a file."""

    def _not_fitted(self) -> NotFittedError:
        return NotFittedError(f"this {type(self).__name__} has learned nothing yet; call fit first")
