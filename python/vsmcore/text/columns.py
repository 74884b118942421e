"""Chosen columns of a CSV, TSV, JSON Lines or Parquet file."""

import contextlib
import csv
import itertools
import json
import os
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

from vsmcore import _files
from vsmcore._decoding import decode_blocks, table_lines
from vsmcore._errors import DataError, SettingError, did_you_mean, import_extra, quoted
from vsmcore._files import PathLike

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *_JSON_SUFFIXES)
_DELIMITERS = "\t,;|"  # Tab is first, so that commas never split a lone column.
_ROWS_PER_BLOCK = 4096
_ROWS_ABOVE_HEADER = 20
_LINES_IN_QUOTES = 10_000


Row = tuple[str, list[Any]]  # Its place, for messages, and its values in the chosen columns.


def is_table(path: PathLike) -> bool:
    return _files.suffix_of(path) in _TABLE_SUFFIXES


def refuse_table(path: PathLike) -> None:
    """Read as plain text, a table would train on its punctuation and its other columns."""
    if is_table(path):
        raise SettingError(f"{path} is a table; name the column of text with --column or column=")


def read_column(
    path: PathLike, column: str, encoding: str, on_read: Callable[[int], object]
) -> Iterator[str]:
    """Blocks of whole lines, one line for each row."""
    lines = lines_of(read_rows(path, [column], encoding, on_read), column)
    while block := "".join(itertools.islice(lines, _ROWS_PER_BLOCK)):
        yield block


def lines_of(rows: Iterable[Row], column: str) -> Iterator[str]:
    return (text_of(value, place, column).replace("\n", " ") + "\n" for place, (value,) in rows)


def read_rows(
    path: PathLike, columns: list[str], encoding: str, on_read: Callable[[int], object]
) -> Iterator[Row]:
    """A column is a name, or a number from 1. If all are numbers, the first line is a row too."""
    if _files.suffix_of(path) == ".parquet":
        return _parquet_rows(path, columns, on_read)
    lines = table_lines(decode_blocks(_files.read_blocks(path, on_read), path, encoding))
    return rows_in(lines, path, columns)


def rows_in(lines: Iterator[str], path: PathLike, columns: list[str]) -> Iterator[Row]:
    name, head = _files.display_name(path), list(itertools.islice(lines, _ROWS_ABOVE_HEADER))
    if _files.suffix_of(path) in _JSON_SUFFIXES or re.match(r'\s*\{\s*"', "".join(head)):
        return json_rows(itertools.chain(head, lines), name, columns)
    return _delimited_rows(head, lines, name, columns)


def fields_of(line: str, delimiter: str) -> list[str]:
    """Of one line. If its quotes are not as a spreadsheet would write them, they are characters."""
    try:
        return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return line.split(delimiter)


def is_number(column: str) -> bool:
    return column.isascii() and column.isdigit()


def _delimited_rows(
    head: list[str], rest: Iterator[str], name: str, columns: list[str]
) -> Iterator[Row]:
    if not "".join(head).strip():
        return
    if named := [column for column in columns if not is_number(column)]:
        above, delimiter, header = _find_header(head, name, named[0])
        first, names = above + 1, header
    else:
        first, header = 0, []
        delimiter, names = _first_row(head)
    places, width = [_place_of(column, names, name) for column in columns], len(names)
    lines = itertools.chain(head[first:], rest)
    rows = _tsv_rows(lines, width) if delimiter == "\t" else _csv_rows(lines, delimiter)
    line = first + 1
    with _unlimited_fields():
        try:
            for row, n_lines in rows:
                if _fits(row, width):
                    if width == 1 or row[:width] != header:  # Files that were joined repeat it.
                        yield f"{name}, line {line}", [row[place] for place in places]
                elif width == 1 and delimiter == "\t":
                    yield f"{name}, line {line}", [" ".join(row)] * len(places)
                elif "".join(row).strip():
                    above_all = "the header" if header else "the first row"
                    raise csv.Error(f"{len(row)} fields, but {above_all} has {width}")
                line += n_lines
        except csv.Error as error:
            raise DataError(f"{name}, line {line}: {error}; check the row's quotes") from None


def _first_row(head: list[str]) -> tuple[str, list[str]]:
    """With no header, the delimiter is the one that gives the most rows one width, above 1."""

    def rows_by(delimiter: str) -> list[list[str]]:
        with _unlimited_fields():
            rows = list(csv.reader(head, delimiter=delimiter, skipinitialspace=True))
        return [row for row in rows if "".join(row).strip()] or [[""]]

    def evenness(rows: list[list[str]]) -> float:
        return sum(len(row) == len(rows[0]) > 1 for row in rows) / len(rows)

    tables = {delimiter: rows_by(delimiter) for delimiter in _DELIMITERS}
    if all("\t" in line for line in head if line.strip()):  # Whatever its quotes seem to say.
        tables = {"\t": [next(_tsv_rows(iter(filter(str.strip, head)), 2))[0]]}
    delimiter = max(tables, key=lambda delimiter: evenness(tables[delimiter]))
    return delimiter, tables[delimiter][0]


