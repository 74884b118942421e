"""Memory for interpreted machine code. It refuses an access that is misaligned or out of bounds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_ALIGNMENT = 256


class Memory:
    """Arrays laid out from `base`, with a gap after each."""

    def __init__(self, base: int, capacity: int) -> None:
        self._base = base
        self._bytes = np.zeros(capacity, np.uint8)
        self._is_allocated = np.zeros(capacity, bool)
        self._used = 0

    def place(self, array: NDArray[Any]) -> int:
        """Copies the array in, and returns its address."""
        start = self._used
        self._bytes[start : start + array.nbytes] = np.frombuffer(array.tobytes(), np.uint8)
        self._is_allocated[start : start + array.nbytes] = True
        self._used += (array.nbytes // _ALIGNMENT + 2) * _ALIGNMENT
        return self._base + start

    def array_at(self, address: int, like: NDArray[Any]) -> NDArray[Any]:
        start = address - self._base
        return self._bytes[start : start + like.nbytes].view(like.dtype).reshape(like.shape)

    def load(self, addresses: NDArray[np.int64], size: int) -> NDArray[np.uint8]:
        """A row of `size` bytes for each address."""
        return self._bytes[self._places(addresses, size)]

    def store(self, addresses: NDArray[np.int64], rows: NDArray[np.uint8]) -> None:
        self._bytes[self._places(addresses, rows.shape[1])] = rows

    def add(self, addresses: NDArray[np.int64], rows: NDArray[Any]) -> None:
        """Atomically, so an address may come twice."""
        places = self._places(addresses, rows.shape[1] * rows.itemsize)[:, :: rows.itemsize]
        np.add.at(self._bytes.view(rows.dtype), places // rows.itemsize, rows)

    def _places(self, addresses: NDArray[np.int64], size: int) -> NDArray[np.int64]:
        if (addresses % size).any():
            raise ValueError(f"a misaligned access of {size} bytes")
        places = (addresses - self._base)[:, None] + np.arange(size)
        if (places < 0).any() or not self._is_allocated[places].all():
            raise IndexError("an access outside every array")
        return places
