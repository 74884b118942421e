"""What every model has: settings, what it has learned, and a file."""

import abc
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Generic, Protocol, TypeVar

from vsmcore import _files, _storage, _tables
from vsmcore._errors import NotFittedError, SettingError
from vsmcore._files import PathLike
from vsmcore._old_names import FORMER_DEFAULTS
from vsmcore._settings import AnySettings, Settings, setting, with_default
from vsmcore.backend import DEVICE_PATTERN
from vsmcore.backend.cores import ThreadSettings

if TYPE_CHECKING:
    from sklearn.utils import Tags
    from typing_extensions import Self

VECTOR_SUFFIXES = (".vec", ".txt", ".bin", ".sm", ".dm")


@dataclass(frozen=True, kw_only=True)
class Epoch:
    """The statistics of one pass over the data.

    `words_per_second` counts every token read, including those that subsampling drops.
    """

    number: int
    loss: float
    seconds: float
    words_per_second: float
    validation_loss: float | None = None
    validation_accuracy: float | None = None


class Fitted(Protocol):
    """What a model has learned."""

    settings: dict[str, Any]  # Those that it was trained with, whatever has been set since.


AnyFitted = TypeVar("AnyFitted", bound=Fitted)


class Estimator(Settings, abc.ABC, Generic[AnyFitted]):
    """Whatever has settings, is fitted, and is saved."""

    _kind: ClassVar[str]  # Its key in the registry.
    _fitted: AnyFitted | None = None

    @abc.abstractmethod
    def _contents(self) -> _storage.Contents:
        """The records and arrays of its file. One record is "settings"."""

    @abc.abstractmethod
    def _restore(self, stored: _storage.Stored) -> AnyFitted:
        """What was learned, from a file whose settings the model has already."""

    @abc.abstractmethod
    def _summary(self) -> dict[str, object]:
        """A few facts about what was learned. A count's name starts with `n_`."""

    def save(self, path: PathLike) -> None:
        """Writes the fitted model as a .vsm file."""
        self._check_target(path)
        _storage.write(path, self._kind, *self._contents())

    def _check_target(self, path: PathLike) -> None:
        refuse_vector_suffix(path, has_vectors=hasattr(type(self), "vectors"))

    @classmethod
    def load(cls, path: PathLike) -> "Self":
        """Opens a saved model or a checkpoint."""
        return cls._from_stored(_storage.read(path))

    @classmethod
    def _from_stored(cls, stored: _storage.Stored) -> "Self":
        stored.require_kind(cls._kind)
        model = settings_in(stored, cls)
        model._fitted = model._restore(stored)
        return model

    def _require_fitted(self) -> AnyFitted:
        if self._fitted is None:
            name = type(self).__name__
            raise NotFittedError(f"this {name} has learned nothing yet; call fit first")
        return self._fitted

    def _place(self, device: str, threads: int | None) -> None:
        if "device" not in self._declared and device not in ("auto", "cpu"):
            raise SettingError(f"a model of the kind {self._kind} runs only on the CPU")
        wanted = {"device": device, "threads": threads}
        self.set_params(**{name: wanted[name] for name in wanted if name in self._declared})

    def __getstate__(self) -> dict[str, Any]:
        """A pickle or a copy holds what a file would, since kernels and layers cannot be copied."""
        if self._fitted is None:
            return vars(self)
        return vars(self) | {"_fitted": _storage.in_memory(self._kind, *self._contents())}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if stored := state.get("_fitted"):
            self._fitted = self._from_stored(stored)._fitted

    def __sklearn_clone__(self) -> "Self":
        return self._changed()

    def __sklearn_is_fitted__(self) -> bool:
        return self._fitted is not None

    def __sklearn_tags__(self) -> "Tags":
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            input_tags=InputTags(two_d_array=False, string=True),
        )

    def __repr__(self) -> str:
        if self._fitted is None:
            return super().__repr__()
        return f"<{super().__repr__()}: {in_words(self._summary())}>"

    def _repr_html_(self) -> str:
        caption = type(self).__name__
        if self._fitted is not None:
            caption += f": {in_words(self._summary())}"
        settings = _tables.as_html(caption, (), self.get_params().items())
        if not (history := getattr(self, "history", None)):
            return settings
        names = [name for name, value in vars(history[0]).items() if value is not None]
        header = [name.replace("_", " ") for name in names]
        rows = ([f"{round(getattr(epoch, name), 4):,}" for name in names] for epoch in history)
        return settings + _tables.as_html("Epochs", header, rows)


class Model(Estimator[AnyFitted]):
    """An estimator that trains in epochs, on any device, under a `Supervisor`."""

    seed: int = setting(1, "The random seed.", at_least=0, at_most=2**63 - 1)
    device: str = setting(
        "auto",
        "Where to run: cpu, cuda, cuda:N, or auto to use a GPU when it helps.",
        pattern=DEVICE_PATTERN,
    )
    threads: int | None = with_default(ThreadSettings, "threads", None)

    _may_change_on_resume: ClassVar[tuple[str, ...]] = ("device", "threads")

    @property
    @abc.abstractmethod
    def history(self) -> list[Epoch]: ...

    @property
    def _wanted_device(self) -> str:
        return self.device

    def _require_settings_of(self, checkpoint: _storage.Stored) -> None:
        """A setting that is newer than the checkpoint is not compared."""
        checkpoint.require_kind(self._kind)
        saved = settings_in(checkpoint, type(self))
        for name, former in FORMER_DEFAULTS.get(type(self).__name__, {}).items():
            if name not in vars(self) and getattr(saved, name) == former:
                setattr(self, name, former)
        for name in checkpoint.record("settings", dict[str, Any]):
            before = getattr(saved, name)
            present = getattr(self, name)
            if before != present and name not in self._may_change_on_resume:
                raise SettingError(
                    f"{checkpoint.name} was trained with {name}={before!r}, not {present!r}"
                )


def settings_in(stored: _storage.Stored, kind: type[AnySettings]) -> AnySettings:
    values = stored.record("settings", dict[str, Any])
    for name, declared in kind._declared.items():
        if declared.instance_of and isinstance(values.get(name), dict):
            values[name] = stored.record_in("settings", name, declared.instance_of)
    try:
        return kind(**values)
    except SettingError as error:
        raise stored.damaged(str(error)) from None


def refuse_vector_suffix(path: PathLike, has_vectors: bool = False) -> None:
    if _files.suffix_of(path) in VECTOR_SUFFIXES:
        remedy = "use model.vectors.save for its word vectors" if has_vectors else "rename it"
        raise SettingError(f"a model is saved as .vsm, not as {path}; {remedy}")


def in_words(summary: Mapping[str, object]) -> str:
    """`{"n_words": 1200, "dim": 50}` is "1,200 words, dim 50"."""
    phrases = []
    for name, value in summary.items():
        label = name.removeprefix("n_").removeprefix("is_").replace("_", " ")
        if isinstance(value, bool):
            if not value:
                phrases.append(f"not {label}")
        elif name.startswith("n_") and isinstance(value, int | list):
            count = sum(value) if isinstance(value, list) else value
            phrases.append(f"{count:,} {label.removesuffix('s') if count == 1 else label}")
        elif isinstance(value, list):
            phrases.append(f"{label} {'/'.join(map(str, value))}")
        else:
            phrases.append(
                f"{label} {value:.4g}" if isinstance(value, float) else f"{label} {value}"
            )
    return ", ".join(phrases)


def history_summary(history: list[Epoch]) -> dict[str, object]:
    if not history:
        return {"n_epochs": 0}
    return {"n_epochs": len(history), "loss": history[-1].loss}
