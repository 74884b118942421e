"""SciPy's sparse rows: building them, storing them, and multiplying them on all cores."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from vsmcore import _storage
from vsmcore._cpu import sparse_product
from vsmcore.backend.cores import thread_count
from vsmcore.backend.cpu import simd_level
from vsmcore.backend.memory import aligned_zeros
from vsmcore.backend.parallel import slices_of

Sparse = Any  # A scipy.sparse.csr_array, whose columns rise within each row.

PANEL = 64  # The columns that the kernel takes at once.


def is_sparse(matrix: object) -> bool:
    return hasattr(matrix, "tocsr")


def sparse_rows(
    values: NDArray[Any], columns: NDArray[np.int32], offsets: NDArray[Any], n_columns: int
) -> Sparse:
    """It shares the arrays, which may be mapped from a file."""
    from scipy import sparse

    offsets = offsets.astype(np.int32 if offsets[-1] < 2**31 else np.int64)
    matrix = sparse.csr_array((values, columns, offsets), (len(offsets) - 1, n_columns))
    matrix.has_canonical_format = True
    return matrix


def row_range(matrix: Sparse, rows: slice) -> Sparse:
    """As `matrix[rows]`, without a copy."""
    offsets = matrix.indptr[rows.start : rows.stop + 1]
    entries = slice(offsets[0], offsets[-1])
    parts = matrix.data[entries], matrix.indices[entries], offsets - offsets[0]
    return sparse_rows(*parts, matrix.shape[1])


def row_numbers(matrix: Sparse) -> NDArray[np.intp]:
    """Of each entry."""
    return np.arange(matrix.shape[0]).repeat(np.diff(matrix.indptr))


def multiply(
    matrix: Sparse, dense: NDArray[Any], threads: int | None = None
) -> NDArray[np.float32]:
    if dense.shape[1] < PANEL // 8:
        return np.asarray(matrix @ dense, np.float32)
    rows = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32, copy=False)
    values = matrix.data.astype(np.float32, copy=False)
    threads = thread_count(threads)
    product = np.empty((matrix.shape[0], dense.shape[1]), np.float32)
    given, found = (aligned_zeros(np, (size, PANEL)) for size in matrix.shape[::-1])
    for columns in slices_of(dense.shape[1], PANEL):
        width = columns.stop - columns.start
        given[:, :width] = dense[:, columns]
        sparse_product(*rows, values, given, found, simd_level(), threads)
        product[:, columns] = found[:, :width]
    return product


def sparse_arrays(matrix: Sparse) -> _storage.Arrays:
    return {
        "sparse.values": matrix.data,
        "sparse.columns": matrix.indices.astype(np.int32, copy=False),
        "sparse.offsets": matrix.indptr.astype(np.int64),
        "sparse.shape": np.array(matrix.shape, np.int64),
    }


def sparse_in(stored: _storage.Stored, dtype: DTypeLike, n_rows: int) -> Sparse:
    """Kernels trust the offsets and the columns, so they are checked."""
    values = stored.array("sparse.values", dtype, None)
    width = stored.array("sparse.shape", "i8", 2)[1]
    columns = stored.array("sparse.columns", np.int32, len(values))
    offsets = stored.array("sparse.offsets", np.int64, n_rows + 1)
    in_order = offsets[0] == 0 and offsets[-1] == len(values) and (np.diff(offsets) >= 0).all()
    if not (in_order and columns.view(np.uint32).max(initial=0) < width < 2**31):
        raise stored.damaged("its sparse rows are out of range")
    return sparse_rows(values, columns, offsets, int(width))
