"""From the paths that a user gives to the parts of files that workers read."""

import itertools
import os
from collections.abc import Iterable

from vsmcore import _files
from vsmcore._decoding import check_encoding
from vsmcore._errors import SettingError
from vsmcore._files import PathLike, Span
from vsmcore._settings import checked_count
from vsmcore.text import parquet, sources
from vsmcore.text.file_options import FileOptions

Paths = PathLike | Iterable[PathLike]

MOST_BYTES = 1 << 28


def find_files(source: Paths) -> list[str]:
    """Names that mean the same on every node."""
    if isinstance(source, list | tuple) and not source:
        raise SettingError("name at least one file")
    return [file for path in sources.find_files(source) for file in _files_at(os.fspath(path))]


def shards_of(source: Paths, options: FileOptions | None, workers: int) -> list[str]:
    """In reading order. With `options`, files of lines are cut, at least once for each worker."""
    if options:
        check_encoding(options.encoding)
    files = find_files(source)
    workers = checked_count("workers", workers)
    sizes = [_files.size_of(one) if options and _can_be_cut(one, options) else 0 for one in files]
    most = min(max(-(-sum(sizes) // workers), 1), MOST_BYTES)
    return [one for pair in zip(files, sizes, strict=True) for one in _spans_of(*pair, most)]


def _files_at(path: str) -> list[str]:
    if _files.is_remote(path):
        return parquet.without_metadata(_files.objects_named_by(path))
    if _files.suffix_of(path) == ".vsm":
        raise SettingError(f"workers read text, and {path} is a .vsm file")
    if not os.path.isfile(local := _files.local_path(path)):
        raise SettingError(f"workers read files, and {_files.display_name(path)} is a pipe")
    return [os.path.abspath(local)]


def _can_be_cut(path: str, options: FileOptions) -> bool:
    """Whether each line can be found and read on its own."""
    if _files.compression_of(path) or "\n".encode(options.encoding) != b"\n":
        return False
    return options._format_of(path) in ("lines", "jsonl")


def _spans_of(path: str, size: int, most: int) -> list[str]:
    if (count := -(-size // most)) < 2:
        return [path]
    edges = (size * part // count for part in range(count + 1))
    return [Span(path, *pair) for pair in itertools.pairwise(edges)]
