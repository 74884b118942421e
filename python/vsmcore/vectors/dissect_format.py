"""DISSECT's files: a sparse .sm or a dense .dm, with the order of keys in .rows and .cols."""

import os
import sys
import warnings
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._cpu import format_vector_rows, parse_vector_rows
from vsmcore._decoding import whole_lines
from vsmcore._errors import DataError, quoted
from vsmcore._files import PathLike
from vsmcore.backend.parallel import runs_of
from vsmcore.backend.sparse import row_numbers, row_range
from vsmcore.text.keys import Keys
from vsmcore.text.lines import Lines
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import text_format
from vsmcore.vectors.keyed_matrix import KeyedMatrix, Matrix, dense_blocks, writable_keys

_BLOCK_ENTRIES = 1 << 16
_split = Tokenizer()._splitter.split


class _Axis:
    """The keys of the rows or of the columns: those of their list, or else all that occur."""

    def __init__(self, listed: list[str] | None) -> None:
        self._is_fixed = bool(listed)
        self.numbers = {key: number for number, key in enumerate(listed or ())}

    def numbers_of(self, keys: list[str]) -> NDArray[np.int32]:
        """A key that the list lacks gets -1."""
        known = self.numbers
        if self._is_fixed:
            return np.array([known.get(key, -1) for key in keys], np.int32)
        return np.array([known.setdefault(key, len(known)) for key in keys], np.int32)


def read_sparse(text: Iterator[str], path: PathLike, encoding: str) -> KeyedMatrix:
    """A pair that occurs twice gets the sum."""
    from scipy import sparse

    name = _files.display_name(path)
    row_axis = _Axis(_listed_beside(path, ".rows", encoding))
    column_axis = _Axis(_listed_beside(path, ".cols", encoding))
    blocks = []
    line = 1
    for block in whole_lines(text):
        pairs, values, n_lines, is_malformed = parse_vector_rows(block, 1, len(block))
        if is_malformed or any(len(_split(pair)) != 2 for pair in pairs):
            raise _bad_row(name, line, block, n_lines)
        fields = _split(" ".join(pairs))
        rows = row_axis.numbers_of(fields[::2])
        columns = column_axis.numbers_of(fields[1::2])
        blocks.append((values, rows, columns))
        line += n_lines
    values, rows, columns = (np.concatenate(parts) for parts in zip(*blocks, strict=True))
    is_kept = (rows >= 0) & (columns >= 0)
    _warn_of(name, int((~is_kept).sum()), "entries")
    shape = len(row_axis.numbers), len(column_axis.numbers)
    matrix = sparse.csr_array((values[is_kept], (rows[is_kept], columns[is_kept])), shape)
    matrix.eliminate_zeros()
    keys = Keys.of(row_axis.numbers, Tokenizer())
    return KeyedMatrix(keys, matrix, Keys.of(column_axis.numbers, Tokenizer()))


def read_dense(text: Iterator[str], path: PathLike, encoding: str) -> KeyedMatrix:
    """A key that .rows lists and the file lacks gets zeros."""
    name = _files.display_name(path)
    keys, matrix, *_ = text_format.read(text, name, sys.maxsize, has_header=False)
    if listed := _listed_beside(path, ".rows", encoding):
        rows = np.array([keys.rows.get(key, -1) for key in listed])
        _warn_of(name, len(keys) - int((rows >= 0).sum()), "rows")
        keys = Keys.of(listed, Tokenizer())
        matrix = matrix[rows]
        matrix[rows < 0] = 0
    if (columns := _listed_beside(path, ".cols", encoding)) and len(columns) != matrix.shape[1]:
        raise DataError(
            f"{name} has {matrix.shape[1]:,} columns, but its .cols lists {len(columns):,}"
        )
    return KeyedMatrix(keys, matrix, Keys.of(columns, Tokenizer()) if columns else None)


def write(path: PathLike, keyed: KeyedMatrix, as_sparse: bool) -> None:
    """No file replaces an earlier one until the matrix has been written in full."""
    rows = writable_keys(keyed.keys)
    columns = (
        writable_keys(keyed.contexts)
        if keyed.contexts
        else list(map(str, range(keyed.matrix.shape[1])))
    )
    with (
        _files.write_whole(_files.with_suffix(path, ".rows")) as row_file,
        _files.write_whole(_files.with_suffix(path, ".cols")) as column_file,
        _files.write_whole(path) as stream,
    ):
        for file, keys in [(row_file, rows), (column_file, columns)]:
            file.write("".join(f"{key}\n" for key in keys).encode())
            file.flush()
        blocks = (
            _sparse_lines(rows, columns, keyed.matrix)
            if as_sparse
            else dense_blocks(rows, keyed.matrix)
        )
        for keys, values in blocks:
            stream.write(format_vector_rows(keys, values).replace(b" ", b"\t"))


def _sparse_lines(
    rows: list[str], columns: list[str], matrix: Matrix
) -> Iterable[tuple[list[str], NDArray[np.float32]]]:
    from scipy import sparse

    matrix = sparse.csr_array(matrix)
    for part in runs_of(matrix.indptr, _BLOCK_ENTRIES):
        block = row_range(matrix, part)
        pairs = zip((part.start + row_numbers(block)).tolist(), block.indices.tolist(), strict=True)
        yield [f"{rows[row]} {columns[column]}" for row, column in pairs], block.data[:, None]


def _listed_beside(path: PathLike, suffix: str, encoding: str) -> list[str] | None:
    """The first field of each line, if there is such a file."""
    beside = _files.with_suffix(path, suffix)
    if not os.path.isfile(_files.local_path(beside)):
        return None
    lines = map(_split, Lines(beside, encoding))
    return list(dict.fromkeys(fields[0] for fields in lines if fields))


def _warn_of(name: str, n_left_out: int, things: str) -> None:
    if n_left_out:
        message = (
            f"{name}: {n_left_out:,} {things} are left out, since .rows or .cols lacks their keys"
        )
        warnings.warn(message, stacklevel=6)


def _bad_row(name: str, first_line: int, block: str, n_good: int) -> DataError:
    lines = block.split("\n")
    bad = next((at for at in range(n_good) if len(_split(lines[at])) not in (0, 3)), n_good)
    if "\r" in lines[bad].strip():
        return DataError(f"{name}, line {first_line + bad}: {text_format.CR_ALONE}")
    shown = quoted(lines[bad].strip())
    return DataError(
        f"{name}, line {first_line + bad}: expected a row, a column and a number in {shown}"
    )
