"""One column of a CSV, TSV, JSON Lines or Parquet file, as lines of text."""

import contextlib
import csv
import itertools
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator

from vsmcore import _files
from vsmcore._decoding import decode_blocks, table_lines
from vsmcore._errors import DataError, Error, SettingError, did_you_mean, quoted
from vsmcore._files import PathLike

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_TABLE_SUFFIXES = (".csv", ".tsv", ".parquet", *_JSON_SUFFIXES)
_DELIMITERS = "\t,;|"  # Tab is first, so that commas never split a lone column.
_ROWS_PER_BLOCK = 4096
_ROWS_ABOVE_HEADER = 20
_LINES_IN_QUOTES = 10_000


def refuse_table(path: PathLike) -> None:
    """Read as plain text, a table would train on its punctuation and its other columns."""
    if _files.suffix_of(path) in _TABLE_SUFFIXES:
        raise SettingError(f"{path} is a table; name the column of text with --column or column=")


def read_column(
    path: PathLike, column: str, encoding: str, on_read: Callable[[int], object]
) -> Iterator[str]:
    """Blocks of whole lines, one line for each row."""
    name = _files.display_name(path)
    if _files.suffix_of(path) == ".parquet":
        texts = _parquet_texts(path, column, on_read)
    else:
        lines = table_lines(decode_blocks(_files.read_blocks(path, on_read), path, encoding))
        head = list(itertools.islice(lines, _ROWS_ABOVE_HEADER))
        if _files.suffix_of(path) in _JSON_SUFFIXES or re.match(r'\s*\{\s*"', "".join(head)):
            texts = _json_texts(itertools.chain(head, lines), name, column)
        else:
            texts = _delimited_texts(head, lines, name, column)
    while rows := list(itertools.islice(texts, _ROWS_PER_BLOCK)):
        yield "".join([row.replace("\n", " ") + "\n" for row in rows])


def _delimited_texts(head: list[str], rest: Iterator[str], name: str, column: str) -> Iterator[str]:
    if not "".join(head).strip():
        return
    above, delimiter, header, index = _find_header(head, name, column)
    width = len(header)
    lines = itertools.chain(head[above + 1 :], rest)
    rows = _tsv_rows(lines, width) if delimiter == "\t" else _csv_rows(lines, delimiter)
    line = above + 2
    with _unlimited_fields():
        try:
            for row, n_lines in rows:
                if _fits(row, width):
                    if width == 1 or row[:width] != header:  # Files that were joined repeat it.
                        yield row[index]
                elif width == 1 and delimiter == "\t":
                    yield " ".join(row)
                elif "".join(row).strip():
                    raise csv.Error(f"{len(row)} fields, but the header has {width}")
                line += n_lines
        except csv.Error as error:
            raise DataError(f"{name}, line {line}: {error}; check the row's quotes") from None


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


def _find_header(head: list[str], name: str, column: str) -> tuple[int, str, list[str], int]:
    """The header's line, its delimiter, its names, and the place of the column among them."""
    tables = {delimiter: [_names_in(line, delimiter) for line in head] for delimiter in _DELIMITERS}
    for above in range(len(head)):
        for delimiter, rows in sorted(tables.items(), key=lambda table: -len(table[1][above])):
            # Titles are narrower than the header, so under a line as wide this is a row of data.
            is_data = any(1 < _n_filled(rows[above]) <= _n_filled(row) for row in rows[:above])
            if not is_data and (places := _places_of(column, rows[above])):
                if len(places) > 1:
                    raise DataError(f"{name} has more than one column named {column!r}")
                return above, delimiter, rows[above], places[0]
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


def _json_texts(lines: Iterable[str], name: str, column: str) -> Iterator[str]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        place = f"{name}, line {number}"
        try:
            record = json.loads(line)
        except (ValueError, RecursionError):
            record = None
        if not isinstance(record, dict):
            raise DataError(f"{place}: not a JSON object; JSON Lines has one on each line")
        if column not in record:
            raise _no_such_column(place, column, list(record))
        yield _text_of(record[column], place, column)


def _parquet_texts(path: PathLike, column: str, on_read: Callable[[int], object]) -> Iterator[str]:
    try:
        import pyarrow.parquet
    except ImportError:
        raise Error("reading Parquet needs pyarrow: pip install pyarrow") from None
    try:
        with _files.file_errors("read", path), pyarrow.parquet.ParquetFile(path) as file:
            if column not in file.schema_arrow.names:
                raise _no_such_column(os.fspath(path), column, file.schema_arrow.names)
            batches = file.iter_batches(_ROWS_PER_BLOCK, columns=[column])
            values = (value for batch in batches for value in batch.column(0).to_pylist())
            for number, value in enumerate(values, 1):
                yield _text_of(value, f"{path}, row {number}", column)
    except pyarrow.ArrowException as error:
        raise DataError(f"{path} is not a whole Parquet file: {error}") from None
    on_read(os.path.getsize(path) if os.path.isfile(path) else 0)


def _text_of(value: object, place: str, column: str) -> str:
    if value is not None and not isinstance(value, str):
        remedy = "; pass lists of tokens to Corpus.from_tokens" if isinstance(value, list) else ""
        raise DataError(f"{place}: {column!r} holds {type(value).__name__}, not text{remedy}")
    try:
        (value or "").encode()
    except UnicodeEncodeError:
        raise DataError(f"{place}: {column!r} holds a lone surrogate") from None
    return value or ""


def _no_such_column(place: str, column: str, names: list[str]) -> DataError:
    known = did_you_mean(column, names) or f"; it has {quoted(', '.join(names), 200)}"
    return DataError(f"{place} has no column {column!r}{known}")
