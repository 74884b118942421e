"""Which character n-grams have rows in a table."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._ragged import Ragged
from vsmcore.text import Vocabulary
from vsmcore.text.keys import Keys
from vsmcore.vectors.subwords import Hashing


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
