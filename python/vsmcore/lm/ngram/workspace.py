"""Large arrays under a memory budget, and threads to work through them in blocks."""

import math
import mmap
import os
import tempfile
import weakref
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vsmcore._files import file_errors
from vsmcore.backend.cores import useful_threads
from vsmcore.backend.memory import aligned_zeros, allowed_memory, require_workable_budget
from vsmcore.backend.parallel import do_in_parallel, in_parallel, runs_of, slices_of

Result = TypeVar("Result")

_SMALL_BYTES = 1 << 16
_PAGES_AT_ONCE = 4096
_BYTES_PER_ITEM = 64  # Of the temporary arrays that a block's work makes.


class Workspace:
    """Arrays take half the budget, and then are mapped from temporary files that have no names."""

    def __init__(self, memory: int | None, threads: int | None) -> None:
        self.memory = memory or allowed_memory() // 2
        self.threads = useful_threads(threads)
        self.block = min(max(self.memory // (8 * _BYTES_PER_ITEM * self.threads), 256), 1 << 17)
        self._held: weakref.WeakValueDictionary[object, Any] = weakref.WeakValueDictionary()

    def zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        shape = shape if isinstance(shape, tuple) else (shape,)
        n_bytes = math.prod(shape) * np.dtype(dtype).itemsize
        if n_bytes <= _SMALL_BYTES:
            return np.zeros(shape, dtype)
        require_workable_budget(self.memory)
        in_use = sum(getattr(held(), "nbytes", 0) for held in self._held.valuerefs())
        if in_use + n_bytes <= self.memory // 2:
            array: NDArray[Any] = aligned_zeros(np, shape, dtype)
            self._held[object()] = array.base
            return array
        name = f"a temporary file in {tempfile.gettempdir()} (TMPDIR moves it)"
        with file_errors("write", name), tempfile.TemporaryFile() as file:
            # Writing to a mapped page that the disk has no room for would kill the process.
            if hasattr(os, "posix_fallocate"):
                os.posix_fallocate(file.fileno(), 0, n_bytes)
            file.truncate(n_bytes)
            return np.frombuffer(mmap.mmap(file.fileno(), 0), dtype).reshape(shape)

    def touched_zeros(self, shape: int | tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
        """For an array that one thread will fill. All of them wait for its pages to be cleared."""
        array = self.zeros(shape, dtype)
        pages = array.reshape(-1).view(np.uint8)[:: mmap.PAGESIZE]
        blocks = slices_of(len(pages), _PAGES_AT_ONCE)
        threads = self.threads if len(pages) > _PAGES_AT_ONCE else 1
        do_in_parallel(lambda block: np.copyto(pages[block], np.uint8(0)), blocks, threads)
        return array

    def blocks(self, size: int) -> Iterator[slice]:
        return slices_of(size, self.block)

    def for_blocks(self, size: int, work: Callable[[slice], object]) -> None:
        do_in_parallel(work, self.blocks(size), self._threads_for(size))

    def each_block(self, size: int, work: Callable[[slice], Result]) -> Iterator[Result]:
        """The results in order. Other threads work ahead while the caller uses each."""
        return in_parallel(work, self.blocks(size), self._threads_for(size))

    def for_contexts(
        self, starts: NDArray[np.uint32], work: Callable[[slice, slice], object]
    ) -> None:
        """Calls `work` with ranges of contexts, each with the range of their n-grams."""

        def on_run(contexts: slice) -> None:
            work(contexts, slice(int(starts[contexts.start]), int(starts[contexts.stop])))

        do_in_parallel(on_run, runs_of(starts, self.block), self._threads_for(int(starts[-1])))

    def computed(
        self, size: int, dtype: DTypeLike, block_of: Callable[[slice], ArrayLike]
    ) -> NDArray[Any]:
        result = self.zeros(size, dtype)

        def fill(block: slice) -> None:
            result[block] = block_of(block)

        self.for_blocks(size, fill)
        return result

    def taken(self, values: NDArray[Any], rows: NDArray[np.uint32]) -> NDArray[Any]:
        return self.computed(len(rows), values.dtype, lambda block: values.take(rows[block]))

    def _threads_for(self, size: int) -> int:
        return self.threads if size > self.block else 1
