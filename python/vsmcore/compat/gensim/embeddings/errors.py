"""Errors that are vsmcore's, and also of the type that gensim raises in the same case."""

from vsmcore._errors import DataError, NotFittedError


class NoVocabularyError(NotFittedError, DataError, RuntimeError):
    """The model has no words, or lacks the weights that the call needs."""


class TokenTypeError(DataError, TypeError):
    """A corpus holds something other than lists of words."""


class EmptyListError(DataError, ZeroDivisionError):
    """A mean of no words was asked for."""


class WrongClassError(DataError, AttributeError):
    """A file was saved by another class than the one that is to load it."""


class UnsupportedError(DataError, NotImplementedError):
    """gensim cannot do it either."""


class CutShortError(DataError, EOFError):
    """A file does not have the rows that its header promises."""


class UndecodableError(DataError, UnicodeDecodeError):
    """A key is not in the file's encoding."""

    def __init__(self, message: str, cause: UnicodeDecodeError) -> None:
        UnicodeDecodeError.__init__(self, *cause.args)
        self._message = message

    def __str__(self) -> str:
        return self._message

    def __reduce__(self) -> tuple[object, ...]:
        return type(self), (self._message, UnicodeDecodeError(*self.args))
