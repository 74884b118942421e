"""Parquet files, and the folders of them that Spark, Dask and pyarrow write."""

import contextlib
import os
import tempfile
import urllib.parse
from collections.abc import Callable, Iterator
from pathlib import PurePath
from typing import IO, TYPE_CHECKING, TypeVar

from vsmcore import _files
from vsmcore._errors import DataError, import_extra
from vsmcore._files import PathLike
from vsmcore.text.file_options import format_by_suffix

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

AnyPath = TypeVar("AnyPath", bound=PathLike)

_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def without_metadata(files: list[AnyPath]) -> list[AnyPath]:
    """Beside Parquet files, a name that starts with `_` is not data, as `_SUCCESS` is not."""
    if not any(format_by_suffix(file) == "parquet" for file in files):
        return files
    root = PurePath(os.path.commonpath(files))
    return [
        file for file in files if not any(map(_is_metadata, PurePath(file).relative_to(root).parts))
    ]


def _is_metadata(name: str) -> bool:
    return name.startswith("_") and "=" not in name


def partition_values(path: PathLike) -> dict[str, str | int | None]:
    """The columns that a partitioned table keeps in folders' names, such as `label=good`."""
    values: dict[str, str | int | None] = {}
    for folder in PurePath(path).parts[:-1]:
        name, equals, value = folder.partition("=")
        if equals and value == _NULL_PARTITION:
            values[name] = None
        elif equals and value.removeprefix("-").isdecimal():
            values[name] = int(value)
        elif equals:
            values[name] = urllib.parse.unquote(value)
    return values


@contextlib.contextmanager
def open_file(
    path: PathLike, on_read: Callable[[int], object] | None, **options: object
) -> Iterator["ParquetFile"]:
    """The options are those of pyarrow's `ParquetFile`."""
    pyarrow = import_extra("pyarrow", "parquet")
    parquet = import_extra("pyarrow.parquet", "parquet")
    with _files.file_errors("read", path), _seekable(path, on_read) as source:
        try:
            with parquet.ParquetFile(source, **options) as file:
                yield file
        except (pyarrow.ArrowException, OSError, UnicodeError, OverflowError) as error:
            if getattr(error, "errno", None):
                raise
            name = _files.display_name(path)
            raise DataError(f"{name} is not a whole Parquet file: {error}") from None


@contextlib.contextmanager
def _seekable(path: PathLike, on_read: Callable[[int], object] | None) -> Iterator[str | IO[bytes]]:
    """Parquet is read from its end, so a download or a pipe goes to a temporary file first."""
    local = _files.local_path(path)
    if path != _files.STANDARD_INPUT and os.path.isfile(local):
        yield local
        if on_read:
            on_read(os.path.getsize(local))
        return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(_files.read_blocks(path, on_read))
        yield copy
