"""Chosen columns of a CSV, TSV, JSON Lines or Parquet file."""

import itertools
import json
import re
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import NamedTuple

from vsmcore import _files
from vsmcore._decoding import has_surrogate
from vsmcore._errors import DataError, did_you_mean, quoted
from vsmcore._files import PathLike
from vsmcore.text import delimited, parquet
from vsmcore.text.file_options import FileOptions, format_by_suffix
from vsmcore.text.keys import is_missing
from vsmcore.text.lines import BATCH_SIZE, HEAD_SIZE, Lines

Text = str | list[str] | list[int]  # A string to be split, or tokens.

_SAMPLE_CHARACTERS = 10_000
_JSON_OBJECT = re.compile(r'\s*\{\s*("|$)')
_PRINTED_LIST = re.compile(r"""\s*\[(['"].*['"]|-?\d+(,? +-?\d+)+)\]\s*""", re.DOTALL)
_HEADING = re.compile(r"([^\W\d][\w .:-]{0,30})?")
_USUAL_HEADINGS = {"id", "text", "label", "sentence", "review", "content", "body", "title"}


class Row(NamedTuple):
    place: str  # The file and the line, for messages.
    values: list[object]  # Of the chosen columns.
    line: str = ""  # In JSON Lines, the record as it is written.


class Table:
    """It is read once, so it may be a pipe.

    A column is a name, or a number from 1. If all are numbers, delimited text has no header.
    """

    def __init__(
        self,
        path: PathLike,
        options: FileOptions,
        on_read: Callable[[int], object] | None = None,
        remedy_for_no_header: str = "",
    ) -> None:
        self.name = _files.display_name(path)
        self._path = path
        self._on_read = on_read
        self._lines = Lines(path, options.encoding, on_read=on_read)
        self._delimiters = delimited.delimiters_for(options.format)
        self._columns_checked: set[str] = set()
        self._remedy_for_no_header = remedy_for_no_header
        if options.format in ("csv", "tsv", "jsonl", "parquet"):
            self.format: str = options.format
        elif (by_suffix := format_by_suffix(path)) in ("jsonl", "parquet"):
            self.format = by_suffix
        else:
            self.format = "jsonl" if _JSON_OBJECT.match("".join(self._lines.head()[:1])) else "csv"

    def rows(self, columns: Sequence[str], has_header: bool = False) -> Iterator[Row]:
        return itertools.chain.from_iterable(self.batches(columns, has_header))

    def batches(self, columns: Sequence[str], has_header: bool = False) -> Iterator[list[Row]]:
        """A pipe's rows come as soon as they have arrived. `has_header` is for numbered columns."""
        if self.format == "parquet":
            return self._parquet_batches(columns)
        if self.format == "jsonl":
            return self._lines.batches(self._json_rows(columns))
        rows = self._delimited_rows(columns)
        if has_header and all(map(is_number, columns)):
            rows = itertools.islice(rows, 1, None)
        return self._lines.batches(rows)

    def find_headings(self, patterns: Sequence[re.Pattern[str]]) -> list[str] | None:
        """In delimited text, the names that match, from the first line that has one for each."""
        for line in self._lines.head():
            names = delimited.fields_of(line, delimited.delimiter_of([line], self._delimiters))
            found = [next(filter(pattern.fullmatch, names), "") for pattern in patterns]
            if all(found):
                return found
        return None

    def text_of(self, value: object, place: str, column: str) -> Text:
        """A cell as a string or a list of tokens. A null is an empty text."""
        if isinstance(value, str):
            if value and column not in self._columns_checked:
                self._columns_checked.add(column)
                warn_of_printed_list(value, f"{place}: {column!r}")
            if not value.isascii():
                _require_encodable(value, place, column)
            return value
        if is_missing(value):
            return ""
        if not isinstance(value, list):
            raise DataError(f"{place}: {column!r} holds {type(value).__name__}, not text")
        kinds = set(map(type, value))
        if kinds <= {str}:
            _require_encodable("".join(value), place, column)
        elif kinds != {int}:
            raise DataError(
                f"{place}: the tokens in {column!r} must be all strings or all integers"
            )
        return value

    def _delimited_rows(self, columns: Sequence[str]) -> Iterator[Row]:
        if not (head := self._lines.head()):
            return
        named = [column for column in columns if not is_number(column)]
        if named:
            n_above, delimiter, names = self._read_header(named[0])
        else:
            n_above = 0
            delimiter, names = self._first_row(head)
        header = names if named and len(names) > 1 else None
        indices = [column_index(column, names, self.name) for column in columns]
        width = len(names)
        for number, fields in delimited.read_rows(self._lines, delimiter, width, n_above + 1):
            place = f"{self.name}, line {number}"
            if len(fields) == width or delimited.has_width(fields, width):
                if fields[:width] != header:  # Files that were joined repeat it.
                    yield Row(place, [fields[index] for index in indices])
            elif width == 1 and delimiter == "\t":
                yield Row(place, [" ".join(fields)] * len(indices))
            elif "".join(fields).strip():
                above = "the header" if named else "the first row"
                raise DataError(
                    f"{place}: {len(fields)} fields, but {above} has {width}; "
                    f"{_remedy_for_width(names if named else [], delimiter)}"
                )

    def _first_row(self, head: list[str]) -> tuple[str, list[str]]:
        """The delimiter, and the fields of the first row. In a lone column, a comma is text."""
        delimiter = delimited.delimiter_of(head, self._delimiters) or "\t"
        fields = delimited.first_row(head, delimiter)
        return (delimiter if len(fields) > 1 else "\t"), fields

    def _read_header(self, column: str) -> tuple[int, str, list[str]]:
        """Reads up to the header. Gives the number of its line, its delimiter and its names."""
        widest_above = dict.fromkeys(self._delimiters, 0)
        first_names: list[str] = []
        for number, line in enumerate(itertools.islice(self._lines, HEAD_SIZE), 1):
            splits = {one: delimited.fields_of(line, one) for one in self._delimiters}
            for delimiter, names in sorted(splits.items(), key=lambda split: -len(split[1])):
                width = 1 + sum(map(bool, names[1:]))  # An index column has no name.
                # Titles are narrower than the header, so under a line as wide this is data.
                is_data = 1 < width <= widest_above[delimiter]
                if not is_data and columns_named(column, names):
                    return number, (delimiter if delimiter in line else "\t"), names
                widest_above[delimiter] = max(width, widest_above[delimiter])
                first_names = first_names or names
        error = _no_such_column(self.name, column, first_names)
        if len(first_names) > 1 and all(map(_HEADING.fullmatch, first_names)):
            raise error
        raise DataError(f"{error}{self._remedy_for_no_header}")

    def _json_rows(self, columns: Sequence[str]) -> Iterator[Row]:
        for number, line in enumerate(self._lines, 1):
            if not line.strip():
                continue
            place = f"{self.name}, line {number}"
            try:
                record = json.loads(line)
            except (ValueError, RecursionError):
                record = None
            if not isinstance(record, dict):
                raise DataError(f"{place}: not a JSON object; JSON Lines has one on each line")
            yield Row(place, [record[_key_of(column, record, place)] for column in columns], line)

    def _parquet_batches(self, columns: Sequence[str]) -> Iterator[list[Row]]:
        with parquet.open_file(self._path, self._on_read) as file:
            stored = file.schema_arrow.names
            partitions = parquet.partition_values(self._path)
            names = [*stored, *(name for name in partitions if name not in stored)]
            keys = [_key_of(column, names, self.name) for column in columns]
            n_above = 0
            for batch in file.iter_batches(BATCH_SIZE, columns=list(set(keys) & set(stored))):
                records = enumerate((partitions | one for one in batch.to_pylist()), n_above + 1)
                yield [
                    Row(f"{self.name}, row {number}", [record[key] for key in keys])
                    for number, record in records
                ]
                n_above += len(batch)


