"""Text as fastText reads it: any bytes, split at ASCII white space and at NUL."""

import re
import warnings
from collections.abc import Callable, Iterator

from vsmcore import _files
from vsmcore._decoding import whole_lines
from vsmcore._files import PathLike
from vsmcore.vectors.fasttext import END_OF_LINE

_TOKEN = re.compile(r"[^ \t-\r\0]+|\n")
_BYTE_ORDER_MARK = "\ufeff".encode()


def tokenize(text: str) -> list[str]:
    """Splits at ASCII white space. Each line break is the token `</s>`."""
    return [END_OF_LINE if token == "\n" else token for token in _TOKEN.findall(text)]


def tokens_starting(prefix: str) -> re.Pattern[bytes]:
    start = re.escape(as_bytes(prefix))
    # With the prefix first, the search can skip to it.
    return re.compile(rb"%b(?<![^\s\0]%b)[^\s\0]*" % (start, start))


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def as_text(spelling: bytes) -> str:
    return spelling.decode("utf-8", "surrogateescape")


def decoded(entries: list[str], errors: str) -> list[str]:
    """A model's words, with bytes that are not UTF-8 treated as `errors` says."""
    if not entries:
        return []
    return as_bytes("\0".join(entries)).decode("utf-8", errors or "strict").split("\0")


def line_blocks(path: PathLike, on_read: Callable[[int], object] | None = None) -> Iterator[bytes]:
    """Whole lines, as soon as they arrive. Only the last may lack its LF.

    CR alone ends a line only in a file that has no LF.
    """
    blocks = whole_lines(_files.read_blocks(path, on_read, eager=True))
    if first := next(blocks, b"").removeprefix(_BYTE_ORDER_MARK):
        yield first if b"\n" in first else first.replace(b"\r", b"\n")
    yield from blocks


def lines_in(block: bytes) -> list[bytes]:
    return block.removesuffix(b"\n").split(b"\n")


def repaired_blocks(
    path: PathLike, on_read: Callable[[int], object] | None = None
) -> Iterator[bytes]:
    """`line_blocks` in valid UTF-8 without NUL, which is what a corpus is made from."""
    has_warned = False
    for block in line_blocks(path, on_read):
        try:
            block.decode()
        except UnicodeDecodeError:
            block = block.decode("utf-8", "replace").encode()
            if not has_warned:
                name = _files.display_name(path)
                warnings.warn(
                    f"{name} has bytes that are not UTF-8; each is read as U+FFFD", stacklevel=2
                )
                has_warned = True
        yield block.replace(b"\0", b" ")
