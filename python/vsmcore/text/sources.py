"""Finding the files that a user means, and reading their text."""

import glob
import os
from collections.abc import Callable, Iterable, Iterator

from vsmcore import _files
from vsmcore._decoding import decode_blocks
from vsmcore._errors import MissingFileError, SettingError, quoted
from vsmcore._files import PathLike
from vsmcore.text import columns


def find_files(source: PathLike | Iterable[PathLike]) -> list[PathLike]:
    """Paths in the order given. Folders and globs are sorted, and leave hidden files out."""
    names = (
        list(source) if isinstance(source, Iterable) and not isinstance(source, str) else [source]
    )
    if not all(isinstance(name, str | os.PathLike) for name in names):
        raise SettingError("from_text takes paths; use Corpus.from_tokens for sentences")
    return [path for name in names for path in _expand(name)]


def _expand(name: PathLike) -> list[PathLike]:
    if name == _files.STANDARD_INPUT or _files.is_remote(name):
        return [name]
    path = _files.local_path(name)
    if os.path.isdir(path):
        inside = glob.glob(os.path.join(glob.escape(path), "**"), recursive=True)
        if files := sorted(filter(os.path.isfile, inside)):
            return list(files)
        raise MissingFileError(f"the folder {path} holds no files")
    if os.path.exists(path):
        return [name]
    if matches := sorted(glob.glob(path, recursive=True)):
        return list(dict.fromkeys(file for match in matches for file in _matched(match)))
    remedy = "; to train on the text itself, put it in a list" if " " in path.strip() else ""
    raise MissingFileError(f"no file matches {quoted(path, 200)}{remedy}")


def _matched(match: str) -> list[PathLike]:
    """A glob may match folders, empty ones too."""
    try:
        return _expand(os.path.normpath(match))
    except MissingFileError:
        return []


def total_bytes(paths: list[PathLike]) -> int | None:
    return sum(map(os.path.getsize, paths)) if all(map(os.path.isfile, paths)) else None


def read_text(
    path: PathLike, encoding: str, column: str | None, on_read: Callable[[int], object]
) -> Iterator[str]:
    """The file's text in blocks, the last of which ends a line. A table's row is one line."""
    if column is not None:
        yield from columns.read_column(path, column, encoding, on_read)
        return
    columns.refuse_table(path)
    last = "\n"
    for block in decode_blocks(_files.read_blocks(path, on_read), path, encoding):
        last = block[-1:] or last
        yield block
    if last != "\n":
        yield "\n"