def is_number(column: str) -> bool:
    return column.isascii() and column.isdigit()


def warn_if_table(head: list[str], path: PathLike) -> None:
    """`head` has the first lines of a file that is being read as plain text."""
    head = [line[:_SAMPLE_CHARACTERS].replace("\r", "") for line in head if line.strip()]
    if head and _looks_like_table(head):
        warnings.warn(
            f"{_files.display_name(path)} starts like a table, with {quoted(head[0].strip(), 40)}, "
            "but each whole line is taken as a text; name the column of text with --column, or "
            "give --format lines (column=, format=)",
            stacklevel=2,
        )


def _looks_like_table(head: list[str]) -> bool:
    """JSON objects, or a header and its rows."""
    if re.match(r'\s*\{\s*"[^"]*"\s*:', head[0]):
        return True
    delimiter = delimited.delimiter_of(head[:1])
    if delimiter is None:
        return head[0].strip() == "text"
    names = [name.lower() for name in delimited.fields_of(head[0], delimiter)]
    if len(names) < 2 or not all(map(_HEADING.fullmatch, names)):
        return False
    is_prose = delimiter + " " in head[0]
    has_rows = len(head) > 1 and delimited.delimiter_of(head[1:]) == delimiter
    return bool(_USUAL_HEADINGS.intersection(names)) or (has_rows and not is_prose)


def _remedy_for_width(header: list[str], delimiter: str) -> str:
    """A header is split wherever that gives the column that was asked for, which may be wrong."""
    remedy = "check the row's cells and quotes"
    for other in delimited.DELIMITERS.replace(delimiter, ""):
        if any(other in name for name in header):
            return f"{remedy} or, if {other!r} separates the columns, give the column's whole name"
    return remedy


def _key_of(column: str, keys: Collection[str], place: str) -> str:
    return column if column in keys else list(keys)[column_index(column, list(keys), place)]


def column_index(column: str, names: list[str], place: str) -> int:
    if is_number(column):
        if not 1 <= int(column) <= len(names):
            raise DataError(f"{place} has no column {column}; its columns are 1 to {len(names)}")
        return int(column) - 1
    indices = columns_named(column, names)
    if len(indices) > 1:
        raise DataError(f"{place} has more than one column named {column!r}")
    if not indices:
        raise _no_such_column(place, column, names)
    return indices[0]


def columns_named(column: str, names: list[str]) -> list[int]:
    exact = [index for index, name in enumerate(names) if name == column]
    folded = column.lower()
    return exact or [index for index, name in enumerate(names) if name.strip().lower() == folded]


def _no_such_column(place: str, column: str, names: list[str]) -> DataError:
    listed = ", ".join(f'"{name}"' if "," in name else name for name in names)
    found = f"; it has {quoted(listed, 200)}"
    hint = did_you_mean(column, names)
    if any(name.startswith(column + ",") for name in names):
        hint = "; in a list of columns, a name with a comma needs double quotes"
    return DataError(f"{place} has no column {column!r}{found}{hint}")


def _require_encodable(text: str, place: str, column: str) -> None:
    if has_surrogate(text):
        raise DataError(f"{place}: {column!r} holds a lone surrogate")


def warn_of_printed_list(text: object, place: str) -> None:
    if isinstance(text, str) and _PRINTED_LIST.fullmatch(text):
        warnings.warn(
            f"{place} holds a list that was printed as text, like \"['a', 'b']\", so its brackets, "
            "quotes and commas become parts of words; keep lists as lists, in JSON Lines or "
            "Parquet, or join their tokens with spaces",
            stacklevel=2,
        )
