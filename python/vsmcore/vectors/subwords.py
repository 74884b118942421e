"""Vectors of character n-grams, from which any word gets one (Bojanowski et al. 2017)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._cpu import subword_buckets
from vsmcore._ragged import Ragged
from vsmcore.backend import choose_device, nn_kernels
from vsmcore.backend.nn_kernels import Bags
from vsmcore.backend.parallel import runs_of
from vsmcore.text.keys import Keys

MOST_CHARACTERS = 100
MOST_BUCKETS = 1 << 30

_PARTS_PER_BLOCK = 1 << 18


def mean_rows(
    parts: Ragged, table: NDArray[np.float32], out: NDArray[np.float32] | None = None
) -> NDArray[np.float32]:
    """The mean of each word's rows, or zeros. `out` may be the words' own rows of `table`."""
    cpu = choose_device("cpu")
    sizes = np.maximum(parts.lengths, 1)
    means = np.empty((len(parts), table.shape[1]), np.float32) if out is None else out
    all_bags = Bags.of_ragged(cpu, parts.with_ids(parts.ids.view(np.int32)))
    for run in runs_of(parts.offsets, _PARTS_PER_BLOCK):
        bags = all_bags.take(np.arange(run.start, run.stop, dtype=np.int32))
        means[run] = nn_kernels.sum_rows(cpu, bags, table) / sizes[run, None]
    return means


def after_own_rows(parts: Ragged) -> Ragged:
    """For a table that has a row for each word, and then the rows of `parts`."""
    words = np.arange(len(parts), dtype=np.uint32)
    rows = np.insert(parts.ids + np.uint32(len(words)), parts.offsets[:-1], words)
    return Ragged.from_lengths(rows, parts.lengths + 1)


@dataclass(frozen=True)
class Hashing:
    """How a word is cut into n-grams, and how many buckets they share."""

    shortest: int
    longest: int
    n_buckets: int

    def is_valid(self) -> bool:
        has_lengths = 1 <= self.shortest <= self.longest <= MOST_CHARACTERS
        return has_lengths and 1 <= self.n_buckets <= MOST_BUCKETS

    def buckets_of(self, words: Keys) -> Ragged:
        letters = words.arrays["keys.utf8"], words.arrays["keys.ends"]
        offsets, buckets = subword_buckets(*letters, self.shortest, self.longest, self.n_buckets)
        return Ragged(buckets, offsets)


@dataclass(frozen=True)
class Subwords:
    """Only the buckets that occurred in training have rows. Without `buckets`, all do."""

    hashing: Hashing
    buckets: NDArray[np.uint32] | None  # In increasing order.
    matrix: NDArray[np.floating]

    def parts_of(self, words: Keys) -> Ragged:
        parts = self.hashing.buckets_of(words)
        if self.buckets is None:
            return parts
        rows = np.searchsorted(self.buckets, parts.ids).astype(np.uint32)
        is_known = rows < len(self.buckets)
        is_known[is_known] = self.buckets[rows[is_known]] == parts.ids[is_known]
        return parts.with_ids(rows).where(is_known)

    def vectors_for(self, words: Keys) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
        """The mean of each word's n-grams, and whether it has any."""
        parts = self.parts_of(words)
        distinct, places = np.unique(parts.ids, return_inverse=True)
        table = self.matrix[distinct].astype(np.float32, copy=False)
        return mean_rows(parts.with_ids(places.astype(np.uint32)), table), parts.lengths > 0

    def contents(self) -> tuple[dict[str, object], _storage.Arrays]:
        listed = {} if self.buckets is None else {"subwords.buckets": self.buckets}
        return {"subwords": self.hashing}, {"subwords.vectors": self.matrix, **listed}

    @classmethod
    def inside(cls, stored: _storage.Stored, like: NDArray[np.floating]) -> "Subwords | None":
        """Its vectors have the type and the dimension of those of `like`."""
        if "subwords.vectors" not in stored.arrays:
            return None
        hashing = stored.record("subwords", Hashing)
        buckets = None
        if "subwords.buckets" in stored.arrays:
            buckets = stored.array("subwords.buckets", np.uint32, None)
        if not hashing.is_valid() or (buckets is not None and np.any(buckets[1:] <= buckets[:-1])):
            raise stored.damaged("its subwords are out of range")
        size = hashing.n_buckets if buckets is None else len(buckets)
        matrix = stored.mapped_array("subwords.vectors", like.dtype, size, like.shape[1])
        return cls(hashing, buckets, matrix)
