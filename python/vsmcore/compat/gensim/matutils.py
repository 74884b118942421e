"""The parts of `gensim.matutils` that programs use around word vectors."""

import math
from collections.abc import Iterable
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vsmcore._errors import DataError, SettingError

__all__ = ["argsort", "cossim", "unitvec", "zeros_aligned"]

_NORMS = ("l1", "l2", "unique")


def argsort(x: ArrayLike, topn: int | None = None, reverse: bool = False) -> Any:
    """The positions of the `topn` smallest values in order, or of the largest with `reverse`."""
    values = -np.asarray(x) if reverse else np.asarray(x)
    count = values.size if topn is None else topn
    if count <= 0:
        return []
    if count >= values.size:
        return values.argsort()[:count]
    chosen = values.argpartition(count)[:count]
    return chosen[values[chosen].argsort()]


def unitvec(vec: Any, norm: str = "l2", return_norm: bool = False) -> Any:
    """An array, a SciPy sparse matrix or a list of (id, weight) pairs, divided by its norm.

    The norm `"unique"` is the number of entries. A zero vector is returned as it is, with norm 1.
    """
    if norm not in _NORMS:
        raise SettingError(f"{norm!r} is not a supported norm; choose from {', '.join(_NORMS)}")
    if isinstance(vec, np.ndarray):
        scaled = _unit_array(vec, norm)
    elif hasattr(vec, "tocsr"):
        scaled = _unit_sparse(vec.tocsr(), norm)
    else:
        scaled = _unit_pairs(vec, norm)
    return scaled if return_norm else scaled[0]


def _unit_array(array: NDArray[Any], norm: str) -> tuple[NDArray[Any], float]:
    length = _length_of(array, norm)
    return (array * (1 / length), length) if length > 0 else (array, 1.0)


def _unit_sparse(matrix: Any, norm: str) -> tuple[Any, float]:
    length = matrix.nnz if norm == "unique" else _length_of(matrix.data, norm)
    if not length > 0:
        return matrix, 1.0
    if matrix.dtype.kind != "f":
        matrix = matrix.astype(float)
    matrix /= length  # In place, as in gensim.
    return matrix, length


def _unit_pairs(vector: Iterable[Any], norm: str) -> tuple[Any, float]:
    pairs = list(vector)
    if not pairs:
        return vector, 1.0
    if not isinstance(pairs[0], tuple | list) or len(pairs[0]) != 2:
        raise DataError("a vector must be an array, a sparse matrix or (id, weight) pairs")
    if norm == "l2":
        length = math.sqrt(sum(weight**2 for _, weight in pairs))
    else:
        length = float(len(pairs) if norm == "unique" else sum(abs(weight) for _, weight in pairs))
    if length in (0, 1):
        return pairs, 1.0
    return [(key, weight / length) for key, weight in pairs], length


def _length_of(array: NDArray[Any], norm: str) -> float:
    if norm == "unique":
        return int(np.count_nonzero(array))
    if norm == "l1":
        return float(np.abs(array).sum())
    wide = array.ravel().astype(np.float64, copy=False)  # Squares of float32 may overflow.
    return math.sqrt(wide.dot(wide))


def cossim(vec1: Iterable[tuple[int, float]], vec2: Iterable[tuple[int, float]]) -> float:
    """The cosine of two vectors of (id, weight) pairs, or 0 if either is empty."""
    shorter, longer = sorted([dict(vec1), dict(vec2)], key=len)
    product = sum(weight * longer[key] for key, weight in shorter.items() if key in longer)
    lengths = math.hypot(*shorter.values()) * math.hypot(*longer.values())
    return product / lengths if lengths else 0.0


def zeros_aligned(
    shape: int | tuple[int, ...], dtype: DTypeLike, order: Literal["C", "F"] = "C", align: int = 128
) -> NDArray[Any]:
    """Zeros whose address is a multiple of `align` bytes."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    memory = np.zeros(size + align, np.uint8)
    return np.ndarray(shape, dtype, memory, -memory.ctypes.data % align, order=order)
