"""Vectors of character n-grams, from which any word gets one (Bojanowski et al. 2017)."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._cpu import subword_buckets
from vsmcore.backend import choose_device, nn_kernels
from vsmcore.backend.nn_kernels import Lists
from vsmcore.backend.parallel import runs_of
from vsmcore.text.keys import Keys

MOST_CHARACTERS, MOST_BUCKETS = 100, 1 << 30

_PARTS_PER_BLOCK = 1 << 18


class Parts(NamedTuple):
    """Word i has `rows[offsets[i]:offsets[i + 1]]`."""

    offsets: NDArray[np.int64]
    rows: NDArray[np.uint32]

    def only(self, is_kept: NDArray[np.bool_]) -> "Parts":
        return Parts(np.append(0, is_kept.cumsum())[self.offsets], self.rows[is_kept])

    def after_own_rows(self) -> "Parts":
        """For a table that has a row for each word, and then these rows."""
        words = np.arange(len(self.offsets) - 1, dtype=np.uint32)
        rows = np.insert(self.rows + np.uint32(len(words)), self.offsets[:-1], words)
        return Parts(self.offsets + np.arange(len(self.offsets)), rows)

    def means(self, table: NDArray[np.float32], out: Any = None) -> NDArray[np.float32]:
        """`out` may be the words' own rows of `table`. A word with no parts gets zeros."""
        cpu, sizes = choose_device("cpu"), np.diff(self.offsets)
        means = np.empty((len(sizes), table.shape[1]), np.float32) if out is None else out
        lists = Lists.on(cpu, self.rows.view(np.int32), self.offsets)
        for run in runs_of(self.offsets, _PARTS_PER_BLOCK):
            bags = lists.bags(np.arange(run.start, run.stop, dtype=np.int32))
            means[run] = nn_kernels.sum_rows(cpu, bags, table) / np.maximum(sizes[run, None], 1)
        return means


@dataclass(frozen=True)
class Hashing:
    """How a word is cut into n-grams, and how many buckets they share."""

    shortest: int
    longest: int
    n_buckets: int

    def is_valid(self) -> bool:
        has_lengths = 1 <= self.shortest <= self.longest <= MOST_CHARACTERS
        return has_lengths and 1 <= self.n_buckets <= MOST_BUCKETS

    def buckets_of(self, words: Keys) -> Parts:
        letters = words.arrays["keys.utf8"], words.arrays["keys.ends"]
        return Parts(*subword_buckets(*letters, self.shortest, self.longest, self.n_buckets))


@dataclass(frozen=True)
class Subwords:
    """Only the buckets that training met have rows. Without `buckets`, all do."""

    hashing: Hashing
    buckets: NDArray[np.uint32] | None  # Rising.
    matrix: NDArray[Any]

    def parts_of(self, words: Keys) -> Parts:
        parts = self.hashing.buckets_of(words)
        if self.buckets is None:
            return parts
        rows = np.searchsorted(self.buckets, parts.rows).astype(np.uint32)
        is_known = rows < len(self.buckets)
        is_known[is_known] = self.buckets[rows[is_known]] == parts.rows[is_known]
        return Parts(parts.offsets, rows).only(is_known)

    def vectors_for(self, words: Keys) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The mean of each word's n-grams, and whether it has any."""
        offsets, rows = self.parts_of(words)
        distinct, places = np.unique(rows, return_inverse=True)
        table = self.matrix[distinct].astype(np.float32, copy=False)
        return Parts(offsets, places.astype(np.uint32)).means(table), np.diff(offsets) > 0

    def contents(self) -> tuple[dict[str, object], _storage.Arrays]:
        listed = {} if self.buckets is None else {"subwords.buckets": self.buckets}
        return {"subwords": self.hashing}, {"subwords.vectors": self.matrix, **listed}

    @classmethod
    def inside(cls, stored: _storage.Stored, like: NDArray[Any]) -> "Subwords | None":
        """Its vectors have the type and the dimension of those of `like`."""
        if "subwords.vectors" not in stored.arrays:
            return None
        hashing, buckets = stored.record("subwords", Hashing), None
        if "subwords.buckets" in stored.arrays:
            buckets = stored.array("subwords.buckets", np.uint32, None)
        if not hashing.is_valid() or (buckets is not None and np.any(buckets[1:] <= buckets[:-1])):
            raise stored.damaged("its subwords are out of range")
        size = hashing.n_buckets if buckets is None else len(buckets)
        matrix = stored.array("subwords.vectors", like.dtype, size, like.shape[1])
        return cls(hashing, buckets, matrix)
