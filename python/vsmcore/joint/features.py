"""Matrices of floats that stand for images or other sources."""

import io
import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._errors import DataError
from vsmcore.joint.texts import name_of
from vsmcore.vectors.keyed_matrix import first_row_not_finite


def are_features(data: object) -> bool:
    if isinstance(data, str | os.PathLike):
        return _files.suffix_of(data) == ".npy"
    while isinstance(data, list | tuple) and data:
        data = data[0]
    return isinstance(data, float) or getattr(getattr(data, "dtype", None), "kind", "") == "f"


def read(data: Any) -> NDArray[np.float32]:
    name = name_of(data, "the features")
    values = _array_in(data, name) if isinstance(data, str | os.PathLike) else data
    try:
        with np.errstate(over="ignore"):
            matrix = np.ascontiguousarray(values, np.float32)
    except (TypeError, ValueError):
        raise DataError(
            f"{name}: expected a matrix of numbers, with rows of equal length"
        ) from None
    if matrix.ndim != 2 or not matrix.shape[1]:
        raise DataError(f"{name}: expected a row of numbers for each, not the shape {matrix.shape}")
    if (row := first_row_not_finite(matrix)) is not None:
        raise DataError(f"{name}: row {row + 1:,} holds NaN or infinity")
    return matrix


def _array_in(path: _files.PathLike, name: str) -> NDArray[Any]:
    contents = io.BytesIO(b"".join(_files.read_blocks(path)))
    try:
        array = np.lib.format.read_array(contents, allow_pickle=False)
    except Exception as error:  # The header is parsed as Python, so any class may come out.
        reason = " ".join(str(error).split())
        raise DataError(
            f"{name}: expected a matrix of numbers as numpy.save writes it ({reason:.100})"
        ) from None
    if contents.read(1):
        raise DataError(
            f"{name} goes on after its matrix, so it is damaged or holds several; save one matrix"
        )
    return array


def of_width(matrix: NDArray[np.float32], width: int) -> NDArray[np.float32]:
    if matrix.shape[1] != width:
        raise DataError(f"the model takes features of {width:,} numbers, not {matrix.shape[1]:,}")
    return matrix