def _place_of(column: str, names: list[str], where: str) -> int:
    if is_number(column):
        if not 1 <= int(column) <= len(names):
            raise DataError(f"{where} has no column {column}; its columns are 1 to {len(names)}")
        return int(column) - 1
    if len(places := _places_of(column, names)) > 1:
        raise DataError(f"{where} has more than one column named {column!r}")
    if not places:
        raise _no_such_column(where, column, names)
    return places[0]


def _fits(row: list[str], width: int) -> bool:
    return len(row) >= width and not "".join(row[width:]).strip()


def _csv_rows(lines: Iterable[str], delimiter: str) -> Iterator[tuple[list[str], int]]:
    """Each row, and how many lines it took."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    before = 0
    for row in reader:
        yield row, reader.line_num - before
        before = reader.line_num


def _tsv_rows(lines: Iterator[str], width: int) -> Iterator[tuple[list[str], int]]:
    """Spreadsheets quote TSV fields. For other programs, a quote is only a character."""
    while (line := next(lines, None)) is not None:
        row, n_lines = line.rstrip("\r\n").split("\t"), 1
        if '"' in line:
            lines, ahead = itertools.tee(lines)
            following = itertools.islice(ahead, _LINES_IN_QUOTES)
            with contextlib.suppress(csv.Error):
                unquoted, taken = next(_csv_rows(itertools.chain([line], following), "\t"))
                swallows_rows = taken > 1 and any("\t" in field for field in unquoted)
                if _fits(unquoted, width) and not swallows_rows:
                    row, n_lines = unquoted, taken
            del ahead, following  # Or they would hold on to every later line.
        for _ in range(n_lines - 1):
            next(lines)
        yield row, n_lines


def _find_header(head: list[str], name: str, column: str) -> tuple[int, str, list[str]]:
    """The header's line, its delimiter and its names."""
    tables = {delimiter: [_names_in(line, delimiter) for line in head] for delimiter in _DELIMITERS}
    for above in range(len(head)):
        for delimiter, rows in sorted(tables.items(), key=lambda table: -len(table[1][above])):
            # Titles are narrower than the header, so under a line as wide this is a row of data.
            is_data = any(1 < _n_filled(rows[above]) <= _n_filled(row) for row in rows[:above])
            if not is_data and _places_of(column, rows[above]):
                return above, delimiter, rows[above]
    first = next(number for number, line in enumerate(head) if line.strip())
    raise _no_such_column(name, column, max((rows[first] for rows in tables.values()), key=len))


def _n_filled(names: list[str]) -> int:
    """The first always counts, since an index column has no name."""
    return 1 + sum(map(bool, names[1:]))


def _places_of(column: str, names: list[str]) -> list[int]:
    exact = [place for place, name in enumerate(names) if name == column]
    return exact or [place for place, name in enumerate(names) if name.lower() == column.lower()]


def _names_in(line: str, delimiter: str) -> list[str]:
    """Less the empty ones at the end, which spreadsheets leave."""
    line = line.rstrip(delimiter + " \r\n")
    with _unlimited_fields():
        fields = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [field.strip() for field in fields]


@contextlib.contextmanager
def _unlimited_fields() -> Iterator[None]:
    limit = csv.field_size_limit(2**31 - 1)
    try:
        yield
    finally:
        csv.field_size_limit(limit)


def json_rows(lines: Iterable[str], name: str, columns: list[str], first: int = 1) -> Iterator[Row]:
    for number, line in enumerate(lines, first):
        if not line.strip():
            continue
        place = f"{name}, line {number}"
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise DataError(f"{place}: not a JSON object; JSON Lines has one on each line")
        yield place, [record[_key_of(column, record, place)] for column in columns]


def _key_of(column: str, keys: Collection[str], where: str) -> str:
    return column if column in keys else list(keys)[_place_of(column, list(keys), where)]


def _parquet_rows(
    path: PathLike, columns: list[str], on_read: Callable[[int], object]
) -> Iterator[Row]:
    pyarrow, parquet = (import_extra(name, "parquet") for name in ("pyarrow", "pyarrow.parquet"))
    try:
        with _files.file_errors("read", path), parquet.ParquetFile(path) as file:
            keys = [_key_of(column, file.schema_arrow.names, str(path)) for column in columns]
            batches = file.iter_batches(_ROWS_PER_BLOCK, columns=keys)
            records = (record for batch in batches for record in batch.to_pylist())
            for number, record in enumerate(records, 1):
                yield f"{path}, row {number}", [record[key] for key in keys]
    except pyarrow.ArrowException as error:
        raise DataError(f"{path} is not a whole Parquet file: {error}") from None
    on_read(os.path.getsize(path) if os.path.isfile(path) else 0)


def text_of(value: object, place: str, column: str) -> str:
    if value is not None and not isinstance(value, str):
        remedy = "; pass lists of tokens to Corpus.from_tokens" if isinstance(value, list) else ""
        raise DataError(f"{place}: {column!r} holds {type(value).__name__}, not text{remedy}")
    try:
        (value or "").encode()
    except UnicodeEncodeError:
        raise DataError(f"{place}: {column!r} holds a lone surrogate") from None
    return value or ""


def _no_such_column(place: str, column: str, names: list[str]) -> DataError:
    found = f"; it has {quoted(', '.join(names), 200)}"
    return DataError(f"{place} has no column {column!r}{found}{did_you_mean(column, names)}")
