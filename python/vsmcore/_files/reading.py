"""Reading a file's bytes, a block at a time."""

import contextlib
import io
import os
import re
from collections.abc import Callable, Generator
from typing import IO

from vsmcore._errors import DataError
from vsmcore._files.compression import decompressing
from vsmcore._files.names import PathLike, Span, compression_of, file_errors, is_remote, local_path
from vsmcore._files.opening import open_stored

BLOCK_BYTES = 1 << 20
_SEARCH_BYTES = 1 << 16


def read_blocks(
    path: PathLike, on_read: Callable[[int], object] | None = None, *, eager: bool = False
) -> Generator[bytes, None, None]:
    """The decompressed contents. `on_read` is told how many stored bytes each block took.

    If `eager`, a pipe's block is whatever has arrived, so that its writer can wait for an answer.
    """
    with file_errors("read", path), open_stored(path) as stored:
        compression = compression_of(path)
        stream = decompressing(stored, compression) if compression else stored
        read: Callable[[int], bytes] = stream.read
        if isinstance(path, Span):
            read = _reader_of(stream, path)
        elif eager and isinstance(stream, io.BufferedReader):
            read = stream.read1
        position = getattr(path, "start", 0)
        while block := _read_block(read, path):
            if on_read:
                advance = stored.tell() - position if stored.seekable() else len(block)
                position += advance
                on_read(advance)
            yield block


def head_of(path: PathLike) -> bytes:
    """The first block, or nothing if the file is a pipe, which looking would use up."""
    if not (is_remote(path) or os.path.isfile(local_path(path))):
        return b""
    with contextlib.closing(read_blocks(path)) as blocks:
        return next(blocks, b"")


def size_of(path: PathLike) -> int:
    """In stored bytes, or 0 if it can only be read from its start."""
    with file_errors("read", path), open_stored(path) as stored:
        return stored.seek(0, io.SEEK_END) if stored.seekable() else 0


def _reader_of(stream: IO[bytes], span: Span) -> Callable[[int], bytes]:
    stop = _line_start(stream, span.stop)
    stream.seek(_line_start(stream, span.start))
    return lambda size: stream.read(min(size, stop - stream.tell()))


def _line_start(stream: IO[bytes], position: int) -> int:
    """Where the next line starts. One with a byte-order mark is passed: a reader would drop it."""
    if position == 0:
        return 0
    position = stream.seek(position - 1)
    while len(block := stream.read(_SEARCH_BYTES)) > 4:
        if found := re.search(rb"(?s)\n(?!\xef\xbb\xbf)(?=...)", block):
            return position + found.end()
        position = stream.seek(position + len(block) - 3)
    return stream.seek(0, io.SEEK_END)


def _read_block(read: Callable[[int], bytes], path: PathLike) -> bytes:
    try:
        return read(BLOCK_BYTES)
    except Exception as error:  # Each decompressor has error classes of its own.
        if not compression_of(path) or getattr(error, "errno", None):
            raise
        message = f"{path} is damaged, is cut short or is not {compression_of(path)}: {error}"
        raise DataError(message) from error
