"""An array that grows in memory while it is small, and on disk after that."""

import mmap
import tempfile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vsmcore._files import file_errors
from vsmcore._ragged import Ragged

MEMORY_BYTES = 8 << 20


class Spool:
    def __init__(self, dtype: DTypeLike) -> None:
        self._dtype = np.dtype(dtype)
        self._file = tempfile.SpooledTemporaryFile(MEMORY_BYTES)  # noqa: SIM115
        self._name = f"a temporary file in {tempfile.gettempdir()} (TMPDIR moves it)"

    def append(self, values: NDArray[Any]) -> None:
        with file_errors("write", self._name):
            self._file.write(np.ascontiguousarray(values, self._dtype).data)
            self._file.flush()

    def array(self) -> NDArray[Any]:
        """All the values, writable. The array outlives the spool."""
        if self._file.tell() > MEMORY_BYTES:
            return np.frombuffer(mmap.mmap(self._file.fileno(), 0), self._dtype)
        self._file.seek(0)
        return np.frombuffer(bytearray(self._file.read()), self._dtype)

    def __enter__(self) -> "Spool":
        return self

    def __exit__(self, *_: object) -> None:
        with file_errors("write", self._name):
            self._file.close()


class RaggedSpool:
    """Sequences of 32-bit ids that grow in the same way."""

    def __init__(self) -> None:
        self._ids = Spool(np.int32)
        self._offsets = Spool(np.int64)
        self._offsets.append(np.zeros(1))
        self._n_ids = 0

    def append(self, sequences: Ragged) -> None:
        self.append_ids(sequences.ids, sequences.offsets[1:] + self._n_ids)

    def append_ids(self, ids: NDArray[np.integer], ends: NDArray[np.integer]) -> None:
        """`ends` count from the first id of all, so a sequence may span several calls."""
        self._ids.append(ids)
        self._offsets.append(ends)
        self._n_ids += len(ids)

    def ragged(self) -> Ragged:
        """All the sequences, writable. They outlive the spool."""
        return Ragged(self._ids.array(), self._offsets.array())

    def __enter__(self) -> "RaggedSpool":
        return self

    def __exit__(self, *_: object) -> None:
        with self._ids, self._offsets:
            pass
