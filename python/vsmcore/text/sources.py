"""Finding the files that a user means, and reading their text."""

import glob
import os
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import AnyStr

from vsmcore import _files
from vsmcore._decoding import decode_blocks, utf8_blocks, whole_lines
from vsmcore._errors import MissingFileError, SettingError, quoted
from vsmcore._files import PathLike
from vsmcore.text import columns, conllu
from vsmcore.text.file_options import FileOptions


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
    is_folder = os.path.isdir(path)
    if os.path.exists(path) and not is_folder:
        return [name]
    matches = [path] if is_folder else sorted(glob.glob(path, recursive=True))
    folders_seen: set[str] = set()
    if files := [file for match in matches for file in _files_at(Path(match), folders_seen)]:
        return list(dict.fromkeys(files))
    if is_folder:
        raise MissingFileError(f"the folder {path} holds no files")
    is_prose = len(path.split()) > 2 and os.sep not in path
    remedy = "; for text itself, pass a list to fit or Corpus.from_tokens" if is_prose else ""
    raise MissingFileError(f"no file matches {quoted(path, 200)}{remedy}")


def _files_at(path: Path, folders_seen: set[str]) -> Iterator[Path]:
    """Links are followed, but into each folder only once."""
    if not os.path.isdir(path):
        yield path
    elif (real := os.path.realpath(path)) not in folders_seen:
        folders_seen.add(real)
        with _files.file_errors("read", path):
            names = sorted(os.listdir(path))
        for name in names:
            if not name.startswith("."):
                yield from _files_at(path / name, folders_seen)


def total_bytes(paths: list[PathLike]) -> int | None:
    return sum(map(os.path.getsize, paths)) if all(map(os.path.isfile, paths)) else None


def read_text(
    path: PathLike, options: FileOptions, on_read: Callable[[int], object]
) -> Iterator[bytes]:
    """Blocks of UTF-8, the last of which ends a line. A table's row is one line."""
    encoding = options.encoding
    column = options.column
    _check_is_text(path, column)
    if conllu.is_conllu(path):
        for sentence in conllu.read_sentences(path, encoding, on_read):
            yield " ".join(token.word for token in sentence).encode() + b"\n"
        return
    if column is not None:
        yield from map(str.encode, columns.read_column(path, column, encoding, on_read))
        return
    last = b"\n"
    blocks = utf8_blocks(_files.read_blocks(path, on_read), path, encoding)
    for block in _warning_of_returns(blocks, path, b"\r", b"\n"):
        last = block[-1:] or last
        yield block
    if last != b"\n":
        yield b"\n"


def read_lines(path: PathLike, options: FileOptions) -> Iterator[str]:
    """The same text in blocks of whole lines, each as soon as it has arrived."""
    encoding = options.encoding
    column = options.column
    _check_is_text(path, column)
    if conllu.is_conllu(path):
        return map(bytes.decode, read_text(path, options, lambda size: None))
    if column is not None:
        return whole_lines(columns.read_column(path, column, encoding, lambda size: None))
    return _blocks_of_lines(path, encoding)


def read_records(path: PathLike, options: FileOptions) -> Iterator[tuple[list[str], str]]:
    """Blocks of lines as the file has them, each with its text as `read_lines` gives it."""
    encoding = options.encoding
    column = options.column
    _check_is_text(path, column)
    if conllu.is_conllu(path) or _files.suffix_of(path) in (".csv", ".tsv", ".parquet"):
        raise SettingError(f"lines can be kept from plain text and JSON Lines, not from {path}")
    first = 1
    for block in _blocks_of_lines(path, encoding):
        lines = block.removesuffix("\n").split("\n")
        if column is None:
            yield lines, block
        elif records := [line for line in lines if line.strip()]:
            rows = columns.json_rows(lines, _files.display_name(path), [column], first)
            yield records, "".join(columns.lines_of(rows, column))
        first += len(lines)


def _blocks_of_lines(path: PathLike, encoding: str) -> Iterator[str]:
    blocks = decode_blocks(_files.read_blocks(path, eager=True), path, encoding)
    return whole_lines(_warning_of_returns(blocks, path, "\r", "\n"))


def _warning_of_returns(
    blocks: Iterable[AnyStr], path: PathLike, cr: AnyStr, lf: AnyStr
) -> Iterator[AnyStr]:
    has_cr = has_lf = False
    for block in blocks:
        has_lf = has_lf or lf in block
        has_cr = has_cr or (not has_lf and cr in block[:-1])
        yield block
    if has_cr and not has_lf:
        message = "ends its lines in CR alone, so it is read as one line; save it with LF or CRLF"
        warnings.warn(f"{_files.display_name(path)} {message}", stacklevel=2)


def _check_is_text(path: PathLike, column: str | None) -> None:
    if _files.suffix_of(path) == ".vsm":
        raise SettingError(f"{path} is a .vsm file, not text; a saved corpus is used on its own")
    if column is None:
        columns.refuse_table(path)
