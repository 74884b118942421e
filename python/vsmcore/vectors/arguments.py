"""Checking the keys and the matrices that a caller gives."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from vsmcore._errors import DataError, SettingError
from vsmcore.backend import Array, Device, device_of
from vsmcore.backend.sparse import Sparse
from vsmcore.text.keys import Key, Keys
from vsmcore.vectors.keyed_matrix import KeyedMatrix, first_row_not_finite


def is_single(key: object) -> bool:
    return isinstance(key, str | bytes) or not isinstance(key, Iterable)


def listed_keys(keys: Iterable[Key]) -> list[Key]:
    if is_single(keys):
        raise SettingError(f"expected a list of keys; for one key, write [{keys!r}]")
    return list(keys)


def as_floats(values: Any, device: Device) -> Array:
    """A copy on `device`, which is active."""
    home = device_of(values)
    try:
        with home.active(), np.errstate(over="ignore"):
            array = home.from_any(values)
            if not np.can_cast(array.dtype, np.float32, "same_kind"):
                raise TypeError
            array = array.astype(np.float32, order="C")
            if home.name == device.name:
                return array
            on_host = home.to_host(array)
    except (TypeError, ValueError):
        raise DataError("vectors must be real numbers, in rows of equal length") from None
    return device.upload(on_host)


def as_type(matrix: Array, dtype: Any) -> Array:
    with np.errstate(over="ignore"):
        converted = matrix.astype(dtype, copy=False)
    if converted is not matrix and first_row_not_finite(converted) is not None:
        raise DataError("float16 holds numbers up to 65,504, and these vectors have larger ones")
    return converted


def as_sparse_floats(values: Any) -> Sparse:
    from scipy import sparse

    with np.errstate(over="ignore"):
        matrix = sparse.csr_array(values, dtype=np.float32, copy=True)
    matrix.check_format()  # Kernels trust the columns.
    matrix.sum_duplicates()
    return matrix


def checked(table: KeyedMatrix) -> KeyedMatrix:
    keys, matrix, contexts = table[:3]
    if matrix.ndim != 2 or matrix.shape[0] != len(keys) or matrix.shape[1] == 0:
        raise DataError(f"{len(keys)} keys need a matrix of {len(keys)} rows, not {matrix.shape}")
    if contexts is not None and len(unique(contexts)) != matrix.shape[1]:
        raise DataError(f"there are {len(contexts):,} contexts, but {matrix.shape[1]:,} columns")
    if (row := first_row_not_finite(matrix)) is not None:
        raise DataError(f"the vector of {keys.in_order[row]!r} holds NaN or infinity")
    unique(keys)
    return table


def unique(keys: Keys) -> Keys:
    if len(keys.rows) < len(keys):
        repeated = next(key for row, key in enumerate(keys.in_order) if keys.rows[key] != row)
        raise DataError(f"the key {repeated!r} occurs more than once")
    return keys
