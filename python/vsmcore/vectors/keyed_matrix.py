"""Keys with a matrix, and what the readers and writers of vector files share."""

import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, quoted
from vsmcore.backend import Array
from vsmcore.backend.parallel import slices_of
from vsmcore.backend.sparse import Sparse, is_sparse
from vsmcore.text.keys import Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors.graph import Graph
from vsmcore.vectors.subwords import Subwords

# Dense, of float32 or float16 and on any device, or SciPy's sparse rows, which have no types.
Matrix: TypeAlias = Any

BLOCK_BYTES = 1 << 20


class KeyedMatrix(NamedTuple):
    """All that `Vectors` hold, with nothing checked and no search."""

    keys: Keys
    matrix: Matrix
    contexts: Keys | None = None
    subwords: Subwords | None = None
    graph: Graph | None = None

    def head(self, count: int | None) -> "KeyedMatrix":
        if count is None or count >= len(self.keys):
            return self
        return KeyedMatrix(self.keys.head(count), self.matrix[:count], self.contexts, self.subwords)


_HEADER = re.compile(r"\s*(\d{1,18})[ \t]+(\d{1,9})\s*", re.ASCII)
_UNWRITABLE = re.compile(r"[ \t-\r\0\ud800-\udfff]|\A\Z")


def parse_header(line: str) -> tuple[int, int] | None:
    """The rows and the dimension, if the line is word2vec's header."""
    match = _HEADER.fullmatch(line)
    return (int(match[1]), int(match[2])) if match and int(match[2]) > 0 else None


def first_row_not_finite(matrix: Array) -> int | None:
    if is_sparse(matrix):
        sparse: Sparse = matrix
        bad = np.flatnonzero(~np.isfinite(sparse.data))
        return int(np.searchsorted(sparse.indptr, bad[0], "right")) - 1 if len(bad) else None
    step = rows_per_block(matrix)
    for start in range(0, len(matrix), step):
        finite = (abs(matrix[start : start + step]) < np.inf).all(axis=1)
        if not finite.all():
            return start + int(finite.argmin())
    return None


def rows_per_block(matrix: Array) -> int:
    return max(1, BLOCK_BYTES // (4 * int(matrix.shape[1])))


def dense_blocks(
    keys: list[str], matrix: Matrix
) -> Iterator[tuple[list[str], NDArray[np.float32]]]:
    for rows in slices_of(len(keys), rows_per_block(matrix)):
        block = matrix[rows]
        if is_sparse(block):
            block = block.toarray()
        yield keys[rows], np.ascontiguousarray(block, np.float32)


def writable_keys(keys: Keys) -> list[str]:
    """The keys as word2vec's formats hold them: strings without white space."""
    words = [str(key) for key in keys.in_order]
    if (unwritable := next(filter(_UNWRITABLE.search, words), None)) is not None:
        raise DataError(
            f"this format cannot hold the key {quoted(unwritable)}, which is empty or has white "
            "space or a broken character; a .vsm file keeps any key"
        )
    return words


class RowCountError(DataError):
    """A file does not have the rows that its header promises."""


def check_row_count(name: str, promised: int, found: int, limit: int, remedy: str = "") -> None:
    """`found` may stop short at `limit`."""
    if found > promised or found < min(promised, limit):
        raise RowCountError(
            f"{name}: the header promises {promised:,} rows, but there are {found:,}{remedy}"
        )


def from_rows(name: str, keys: list[str], values: bytearray, dim: int) -> KeyedMatrix:
    return without_repeats(name, keys, np.frombuffer(values, np.float32).reshape(len(keys), dim))


def without_repeats(name: str, keys: list[str], matrix: NDArray[np.float32]) -> KeyedMatrix:
    if len(set(keys)) < len(keys):
        first_rows: dict[str, int] = {}
        repeats = [key for row, key in enumerate(keys) if first_rows.setdefault(key, row) != row]
        warnings.warn(
            f"{name}: {len(repeats):,} of its rows repeat a key, such as {quoted(repeats[0])}; "
            "the first vector of each key is kept",
            stacklevel=5,
        )
        keys = list(first_rows)
        matrix = matrix[list(first_rows.values())]
    return KeyedMatrix(Keys.of(keys, Tokenizer()), matrix)
