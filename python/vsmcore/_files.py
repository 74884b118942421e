"""Reading and writing bytes: compressed or not, and never half a file."""

import contextlib
import io
import os
import re
import stat
import sys
from collections.abc import Callable, Generator, Iterator
from typing import IO, cast

from vsmcore._errors import DataError, FileError, MissingFileError

PathLike = str | os.PathLike[str]

STANDARD_INPUT = "-"
BLOCK_BYTES = 1 << 20
_SEARCH_BYTES = 1 << 16
_COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst")


class Span(str):
    """The name of a plain file, which reads as the lines that start in a range of its bytes."""

    start: int
    stop: int

    def __new__(cls, path: str, start: int = 0, stop: int = 0) -> "Span":
        span = super().__new__(cls, path)
        span.start, span.stop = start, stop
        return span


def is_remote(path: PathLike) -> bool:
    return isinstance(path, str) and "://" in path


def local_path(path: PathLike) -> str:
    return os.path.expanduser(os.fspath(path))


def display_name(path: PathLike) -> str:
    if isinstance(path, Span) and path.start:
        return f"{path} from byte {path.start:,}"
    return "standard input" if path == STANDARD_INPUT else os.fspath(path)


def compression_of(path: PathLike) -> str | None:
    suffix = os.path.splitext(path)[1].lower()
    return suffix if suffix in _COMPRESSIONS else None


def suffix_of(path: PathLike) -> str:
    """The suffix that names the format: `.vec` for `wiki.vec.gz`."""
    name = os.fspath(path).lower().removesuffix(compression_of(path) or "")
    return os.path.splitext(name)[1]


@contextlib.contextmanager
def file_errors(verb: str, path: PathLike) -> Iterator[None]:
    """Restates the system's errors as "cannot <verb> <path>: <reason>"."""
    try:
        yield
    except (FileError, BrokenPipeError):
        raise
    except OSError as error:
        kind = MissingFileError if isinstance(error, FileNotFoundError) else FileError
        restated = kind(f"cannot {verb} {display_name(path)}: {error.strerror or error}")
        restated.errno = error.errno
        raise restated from error


def read_blocks(
    path: PathLike, on_read: Callable[[int], object] | None = None, *, eager: bool = False
) -> Generator[bytes, None, None]:
    """The unpacked contents. `on_read` is told how many stored bytes each block took.

    If `eager`, a pipe's block is whatever has arrived, so that its writer can wait for an answer.
    """
    with file_errors("read", path), _open(path, "rb") as stored:
        stream = _through_compression(stored, path, "rb")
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
    with file_errors("read", path), _open(path, "rb") as stored:
        return stored.seek(0, io.SEEK_END) if stored.seekable() else 0


def _reader_of(stream: IO[bytes], span: Span) -> Callable[[int], bytes]:
    stop = _line_start(stream, span.stop)
    stream.seek(_line_start(stream, span.start))
    return lambda size: stream.read(min(size, stop - stream.tell()))


def _line_start(stream: IO[bytes], position: int) -> int:
    """The next one that has no byte-order mark, which a reader would drop at its start."""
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
        raise DataError(f"{path} is cut short or is not {compression_of(path)}: {error}") from error


@contextlib.contextmanager
def write_whole(path: PathLike) -> Iterator[IO[bytes]]:
    """A stream whose contents replace the file only once all of them are on the disk."""
    with file_errors("write", path), _replacement(path) as stored:
        stream = _through_compression(stored, path, "wb")
        with contextlib.nullcontext(stream) if stream is stored else stream:
            yield stream


def check_writable(path: PathLike) -> None:
    """Fails now, instead of after the work, if `write_whole` could not start."""
    if is_remote(path) or _is_stream(path):
        return
    with file_errors("write", path):
        temporary = _temporary_beside(_target_of(path))
        open(temporary, "xb").close()
        os.unlink(temporary)


@contextlib.contextmanager
def _replacement(path: PathLike) -> Iterator[IO[bytes]]:
    if is_remote(path) or _is_stream(path):
        with _open(path, "wb") as stream:
            yield stream
        return
    target = _target_of(path)
    temporary = _temporary_beside(target)
    try:
        with open(temporary, "xb") as file:
            if os.path.exists(target):
                os.chmod(temporary, stat.S_IMODE(os.stat(target).st_mode))
            # A second handle, since a compressor closes the stream that it is given.
            with open(file.fileno(), "wb", closefd=False) as stream:
                yield stream
            os.fsync(file.fileno())
        os.replace(temporary, target)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(temporary)


def _is_stream(path: PathLike) -> bool:
    """A pipe or a device, which a rename would destroy."""
    name = local_path(path)
    return os.path.exists(name) and not os.path.isfile(name) and not os.path.isdir(name)


def _target_of(path: PathLike) -> str:
    if path == STANDARD_INPUT:
        raise FileError("cannot write -: name a file, or /dev/stdout for a pipe")
    target = os.path.realpath(local_path(path))
    if os.path.isdir(target):
        raise FileError(f"cannot write {path}: it is a folder; name a file")
    return target


def _temporary_beside(target: str) -> str:
    folder, name = os.path.split(target)
    return os.path.join(folder, f".{name[:50]}.{os.urandom(4).hex()}.tmp")


def _open(path: PathLike, mode: str) -> contextlib.AbstractContextManager[IO[bytes]]:
    if path == STANDARD_INPUT and mode == "rb":
        return contextlib.nullcontext(sys.stdin.buffer)
    if not is_remote(path):
        return open(local_path(path), mode)
    import smart_open

    try:
        return cast(IO[bytes], smart_open.open(os.fspath(path), mode, compression="disable"))
    except (ImportError, NotImplementedError) as error:
        raise FileError(f"cannot open {path}: {error}") from error


def _through_compression(stored: IO[bytes], path: PathLike, mode: str) -> IO[bytes]:
    if not (compression := compression_of(path)):
        return stored
    from smart_open.compression import compression_wrapper

    return cast(IO[bytes], compression_wrapper(stored, mode, compression=compression))
