"""Bytes to text, with errors that name the line."""

import codecs
import itertools
import re
import warnings
from collections.abc import Iterable, Iterator
from typing import AnyStr

import numpy as np

from vsmcore._cpu import is_utf8_text
from vsmcore._errors import DataError, SettingError
from vsmcore._files import COMPRESSED_START, PathLike, display_name

_COUNTED_BYTES = 1 << 22
_NON_ASCII_BYTES = bytes(range(128, 256))
_ENCODING_REMEDY = "name the file's encoding with --encoding or encoding=, such as cp1252 or utf-16"


def check_encoding(encoding: str) -> None:
    try:
        b"\0\0\0\0".decode(encoding, "ignore")
    except (LookupError, UnicodeError):
        raise SettingError(f"encoding {encoding!r} is not a known text encoding") from None


def check_uncompressed(head: bytes, path: PathLike) -> None:
    if re.match(COMPRESSED_START, head):
        raise DataError(
            f"{display_name(path)} is compressed, and no suffix says how; "
            "decompress it first, as with zcat"
        )


def decode_blocks(
    blocks: Iterable[bytes],
    path: PathLike,
    encoding: str,
    errors: str = "strict",
    remedy: str = _ENCODING_REMEDY,
) -> Iterator[str]:
    """The text of `blocks`, without a byte-order mark."""
    texts = (text for _, text in _decoded(blocks, path, encoding, errors, remedy) if text)
    if first := next(texts, "").removeprefix("\ufeff"):
        yield first
    yield from texts


def utf8_blocks(blocks: Iterable[bytes], path: PathLike, encoding: str) -> Iterator[bytes]:
    """The same text as `decode_blocks`, in UTF-8. A block may stop inside a character."""
    if not is_utf8(encoding):
        yield from map(str.encode, decode_blocks(blocks, path, encoding))
        return
    checked = (block for block, _ in _decoded(blocks, path, encoding, "strict", _ENCODING_REMEDY))
    yield b"".join(itertools.islice(checked, len(codecs.BOM_UTF8))).removeprefix(codecs.BOM_UTF8)
    yield from checked


def utf8_lines(blocks: Iterable[bytes], path: PathLike, encoding: str) -> Iterator[bytes]:
    """As `whole_lines` of `decode_blocks`, for an `encoding` that is UTF-8 already."""
    line = 1
    for number, block in enumerate(whole_lines(blocks)):
        if not is_utf8_text(block):  # Decoding it then names the fault.
            list(_decoded([block], path, encoding, "strict", _ENCODING_REMEDY, line))
        line += _count_byte(block, b"\n")
        if text := block.removeprefix(codecs.BOM_UTF8) if number == 0 else block:
            yield text


def _decoded(
    blocks: Iterable[bytes], path: PathLike, encoding: str, errors: str, remedy: str, line: int = 1
) -> Iterator[tuple[bytes, str]]:
    check_encoding(encoding)
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    counts_bytes = is_utf8(encoding)
    if not codecs.lookup(encoding).name.startswith("utf-"):
        blocks = _warning_of_utf8(blocks, path, encoding)
    for block in itertools.chain(blocks, [b""]):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                check_uncompressed(error.object, path)
                line += error.object[: error.start].decode(encoding, "replace").count("\n")
            message = f"{display_name(path)}, line {line}: not {encoding} text; {remedy}"
            raise DataError(message) from None
        # UTF-16 is often valid UTF-8, and so is a binary file. Bytes are the quicker to search.
        if b"\0" in block and (nul := text.find("\0")) >= 0:
            line += text.count("\n", 0, nul)
            raise DataError(
                f"{display_name(path)}, line {line}: a NUL character, which text never has; "
                f"remove it or, if the file is UTF-16, {remedy}"
            )
        line += _count_byte(block, b"\n") if counts_bytes else text.count("\n")
        yield block, text


def _warning_of_utf8(blocks: Iterable[bytes], path: PathLike, encoding: str) -> Iterator[bytes]:
    """The same blocks. Latin-1 and its like accept UTF-8 without an error, and garble it."""
    blocks = iter(blocks)
    for block in blocks:
        if block.isascii():
            yield block
            continue
        whole = block.rstrip(_NON_ASCII_BYTES)  # A block may stop inside a character.
        if not whole.isascii() and is_utf8_text(whole):
            warnings.warn(
                f"{display_name(path)} looks like UTF-8, so reading it as {encoding} garbles its "
                "accents; if files differ in encoding, convert them to UTF-8 first, as with iconv",
                stacklevel=2,
            )
        yield block
        break
    yield from blocks


def is_utf8(encoding: str) -> bool:
    check_encoding(encoding)
    return codecs.lookup(encoding).name == "utf-8"


def has_surrogate(text: str) -> bool:
    """Whether it holds half of a UTF-16 pair, as JSON's escapes allow, and so has no UTF-8."""
    try:
        if not text.isascii():
            text.encode()
    except UnicodeEncodeError:
        return True
    return False


def _count_byte(block: bytes, byte: bytes) -> int:
    """Several times quicker than `bytes.count`."""
    values = np.frombuffer(block, np.uint8)
    parts = (
        values[start : start + _COUNTED_BYTES] for start in range(0, len(block), _COUNTED_BYTES)
    )
    return sum(int(np.count_nonzero(part == ord(byte))) for part in parts)


def whole_lines(blocks: Iterable[AnyStr]) -> Iterator[AnyStr]:
    """The same text, in blocks that end where a line does."""
    held: list[AnyStr] = []
    for block in blocks:
        if end := block.rfind("\n" if isinstance(block, str) else b"\n") + 1:
            held.append(block[:end])
            yield _joined_and_cleared(held)
        held.append(block[end:])
    if any(held):
        yield _joined_and_cleared(held)


def _joined_and_cleared(parts: list[AnyStr]) -> AnyStr:
    """So that a long line is not held twice while it is used."""
    whole = parts[0][:0].join(parts)
    parts.clear()
    return whole


def warning_of_returns(
    blocks: Iterable[AnyStr], path: PathLike, cr: AnyStr, lf: AnyStr
) -> Iterator[AnyStr]:
    """The same blocks, and then a warning if their lines end in CR alone."""
    has_cr = has_lf = False
    for block in blocks:
        has_lf = has_lf or lf in block
        has_cr = has_cr or (not has_lf and cr in block[:-1])
        yield block
    if has_cr and not has_lf:
        message = "ends its lines in CR alone, so it is read as one line; save it with LF or CRLF"
        warnings.warn(f"{display_name(path)} {message}", stacklevel=2)
