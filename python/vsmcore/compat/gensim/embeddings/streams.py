"""gensim takes an open file wherever it takes a path."""

import contextlib
import io
import os
from collections.abc import Generator
from typing import IO, TypeAlias

from vsmcore import _files
from vsmcore._errors import SettingError
from vsmcore._files import PathLike

PathOrFile: TypeAlias = PathLike | IO[bytes]


def name_of(file: PathOrFile) -> str:
    if isinstance(file, str | os.PathLike):
        return _files.display_name(file)
    return str(getattr(file, "name", "the open file"))


def read_blocks(file: PathOrFile) -> Generator[bytes, None, None]:
    if isinstance(file, str | os.PathLike):
        yield from _files.read_blocks(file)
    else:
        _require_binary(file, "read")
        yield from iter(lambda: file.read(_files.BLOCK_BYTES), b"")


def writing(file: PathOrFile) -> contextlib.AbstractContextManager[IO[bytes]]:
    """A path is replaced whole or not at all. An open file is left open."""
    if isinstance(file, str | os.PathLike):
        return _files.write_whole(file)
    _require_binary(file, "write")
    return contextlib.nullcontext(file)


def _require_binary(file: object, method: str) -> None:
    if isinstance(file, io.TextIOBase) or not hasattr(file, method):
        raise SettingError(
            f"expected a path or a file that is open in binary mode, not {type(file).__name__}"
        )
