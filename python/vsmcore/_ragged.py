"""Sequences of ids, of any lengths, in two flat arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK = 1 << 18


@dataclass(frozen=True, eq=False)
class Ragged:
    """Sequence i is `ids[offsets[i]:offsets[i + 1]]`. The arrays may be mapped from a file."""

    ids: NDArray[Any]
    offsets: NDArray[np.int64]

    @classmethod
    def from_lengths(cls, ids: NDArray[Any], lengths: NDArray[np.integer] | list[int]) -> "Ragged":
        offsets = np.zeros(len(lengths) + 1, np.int64)
        np.cumsum(lengths, out=offsets[1:])
        return cls(ids, offsets)

    @classmethod
    def concatenate(cls, parts: Iterable["Ragged"]) -> "Ragged":
        listed = list(parts)
        if len(listed) == 1:
            return listed[0]
        ids = np.concatenate([np.zeros(0, np.int32), *(part.ids for part in listed)])
        lengths = np.concatenate([np.zeros(0, np.int64), *(part.lengths for part in listed)])
        return cls.from_lengths(ids, lengths)

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @property
    def lengths(self) -> NDArray[np.int64]:
        return self.offsets[1:] - self.offsets[:-1]

    def __getitem__(self, rows: slice) -> "Ragged":
        """Consecutive sequences. The ids are not copied."""
        start, stop, _ = rows.indices(len(self))
        offsets = self.offsets[start : stop + 1]
        return Ragged(self.ids[offsets[0] : offsets[-1]], offsets - offsets[0])

    def take(self, rows: NDArray[np.integer]) -> "Ragged":
        """The sequences with these numbers, in this order."""
        starts = self.offsets[rows]
        lengths = self.offsets[rows + 1] - starts
        return Ragged.from_lengths(self.ids[ranges(starts, lengths)], lengths)

    def with_ids(self, ids: NDArray[Any]) -> "Ragged":
        return Ragged(ids, self.offsets)

    def where(self, is_kept: NDArray[np.bool_]) -> "Ragged":
        """Every sequence, with only the ids at which `is_kept` is true."""
        return Ragged(self.ids[is_kept], np.append(0, is_kept.cumsum())[self.offsets])

    def with_row_numbers(self) -> NDArray[np.int64]:
        """For each 32-bit id, one integer that sorts by its sequence and then by the id."""
        pairs = (np.arange(len(self), dtype=np.int64) << 32).repeat(self.lengths)
        pairs += self.ids
        return pairs

    def without_empty(self) -> "Ragged":
        return Ragged(self.ids, self.offsets[np.append(True, self.lengths > 0)])

    def is_valid(self) -> bool:
        """Whether the offsets rise from 0 to the number of ids. It needs little memory."""
        offsets = self.offsets
        if offsets.ndim != 1 or len(offsets) < 2 or offsets[0] != 0:
            return False
        blocks = (offsets[start : start + _BLOCK + 1] for start in range(0, len(offsets), _BLOCK))
        return offsets[-1] == len(self.ids) and all(
            np.all(block[:-1] <= block[1:]) for block in blocks
        )


def ranges(starts: NDArray[np.integer], lengths: NDArray[np.integer]) -> NDArray[np.int64]:
    """`arange(start, start + length)` for each pair, end to end."""
    shifts: NDArray[np.int64] = (starts - lengths.cumsum() + lengths).repeat(lengths)
    return shifts + np.arange(len(shifts))
