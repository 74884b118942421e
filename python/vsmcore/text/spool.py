"""An array that grows in memory while it is small, and on disk after that."""

import mmap
import tempfile
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vsmcore._files import file_errors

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
