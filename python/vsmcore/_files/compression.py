"""gzip, bzip2, xz and Zstandard, with every stream of a file checked."""

import io
import sys
from collections.abc import Callable
from types import ModuleType
from typing import IO, TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

# A pattern for the first bytes of any of the four.
COMPRESSED_START = rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd"
_READ_BYTES = 1 << 16
_GZIP_LEVEL = 6  # That of the gzip program.


def compressing(stored: IO[bytes], compression: str) -> IO[bytes]:
    """Closing the result ends the compressed stream, and leaves `stored` open."""
    import bz2
    import gzip
    import lzma

    if compression == ".gz":
        return cast(IO[bytes], gzip.GzipFile("", "wb", fileobj=stored))
    if compression == ".bz2":
        return bz2.BZ2File(stored, "wb")
    if compression == ".xz":
        return lzma.LZMAFile(stored, "wb")
    zstd = _zstd()
    with_checksum = {zstd.CompressionParameter.checksum_flag: 1}
    return cast(IO[bytes], zstd.ZstdFile(stored, "wb", options=with_checksum))


def compressed(contents: bytes, compression: str) -> bytes:
    """One whole stream, the same at any time. A file may hold several, one after another."""
    import gzip

    if compression == ".gz":
        return gzip.compress(contents, _GZIP_LEVEL, mtime=0)
    stored = io.BytesIO()
    with compressing(stored, compression) as stream:
        stream.write(contents)
    return stored.getvalue()


def decompressing(stored: IO[bytes], compression: str) -> IO[bytes]:
    import bz2
    import gzip
    import lzma

    if compression == ".gz":
        return cast(IO[bytes], gzip.GzipFile("", "rb", fileobj=stored))
    if compression == ".bz2":
        streams = _Streams(stored, bz2.BZ2Decompressor)
    elif compression == ".xz":
        streams = _Streams(stored, lzma.LZMADecompressor, padding=b"\0")
    else:
        streams = _Streams(stored, _zstd().ZstdDecompressor)
    return io.BufferedReader(streams)


def _zstd() -> ModuleType:
    import importlib

    is_built_in = sys.version_info >= (3, 14)
    return importlib.import_module("compression.zstd" if is_built_in else "backports.zstd")


class _Decompressor(Protocol):
    @property
    def eof(self) -> bool: ...
    @property
    def needs_input(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    def decompress(self, data: bytes, max_length: int) -> bytes: ...


class _Streams(io.RawIOBase):
    """The contents of compressed streams that follow one another, as pbzip2 and `cat` make them.

    The standard library's readers take a stream whose start is damaged for the end of the file.
    `padding` is the byte that the format allows between streams.
    """

    def __init__(
        self, stored: IO[bytes], new_decompressor: Callable[[], _Decompressor], padding: bytes = b""
    ) -> None:
        self._stored = stored
        self._new_decompressor = new_decompressor
        self._padding = padding
        self._decompressor = new_decompressor()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        contents = b""
        while not contents:
            compressed = b""
            if self._decompressor.eof:
                compressed = self._start_of_next_stream()
                if not compressed:
                    return 0
                self._decompressor = self._new_decompressor()
            elif self._decompressor.needs_input:
                compressed = self._stored.read(_READ_BYTES)
                if not compressed:
                    raise EOFError("it ends inside a stream")
            contents = self._decompressor.decompress(compressed, len(target))
        target[: len(contents)] = contents
        return len(contents)

    def _start_of_next_stream(self) -> bytes:
        start = self._decompressor.unused_data.lstrip(self._padding)
        while not start and (block := self._stored.read(_READ_BYTES)):
            start = block.lstrip(self._padding)
        return start
