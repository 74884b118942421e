"""A CRC-32 for each block of a file: made while it is written, and checked as it is needed."""

import contextlib
import mmap
import queue
import threading
import zlib
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError

# Part of the file format. Linux caches a write of this size in huge pages, which speed look-ups.
BLOCK_BYTES = 4 << 20
CHECKSUM_BYTES = 4
_MOST_BLOCKS_WAITING = 8

Bytes = NDArray[np.uint8]


def count_blocks(n_bytes: int) -> int:
    return -(-n_bytes // BLOCK_BYTES)


def write_with_checksums(stream: IO[bytes], pieces: Iterable[Bytes]) -> None:
    """Writes the pieces end to end, and then the checksum of each block, in one pass.

    Another thread sums the blocks while this one writes them.
    """
    # A thread may be training the arrays. Only a copy is then sure to match its checksum.
    has_other_threads = threading.active_count() > 1
    with contextlib.closing(_ChecksumThread()) as sums:
        for parts in _in_blocks(pieces):
            if has_other_threads:
                parts = [part.copy() if part.flags.writeable else part for part in parts]
            sums.add(parts)
            for part in parts:
                stream.write(part.data)
    stream.write(sums.checksums)


def _in_blocks(pieces: Iterable[Bytes]) -> Iterator[list[Bytes]]:
    """The same bytes, in lists that each make one block."""
    parts: list[Bytes] = []
    room = BLOCK_BYTES
    for piece in pieces:
        while len(piece):
            parts.append(piece[:room])
            piece = piece[room:]
            room -= len(parts[-1])
            if room == 0:
                yield parts
                parts = []
                room = BLOCK_BYTES
    if parts:
        yield parts


class _ChecksumThread:
    """Sums blocks in order, in the background if it can. `checksums` is complete once closed."""

    def __init__(self) -> None:
        self.checksums = bytearray()
        self._blocks: queue.Queue[list[Bytes] | None] = queue.Queue(_MOST_BLOCKS_WAITING)
        self._thread = threading.Thread(target=self._sum_until_closed, daemon=True)
        with contextlib.suppress(RuntimeError):  # Python is exiting, or has no thread left.
            self._thread.start()

    def add(self, parts: list[Bytes]) -> None:
        if self._thread.is_alive():
            self._blocks.put(parts)
        else:
            self._sum(parts)

    def close(self) -> None:
        if self._thread.is_alive():
            self._blocks.put(None)
            self._thread.join()

    def _sum_until_closed(self) -> None:
        while (parts := self._blocks.get()) is not None:
            self._sum(parts)

    def _sum(self, parts: list[Bytes]) -> None:
        checksum = 0
        for part in parts:
            checksum = zlib.crc32(part.data, checksum)
        self.checksums += checksum.to_bytes(CHECKSUM_BYTES, "little")


class Checksums:
    """Those that end a file. Each block is checked at most once."""

    def __init__(self, name: str, contents: memoryview, n_blocks: int) -> None:
        self.size = len(contents) - CHECKSUM_BYTES * n_blocks
        if self.size < 1 or count_blocks(self.size) != n_blocks:
            raise DataError(f"{name} is damaged: its checksums do not cover it")
        self._name = name
        self._expected: list[int] = np.frombuffer(contents[self.size :], "<u4").tolist()
        self._is_checked = [False] * n_blocks

    def check(self, contents: memoryview, start: int, stop: int) -> None:
        """Checks the blocks that hold any of the bytes from `start` to `stop`."""
        for block in range(start // BLOCK_BYTES, count_blocks(min(stop, self.size))):
            if self._is_checked[block]:
                continue
            first = block * BLOCK_BYTES
            end = min(first + BLOCK_BYTES, self.size)
            if zlib.crc32(contents[first:end]) != self._expected[block]:
                raise DataError(
                    f"{self._name} is damaged: bytes {first:,} to {end:,} do not match their "
                    "checksum; copy or save it again"
                )
            self._is_checked[block] = True

    def check_sample(self, contents: memoryview, count: int) -> None:
        """Checks `count` blocks from the first to the last, which are all if there are no more."""
        last = len(self._expected) - 1
        for number in range(count):
            start = last * number // (count - 1) * BLOCK_BYTES
            self.check(contents, start, start + 1)


class MappedFile(mmap.mmap):
    """A mapping that carries its checksums, so that any view of it can be checked later."""

    checksums: Checksums | None = None


def mapping_of(array: object) -> MappedFile | None:
    """The file that an array views, if it does."""
    while isinstance(array, np.ndarray | memoryview):
        array = array.obj if isinstance(array, memoryview) else array.base
    return array if isinstance(array, MappedFile) else None


def verify_array(array: object) -> None:
    """Raises `DataError` if `array` views a damaged part of a mapped file. Anything else passes."""
    if not isinstance(array, np.ndarray) or array.size == 0:
        return
    owner = mapping_of(array)
    if owner is None or owner.checksums is None:
        return
    start = array.ctypes.data - np.frombuffer(owner, np.uint8).ctypes.data
    reaches = [(size - 1) * stride for size, stride in zip(array.shape, array.strides, strict=True)]
    lowest = start + sum(reach for reach in reaches if reach < 0)
    highest = start + sum(reach for reach in reaches if reach > 0)
    owner.checksums.check(memoryview(owner), lowest, highest + array.itemsize)
