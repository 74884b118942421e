"""Checking the keys and the matrices that a caller gives."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike

from vsmcore._errors import DataError, SettingError
from vsmcore.backend import Array, Device, device_of
from vsmcore.backend.sparse import Sparse
from vsmcore.text.keys import Key, Keys
from vsmcore.vectors.keyed_matrix import KeyedMatrix, first_row_not_finite

if TYPE_CHECKING:
    from typing_extensions import TypeIs


def is_single(key: object) -> "TypeIs[Key]":
    return isinstance(key, str | bytes) or not isinstance(key, Iterable)


def listed_keys(keys: Iterable[Key]) -> list[Key]:
    if is_single(keys):
        raise SettingError(f"expected a list of keys; for one key, write [{keys!r}]")
    return list(keys)


def as_list(values: Iterable[Any]) -> list[Any]:
    """An array of any library gives Python's own numbers and strings."""
    return values.tolist() if hasattr(values, "tolist") else list(values)


def as_floats(values: object, device: Device) -> Array:
    """A copy on `device`, which is active."""
    source = device_of(values)
    try:
        with source.active(), np.errstate(over="ignore"):
            array = source.from_any(values)
            if not np.can_cast(array.dtype, np.float32, "same_kind"):
                raise TypeError
            array = array.astype(np.float32, order="C")
            if source.name == device.name:
                return array
            on_host = source.to_host(array)
    except (TypeError, ValueError):
        raise DataError("vectors must be real numbers, in rows of equal length") from None
    return device.upload(on_host)


def as_type(matrix: Array, dtype: DTypeLike) -> Array:
    with np.errstate(over="ignore"):
        converted = matrix.astype(dtype, copy=False)
    if converted is not matrix and first_row_not_finite(converted) is not None:
        raise DataError("float16 holds numbers up to 65,504, and these vectors have larger ones")
    return converted


def as_sparse_floats(values: object) -> Sparse:
    from scipy import sparse

    with np.errstate(over="ignore"):
        matrix = sparse.csr_array(values, dtype=np.float32, copy=True)
    matrix.check_format()  # Kernels trust the columns.
    matrix.sum_duplicates()
    return matrix


def checked(keyed: KeyedMatrix) -> KeyedMatrix:
    keys, matrix, contexts = keyed[:3]
    if matrix.ndim != 2 or matrix.shape[0] != len(keys) or matrix.shape[1] == 0:
        raise DataError(f"{len(keys)} keys need a matrix of {len(keys)} rows, not {matrix.shape}")
    if contexts is not None and len(unique(contexts)) != matrix.shape[1]:
        raise DataError(f"there are {len(contexts):,} contexts, but {matrix.shape[1]:,} columns")
    if (row := first_row_not_finite(matrix)) is not None:
        raise DataError(f"the vector of {keys.in_order[row]!r} holds NaN or infinity")
    unique(keys)
    return keyed


def unique(keys: Keys) -> Keys:
    if len(keys.rows) < len(keys):
        repeated = next(key for row, key in enumerate(keys.in_order) if keys.rows[key] != row)
        raise DataError(f"the key {repeated!r} occurs more than once")
    return keys
