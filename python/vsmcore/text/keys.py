"""The keys of a table's rows: all strings or all integers."""

import collections
import itertools
import math
import re
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from vsmcore._caching import cached_property
from vsmcore._errors import DataError, UnknownKeyError, offer, quoted
from vsmcore._storage import Arrays, Stored
from vsmcore.text.tokenizer import PHRASE_DELIMITER, Tokenizer

Key = str | int

_LONGEST_CORRECTED = 50


class _KeyList(list[Any]):
    """Handed out without a copy, so sorting it would give every row another's key."""

    def _refuse(self, *_: Any, **__: Any) -> NoReturn:
        raise TypeError("keys are read-only; copy them with list(keys)")

    append = clear = extend = insert = pop = remove = reverse = sort = _refuse
    __delitem__ = __iadd__ = __imul__ = __setitem__ = _refuse

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)


class Keys:
    """Held as the arrays of a .vsm file, and turned into objects only on first use."""

    def __init__(self, arrays: Arrays, tokenizer: Tokenizer) -> None:
        self.arrays = arrays
        self.tokenizer = tokenizer

    @classmethod
    def of_utf8(
        cls, utf8: NDArray[np.uint8], ends: NDArray[np.int64], tokenizer: Tokenizer
    ) -> "Keys":
        return cls({"keys.utf8": utf8, "keys.ends": ends}, tokenizer)

    @classmethod
    def of_integers(cls, integers: NDArray[np.int64]) -> "Keys":
        return cls({"keys.integers": integers}, Tokenizer())

    @classmethod
    def of(cls, keys: Iterable[Any], tokenizer: Tokenizer) -> "Keys":
        keys = list(keys)
        if all(isinstance(key, str) for key in keys):
            encoded = [key.encode("utf-8", "surrogatepass") for key in keys]
            ends = np.cumsum(np.fromiter(map(len, encoded), np.int64, len(encoded)))
            packed = cls.of_utf8(np.frombuffer(b"".join(encoded), np.uint8), ends, tokenizer)
            packed.in_order = _KeyList(map(str.__str__, keys))  # Plain strings, not subclasses.
            return packed
        if not all(is_integer(key) and -(2**63) <= int(key) < 2**63 for key in keys):
            raise DataError("keys must be all strings or all 64-bit integers")
        return cls.of_integers(np.array([int(key) for key in keys], np.int64))

    @classmethod
    def from_stored(cls, stored: Stored) -> "Keys":
        if "keys.integers" in stored.arrays:
            return cls.of_integers(stored.array("keys.integers", np.int64, None))
        ends = stored.array("keys.ends", np.int64, None)
        utf8 = stored.array("keys.utf8", np.uint8, None)
        if np.any(np.diff(ends, prepend=0) < 0) or ends.max(initial=0) != len(utf8):
            raise stored.damaged("its keys overlap")
        return cls.of_utf8(utf8, ends, stored.record("tokenizer", Tokenizer))

    @property
    def are_integers(self) -> bool:
        return "keys.integers" in self.arrays

    @cached_property
    def in_order(self) -> list[Any]:
        if self.are_integers:
            return _KeyList(self.arrays["keys.integers"].tolist())
        utf8 = self.arrays["keys.utf8"].tobytes()
        bounds = itertools.pairwise([0, *self.arrays["keys.ends"].tolist()])
        try:
            return _KeyList(
                utf8[start:end].decode("utf-8", "surrogatepass") for start, end in bounds
            )
        except UnicodeDecodeError:
            raise DataError("the file is damaged: a key is not UTF-8") from None

    @cached_property
    def rows(self) -> Mapping[Key, int]:
        return dict(zip(self.in_order, itertools.count()))

    def __len__(self) -> int:
        return len(self.arrays["keys.integers" if self.are_integers else "keys.ends"])

    def head(self, count: int) -> "Keys":
        """The first `count` keys."""
        if count == len(self):  # So that they are turned into objects only once.
            return self
        if self.are_integers:
            return Keys.of_integers(self.arrays["keys.integers"][:count])
        ends = self.arrays["keys.ends"][:count]
        return Keys.of_utf8(self.arrays["keys.utf8"][: ends.max(initial=0)], ends, self.tokenizer)

    def find(self, key: object) -> int | None:
        """The row of `key`, or of the form that the tokeniser would have given it."""
        if isinstance(key, str):
            row = self.rows.get(key, self.rows.get(self.tokenizer._fold(key)))
            if row is None and self.tokenizer._phrases:
                return self.rows.get(PHRASE_DELIMITER.join(self.tokenizer.tokenize(key)))
            return row
        return self.rows.get(key) if is_integer(key) else None  # type: ignore[call-overload]

    def as_typed(self, word: str) -> Key:
        """The key that text on a command line or in a file stands for."""
        return int(word) if self.are_integers and re.fullmatch(r"-?\d{1,19}", word) else word

    def row_of(self, key: object) -> int:
        if (row := self.find(key)) is None:
            shown = quoted(str(key)) if isinstance(key, str) else key
            raise UnknownKeyError(f"{shown} is not in the vocabulary{self._hint_for(key)}")
        return row

    def _hint_for(self, key: object) -> str:
        if self.are_integers:
            return "" if is_integer(key) else ", whose keys are integers"
        if not isinstance(key, str):
            return ", whose keys are strings"
        if self.tokenizer._is_subword:
            # After another word, a word's first piece has the mark of the space before it.
            pieces = self.tokenizer.tokenize(f"a {key}")[1:]
            is_one_piece = len(pieces) == 1 and pieces[0] in self.rows
            return ", whose keys are subword pieces" + offer(pieces if is_one_piece else [])
        if cased := [form for form in (key.lower(), key.title(), key.upper()) if form in self.rows]:
            return offer(cased[:1])
        return offer(sorted(self._one_edit_from(key), key=self.rows.__getitem__)[:3])

    def _one_edit_from(self, word: str) -> set[str]:
        """Looks up each near spelling, since programs catch this error in loops."""
        if len(word) > _LONGEST_CORRECTED:
            return set()
        letters = {"", *word, *self._common_letters}
        spellings: set[str] = set()
        for cut in range(len(word) + 1):
            before = word[:cut]
            after = word[cut:]
            spellings.add(before + after[1:2] + after[:1] + after[2:])
            if len(word) > 1:  # Any character is one substitution from any other.
                spellings.update(before + letter + after[1:] for letter in letters)
            spellings.update(before + letter + after for letter in letters)
        return {spelling for spelling in spellings if spelling in self.rows}

    @cached_property
    def _common_letters(self) -> list[str]:
        counts = collections.Counter("".join(self.in_order[:5000]))
        return [letter for letter, _ in counts.most_common(60)]


def is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def is_missing(value: object) -> bool:
    """As pandas and Arrow write an empty cell."""
    is_nan = isinstance(value, float | np.floating) and math.isnan(value)
    return value is None or is_nan or type(value).__name__ == "NAType"
