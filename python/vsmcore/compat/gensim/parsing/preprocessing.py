"""gensim's simple filters of text. Each takes a string or UTF-8 bytes, and returns a string."""

import re
import string
from collections.abc import Iterable

from vsmcore.compat.gensim.utils import to_unicode

__all__ = [
    "lower_to_unicode",
    "remove_short_tokens",
    "split_alphanum",
    "split_on_space",
    "strip_multiple_whitespaces",
    "strip_non_alphanum",
    "strip_numeric",
    "strip_punctuation",
    "strip_short",
    "strip_tags",
]

_TAG = re.compile("<[^>]+>")
_PUNCTUATION = re.compile(f"[{re.escape(string.punctuation)}]+")
_DIGITS = re.compile("[0-9]+")
_NOT_ALPHANUMERIC = re.compile(r"\W")
_WHITE_SPACE = re.compile(r"\s+")
_BETWEEN_LETTER_AND_DIGIT = re.compile("(?<=[a-z])(?=[0-9])|(?<=[0-9])(?=[a-z])")


def strip_tags(s: str | bytes) -> str:
    """Deletes whatever stands in angle brackets."""
    return _TAG.sub("", to_unicode(s))


def strip_punctuation(s: str | bytes) -> str:
    """Replaces each run of ASCII punctuation with a space."""
    return _PUNCTUATION.sub(" ", to_unicode(s))


def strip_numeric(s: str | bytes) -> str:
    """Deletes the ASCII digits."""
    return _DIGITS.sub("", to_unicode(s))


def strip_non_alphanum(s: str | bytes) -> str:
    """Replaces each character but letters, digits and `_` with a space."""
    return _NOT_ALPHANUMERIC.sub(" ", to_unicode(s))


def strip_multiple_whitespaces(s: str | bytes) -> str:
    """Replaces each run of white space with one space."""
    return _WHITE_SPACE.sub(" ", to_unicode(s))


def strip_short(s: str | bytes, minsize: int = 3) -> str:
    """Deletes the words of fewer than `minsize` characters."""
    return " ".join(remove_short_tokens(to_unicode(s).split(), minsize))


def remove_short_tokens(tokens: Iterable[str], minsize: int = 3) -> list[str]:
    """The tokens of at least `minsize` characters."""
    return [token for token in tokens if len(token) >= minsize]


def split_alphanum(s: str | bytes) -> str:
    """Puts a space wherever a digit meets a letter from a to z."""
    return _BETWEEN_LETTER_AND_DIGIT.sub(" ", to_unicode(s))


def lower_to_unicode(text: str | bytes, encoding: str = "utf8", errors: str = "strict") -> str:
    """In lower case. Of bytes, only the ASCII letters change."""
    return to_unicode(text.lower(), encoding, errors)


def split_on_space(s: str | bytes) -> list[str]:
    """The pieces between spaces. Other white space is dropped only at the two ends."""
    return list(filter(None, to_unicode(s).strip().split(" ")))
