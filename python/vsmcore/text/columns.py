"""The calls that parallel text and `train recursive` make on `tables`."""

from collections.abc import Callable, Iterator

from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.text.file_options import TABLE_FORMATS, FileOptions, format_by_suffix
from vsmcore.text.tables import Table


def is_table(path: PathLike) -> bool:
    return format_by_suffix(path) in TABLE_FORMATS


def read_rows(
    path: PathLike, columns: list[str], encoding: str, on_read: Callable[[int], object]
) -> Iterator[tuple[str, list[object]]]:
    rows = Table(path, FileOptions(encoding=encoding), on_read).rows(columns)
    return ((row.place, row.values) for row in rows)


def text_of(value: object, place: str, column: str) -> str:
    if value is not None and not isinstance(value, str):
        raise DataError(f"{place}: {column!r} holds {type(value).__name__}, not text")
    return value or ""
