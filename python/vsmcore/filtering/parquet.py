"""Shards of Parquet. The schema, its metadata and the codec stay, and each score is a column."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from vsmcore import _files
from vsmcore.filtering.batches import BATCH_BYTES, MISSING, OnRead, Problems, nested_value
from vsmcore.filtering.scorers import FieldTypes, Scores
from vsmcore.text import parquet

_ROW_GROUP_BYTES = 32 << 20
_MOST_ROWS = 4096  # A dictionary can make rows look far smaller than they are.
_CODECS = ("SNAPPY", "GZIP", "BROTLI", "LZ4", "ZSTD")


class _File(NamedTuple):
    partitions: dict[str, str | int | None]  # The columns that its folders' names hold.
    writer_options: dict[str, object]


class _Selection(NamedTuple):
    table: pa.Table
    writer_options: dict[str, object]


def _column_chunks(metadata: pq.FileMetaData, group: int) -> list[pq.ColumnChunkMetaData]:
    """Read some of the group's rows first. That reports damage, on which this call would abort."""
    about = metadata.row_group(group)
    return [about.column(number) for number in range(metadata.num_columns)]


def _writer_options_like(
    metadata: pq.FileMetaData, chunks: list[pq.ColumnChunkMetaData]
) -> dict[str, object]:
    types = [metadata.schema.column(number).physical_type for number in range(metadata.num_columns)]
    options: dict[str, object] = {"use_deprecated_int96_timestamps": "INT96" in types}
    if chunks:
        codec = chunks[0].compression
        options["compression"] = codec if codec in _CODECS else "NONE"
    return options


class ParquetBatch:
    def __init__(self, table: pa.Table, first_row: int, file: _File) -> None:
        self._table = table
        self._first_row = first_row
        self._file = file

    @staticmethod
    def read_all(path: str, encoding: str, on_read: OnRead) -> Iterator["ParquetBatch"]:
        with parquet.open_file(path, None, pre_buffer=False, buffer_size=BATCH_BYTES) as file:
            metadata = file.metadata
            origin = _File(parquet.partition_values(path), _writer_options_like(metadata, []))
            first_row = 1
            for group in range(file.num_row_groups):
                about = metadata.row_group(group)
                n_rows = BATCH_BYTES * about.num_rows // max(about.total_byte_size, 1)
                size = min(max(n_rows, 1), _MOST_ROWS)
                for rows in file.iter_batches(size, row_groups=[group], use_threads=False):
                    chunks = _column_chunks(metadata, group)
                    if first_row == 1:
                        origin = _File(origin.partitions, _writer_options_like(metadata, chunks))
                    yield ParquetBatch(pa.Table.from_batches([rows]), first_row, origin)
                    first_row += len(rows)
                    n_bytes = sum(chunk.total_compressed_size for chunk in chunks)
                    on_read(n_bytes * len(rows) // max(about.num_rows, 1))
            yield ParquetBatch(file.schema_arrow.empty_table(), first_row, origin)

    def values_of(self, fields: Sequence[str]) -> tuple[list[list[Any]], Problems]:
        problems: Problems = {}
        return [self._column_of(field, problems) for field in fields], problems

    def _column_of(self, field: str, problems: Problems) -> list[Any]:
        names = self._table.column_names
        rows = range(len(self._table))
        if field not in names and field in self._file.partitions:
            return [self._file.partitions[field]] * len(rows)
        if field not in names:
            outer, _, inner = field.partition(".")
            if outer not in names:
                return [MISSING] * len(rows)
            return [nested_value(value, inner) for value in self._column_of(outer, problems)]
        if names.count(field) > 1:
            problems |= dict.fromkeys(rows, f"there is more than one field {field!r}")
            return [None] * len(rows)
        column = self._table[field]
        with contextlib.suppress(UnicodeDecodeError):
            return list(column.to_pylist())
        values: list[Any] = [None] * len(rows)
        for row in rows:
            try:
                values[row] = column[row].as_py()
            except UnicodeDecodeError:
                problems[row] = f"{field!r} is not UTF-8"
        return values

    def names_in(self, row: int) -> list[str]:
        inner = self._table.flatten().column_names
        return list(dict.fromkeys([*self._table.column_names, *inner, *self._file.partitions]))

    def place_of(self, row: int) -> str:
        return f"row {self._first_row + row}"

    def select(self, rows: list[int], scores: Scores, types: FieldTypes, target: str) -> _Selection:
        table = _rows_of(self._table, rows)
        for field, values in scores.items():
            column = pa.array(values, pa.infer_type([types[field]()]))
            if field in table.column_names:
                table = table.set_column(table.column_names.index(field), field, column)
            else:
                table = table.append_column(field, column)
        return _Selection(table, self._file.writer_options)

    @staticmethod
    @contextlib.contextmanager
    def writer(target: str) -> Iterator[Callable[[_Selection], object]]:
        with _files.write_whole(target) as stream, contextlib.ExitStack() as stack:
            row_groups: _RowGroups | None = None

            def write(selection: _Selection) -> None:
                nonlocal row_groups
                if row_groups is None:
                    schema = selection.table.schema
                    file = pq.ParquetWriter(stream, schema, **selection.writer_options)
                    row_groups = _RowGroups(stack.enter_context(file))
                row_groups.add(selection.table)

            yield write
            assert row_groups
            row_groups.flush()


def _rows_of(table: pa.Table, rows: list[int]) -> pa.Table:
    try:
        return table.take(pa.array(rows, pa.int64()))
    except pa.ArrowNotImplementedError:  # As for a column of type string_view.
        slices = [table.slice(0, 0), *(table.slice(row, 1) for row in rows)]
        return pa.concat_tables(slices).combine_chunks()


class _RowGroups:
    """Gathers batches, since small row groups are slow to read."""

    def __init__(self, file: pq.ParquetWriter) -> None:
        self._file = file
        self._tables: list[pa.Table] = []
        self._n_bytes = 0

    def add(self, table: pa.Table) -> None:
        if len(table):
            self._tables.append(table)
            self._n_bytes += table.get_total_buffer_size()
        if self._n_bytes >= _ROW_GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._tables:
            self._file.write_table(pa.concat_tables(self._tables))
        self._tables = []
        self._n_bytes = 0
