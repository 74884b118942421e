"""Bytes to text, with errors that name the line."""

import codecs
import io
import itertools
from collections.abc import Iterable, Iterator

from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike, display_name

_ENCODING_REMEDY = "name the file's encoding with --encoding or encoding=, such as cp1252 or utf-16"


def check_encoding(encoding: str) -> None:
    try:
        b"\0\0\0\0".decode(encoding, "ignore")
    except LookupError:
        raise SettingError(f"encoding {encoding!r} is not a known text encoding") from None


def decode_blocks(
    blocks: Iterable[bytes],
    path: PathLike,
    encoding: str,
    errors: str = "strict",
    remedy: str = _ENCODING_REMEDY,
) -> Iterator[str]:
    """The text of `blocks`, without a byte-order mark."""
    check_encoding(encoding)
    decoder = codecs.getincrementaldecoder(encoding)(errors)
    line, at_start = 1, True
    for block in itertools.chain(blocks, [b""]):
        try:
            text = decoder.decode(block, final=not block)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                line += error.object[: error.start].decode(encoding, "replace").count("\n")
            raise _not_text(path, line, encoding, remedy) from None
        if (nul := text.find("\0")) >= 0:  # UTF-16 is often valid UTF-8, and so is a binary file.
            raise _not_text(path, line + text.count("\n", 0, nul), encoding, remedy)
        line += text.count("\n")
        if text:
            yield text.removeprefix("\ufeff") if at_start else text
            at_start = False


def _not_text(path: PathLike, line: int, encoding: str, remedy: str) -> DataError:
    return DataError(f"{display_name(path)}, line {line}: not {encoding} text; {remedy}")


def whole_lines(blocks: Iterable[str]) -> Iterator[str]:
    """The same text, in blocks that end where a line does."""
    held: list[str] = []
    for block in blocks:
        if end := block.rfind("\n") + 1:
            yield "".join([*held, block[:end]])
            held = []
        held.append(block[end:])
    if rest := "".join(held):
        yield rest


def table_lines(blocks: Iterable[str]) -> Iterator[str]:
    """Lines as the csv module wants them: ended by LF, CRLF or CR, with the ending kept."""
    for block in whole_lines(blocks):
        yield from io.StringIO(block, newline="")
