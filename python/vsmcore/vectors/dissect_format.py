"""DISSECT's files: a sparse .sm or a dense .dm, with the order of keys in .rows and .cols."""

import os
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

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
from vsmcore.vectors.keyed_matrix import KeyedMatrix, dense_blocks, writable_keys

_BLOCK_ENTRIES = 1 << 16
_split = Tokenizer()._splitter.split


def read_sparse(text: Iterator[str], path: PathLike, encoding: str) -> KeyedMatrix:
    """A pair that occurs twice gets the sum."""
    from scipy import sparse

    name, line = _files.display_name(path), 1
    listed = [_listed_beside(path, suffix, encoding) for suffix in (".rows", ".cols")]
    numbers = [{key: at for at, key in enumerate(keys or ())} for keys in listed]
    blocks = []
    for block in whole_lines(text):
        pairs, values, n_lines, is_malformed = parse_vector_rows(block, 1, len(block))
        fields = _split(" ".join(pairs))
        if is_malformed or any(len(_split(pair)) != 2 for pair in pairs):
            raise _bad_row(name, line, block, n_lines)
        places = [
            [known.get(key, -1) if keys else known.setdefault(key, len(known)) for key in own]
            for keys, known, own in zip(listed, numbers, (fields[::2], fields[1::2]), strict=True)
        ]
        blocks.append((values, np.array(places, np.int32).reshape(2, -1)))
        line += n_lines
    values, entries = (np.concatenate(part, axis=-1) for part in zip(*blocks, strict=True))
    is_kept = (entries >= 0).all(axis=0)
    _warn_of(name, int((~is_kept).sum()), "entries")
    shape = tuple(map(len, numbers))
    matrix = sparse.csr_array((values[is_kept], tuple(entries[:, is_kept])), shape)
    matrix.eliminate_zeros()
    return KeyedMatrix(Keys.of(numbers[0], Tokenizer()), matrix, Keys.of(numbers[1], Tokenizer()))


def read_dense(text: Iterator[str], path: PathLike, encoding: str) -> KeyedMatrix:
    name = _files.display_name(path)
    keys, matrix, *_ = text_format.read(text, name, 2**62, has_header=False)
    if rows := _listed_beside(path, ".rows", encoding):
        places = np.array([keys.rows.get(key, -1) for key in rows])
        _warn_of(name, len(keys) - int((places >= 0).sum()), "rows")
        keys, matrix = Keys.of(rows, Tokenizer()), matrix[places] * (places >= 0)[:, None]
    if (columns := _listed_beside(path, ".cols", encoding)) and len(columns) != matrix.shape[1]:
        raise DataError(
            f"{name} has {matrix.shape[1]:,} columns, but its .cols lists {len(columns):,}"
        )
    return KeyedMatrix(keys, matrix, Keys.of(columns, Tokenizer()) if columns else None)


def write(path: PathLike, table: KeyedMatrix, as_sparse: bool) -> None:
    """No file replaces an earlier one until the matrix has been written in full."""
    rows = writable_keys(table.keys)
    columns = (
        writable_keys(table.contexts)
        if table.contexts
        else list(map(str, range(table.matrix.shape[1])))
    )
    with (
        _files.write_whole(_beside(path, ".rows")) as row_file,
        _files.write_whole(_beside(path, ".cols")) as column_file,
        _files.write_whole(path) as stream,
    ):
        for file, keys in [(row_file, rows), (column_file, columns)]:
            file.write("".join(f"{key}\n" for key in keys).encode())
            file.flush()
        blocks = (
            _sparse_lines(rows, columns, table.matrix)
            if as_sparse
            else dense_blocks(rows, table.matrix)
        )
        for keys, values in blocks:
            stream.write(format_vector_rows(keys, values).replace(b" ", b"\t"))


def _sparse_lines(
    rows: list[str], columns: list[str], matrix: Any
) -> Iterable[tuple[list[str], Any]]:
    from scipy import sparse

    matrix = sparse.csr_array(matrix)
    for part in runs_of(matrix.indptr, _BLOCK_ENTRIES):
        block = row_range(matrix, part)
        pairs = zip((part.start + row_numbers(block)).tolist(), block.indices.tolist(), strict=True)
        yield [f"{rows[row]} {columns[column]}" for row, column in pairs], block.data[:, None]


def _beside(path: PathLike, suffix: str) -> str:
    name = os.fspath(path)
    return os.path.splitext(name[: len(name) - len(_files.compression_of(name) or "")])[0] + suffix


def _listed_beside(path: PathLike, suffix: str, encoding: str) -> list[str] | None:
    """The first field of each line, if there is such a file."""
    if not os.path.isfile(_files.local_path(beside := _beside(path, suffix))):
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
    shown = quoted(lines[bad].strip())
    return DataError(
        f"{name}, line {first_line + bad}: expected a row, a column and a number in {shown}"
    )
