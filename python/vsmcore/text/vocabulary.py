"""Words with their ids and counts."""

import collections
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore._storage import Arrays, Stored
from vsmcore.text.keys import Key, Keys
from vsmcore.text.tokenizer import Tokenizer


class Vocabulary:
    """Maps each word to its id. Ids run from the most frequent word down, ties in reading order."""

    def __init__(self, keys: Keys, counts: NDArray[np.int64]) -> None:
        """Private: a `Corpus` and a fitted model each have one."""
        self._keys = keys
        self._counts = counts.view()
        self._counts.flags.writeable = False

    @property
    def keys(self) -> list[Any]:
        """The words, in order of id."""
        return self._keys.in_order

    @property
    def counts(self) -> NDArray[np.int64]:
        """How often each word occurs, in order of id."""
        return self._counts

    @property
    def tokenizer(self) -> Tokenizer:
        """The tokeniser that produced these words, and that is applied to queries."""
        return self._keys.tokenizer

    def count(self, key: Key) -> int:
        """How often `key` occurs."""
        return int(self._counts[self[key]])

    def __getitem__(self, key: Key) -> int:
        return self._keys.row_of(key)

    def __contains__(self, key: object) -> bool:
        return self._keys.find(key) is not None

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys)

    def __len__(self) -> int:
        return len(self._counts)

    def __repr__(self) -> str:
        return f"<Vocabulary of {len(self):,} words>"

    def _head(self, size: int) -> "Vocabulary":
        return Vocabulary(self._keys.head(size), self._counts[:size])

    @classmethod
    def _united(cls, parts: "list[Vocabulary]") -> "Vocabulary":
        """All their words, with the counts added up."""
        counts: collections.Counter[Any] = collections.Counter()
        for part in parts:
            counts.update(dict(zip(part.keys, part.counts.tolist(), strict=True)))
        keys, totals = zip(*counts.most_common(), strict=True)
        return cls(Keys.of(keys, parts[0]._keys.tokenizer), np.array(totals, np.int64))

    def _trimmed(self, min_count: int, max_vocabulary: int | None) -> "Vocabulary":
        size = int(np.count_nonzero(self._counts >= min_count))
        if size == 0:
            raise DataError(
                f"no word reaches min_count={min_count}: the highest count is {self._counts[0]}; "
                "lower min_count or add text"
            )
        return self._head(min(size, max_vocabulary or size))

    def _arrays(self) -> Arrays:
        return {**self._keys.arrays, "counts": self._counts}

    @classmethod
    def _from_stored(cls, stored: Stored, least_count: int = 1) -> "Vocabulary":
        keys = Keys.from_stored(stored)
        counts = stored.array("counts", np.int64, len(keys))
        if len(counts) == 0 or counts[-1] < least_count or np.any(counts[:-1] < counts[1:]):
            raise stored.damaged("its counts are not in order")
        if counts.sum(dtype=np.float64) > 2**56:  # Several models' must add up in 64 bits.
            raise stored.damaged("its counts are too large")
        return cls(keys, counts)
