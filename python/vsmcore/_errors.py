"""The errors that a user can cause. Each is also the built-in that a caller would expect."""

import difflib
import functools
import importlib
import sys
from collections.abc import Iterable, Sequence
from typing import Any


class Error(Exception):
    """The base of every error that vsmcore raises on purpose. Its text is one line."""


class SettingError(Error, ValueError, TypeError):
    """A setting or an argument is unknown, of the wrong type, or out of range."""


class DataError(Error, ValueError):
    """The contents of a file, a corpus or an array cannot be used."""


class FileError(Error, OSError):
    """A file cannot be read or written."""


class MissingFileError(FileError, FileNotFoundError):
    """A file or a folder does not exist."""


class UnknownKeyError(Error, KeyError):
    """A word or an item is not in the vocabulary."""

    def __str__(self) -> str:
        return str(self.args[0])  # KeyError would quote it.


class NotFittedError(Error, ValueError, AttributeError):
    """A model was asked for a result before `fit`. scikit-learn's error of this name catches it."""

    def __new__(cls, *arguments: object) -> "NotFittedError":
        # scikit-learn is slow to import, and a program that catches its error has imported it.
        theirs = getattr(sys.modules.get("sklearn.exceptions"), "NotFittedError", None)
        kind = _joined(cls, theirs) if theirs else cls  # type: ignore[arg-type]
        return super().__new__(kind, *arguments)


@functools.cache
def _joined(ours: type[NotFittedError], theirs: type[Exception]) -> type[NotFittedError]:
    """A subclass of both. It is pickled as ours, since no module has it under its name."""
    if issubclass(ours, theirs):
        return ours
    members = {"__module__": ours.__module__, "__reduce__": lambda error: (ours, error.args)}
    return type(ours.__name__, (ours, theirs), members)


class DivergenceError(Error, FloatingPointError):
    """Training diverged, usually because the learning rate is too high."""


class DeviceError(Error, RuntimeError):
    """The device that was asked for is missing or too small."""


class MissingExtraError(Error, ImportError):
    """An optional package is not installed."""


def import_extra(module: str, extra: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise MissingExtraError(f"{error}; pip install 'vsmcore[{extra}]'") from None


def offer(spellings: Sequence[str]) -> str:
    """The end of a message that offers other spellings, or nothing if there are none."""
    return f"; did you mean {' or '.join(map(repr, spellings))}?" if spellings else ""


def did_you_mean(word: str, known: Iterable[str]) -> str:
    return offer(difflib.get_close_matches(word, list(known), n=3, cutoff=0.7))


def quoted(text: str, limit: int = 60) -> str:
    """A user's text, short enough for a one-line message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")
