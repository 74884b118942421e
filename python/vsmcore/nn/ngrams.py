"""Character n-grams: the setting of their lengths, and which of them have rows in a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._ragged import Ragged
from vsmcore._settings import NUMBERS, setting
from vsmcore.text import Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.vectors.subwords import MOST_CHARACTERS, Hashing


def subwords_setting(default: tuple[int, int] | str, usual: tuple[int, int], help: str) -> Any:
    """A pair of lengths, or None. True stands for the `usual` ones, and 0 or False for None.

    It takes "auto" too, if that is its default.
    """
    takes_auto = default == "auto"

    def read(value: Any) -> Any:
        if takes_auto and isinstance(value, str) and value == "auto":
            return value
        lengths = list(usual) if value is True else NUMBERS[0](value)
        if lengths in ([0], [0, 0]):
            return None
        shortest, longest = lengths
        if shortest > longest:
            raise ValueError
        return shortest, longest

    wanted = f"the least and the most characters, such as {usual[0]},{usual[1]}, or 0 for none"
    reader = read, f"{wanted}, or 'auto'" if takes_auto else wanted
    return setting(default, help, at_least=1, at_most=MOST_CHARACTERS, reader=reader)


@dataclass(frozen=True, eq=False)
class Ngrams:
    """There is a row for each of `buckets`. Other n-grams share `n_shared` further rows, if any."""

    hashing: Hashing
    buckets: NDArray[np.uint32]  # In increasing order.
    n_shared: int = 0

    @classmethod
    def most_frequent(
        cls, words: Vocabulary, hashing: Hashing, limit: int, n_shared: int = 0
    ) -> "Ngrams":
        of_words = hashing.buckets_of(words._keys)
        buckets, numbers = np.unique(of_words.ids, return_inverse=True)
        counts = np.bincount(numbers, words.counts.repeat(of_words.lengths))
        kept = np.sort(np.argsort(-counts, kind="stable")[:limit])
        return cls(hashing, buckets[kept], n_shared)

    @property
    def n_rows(self) -> int:
        return len(self.buckets) + self.n_shared

    def rows_of(self, words: Keys) -> Ragged:
        of_words = self.hashing.buckets_of(words)
        rows = np.searchsorted(self.buckets, of_words.ids).astype(np.uint32)
        has_own_row = np.searchsorted(self.buckets, of_words.ids, "right") > rows
        if not self.n_shared:
            return of_words.with_ids(rows).where(has_own_row)
        shared = of_words.ids % np.uint32(self.n_shared) + np.uint32(len(self.buckets))
        return of_words.with_ids(np.where(has_own_row, rows, shared))

    def contents(self) -> _storage.Contents:
        records = {"ngrams.hashing": self.hashing, "ngrams.shared": self.n_shared}
        return records, {"ngrams.buckets": self.buckets}

    @classmethod
    def inside(cls, stored: _storage.Stored) -> "Ngrams | None":
        if "ngrams.buckets" not in stored.arrays:
            return None
        hashing = stored.record("ngrams.hashing", Hashing)
        buckets = stored.array("ngrams.buckets", np.uint32, None)
        ngrams = cls(hashing, buckets, stored.record("ngrams.shared", int))
        if not ngrams.is_valid():
            raise stored.damaged("its subwords are out of range")
        return ngrams

    def is_valid(self) -> bool:
        is_sorted = bool(np.all(self.buckets[:-1] < self.buckets[1:]))
        has_room = 0 <= self.n_shared <= self.hashing.n_buckets
        return self.hashing.is_valid() and is_sorted and has_room
