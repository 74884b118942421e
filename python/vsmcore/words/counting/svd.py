"""The leading singular vectors of a sparse matrix (Halko, Martinsson and Tropp 2011)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._progress import Progress
from vsmcore.backend.parallel import slices_of
from vsmcore.backend.sparse import PANEL, Sparse, multiply

_LEAST_SPARE = 16
_BLOCK_ROWS = 4096
_NEGLIGIBLE = 1e-7  # Of the largest squared value: float32 cannot tell less from zero.


def width_for(dim: int) -> int:
    """Spare directions speed convergence, and the kernel's last panel has room for some."""
    return -(-(dim + _LEAST_SPARE) // PANEL) * PANEL


def right_singular_vectors(
    matrix: Sparse, dim: int, iterations: int, seed: int, threads: int, progress: bool | None
) -> tuple[NDArray[np.float32], NDArray[np.float64]]:
    """At most `dim` columns, and their singular values, highest first."""
    transposed = matrix.T.tocsr()
    width = min(width_for(dim), *matrix.shape)
    left = np.random.default_rng(seed).standard_normal((matrix.shape[0], width), np.float32)
    with Progress("reducing", 1 + iterations, " passes", progress) as bar:
        for done in range(1 + iterations):
            right = _orthonormal(multiply(transposed, left, threads))
            if done == iterations:
                right = _orthonormal(right)  # A second time, for accuracy.
            del left
            left = multiply(matrix, right, threads)
            if done < iterations:
                left = _orthonormal(left)
            bar.advance(1)
    squares, rotation = _principal_axes(left)
    rotation = rotation[:, :dim] * np.sign(rotation[:, :dim].sum(axis=0) + 1e-30)
    return _times(right, rotation), np.sqrt(squares[:dim])


def _principal_axes(
    columns: NDArray[np.float32],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    gram = np.zeros((columns.shape[1],) * 2)
    for rows in slices_of(len(columns), _BLOCK_ROWS):
        gram += columns[rows].T @ columns[rows]
    squares, axes = np.linalg.eigh(gram)
    kept = np.flatnonzero(squares > _NEGLIGIBLE * squares[-1])[::-1]
    return squares[kept], axes[:, kept]


def _orthonormal(columns: NDArray[np.float32]) -> NDArray[np.float32]:
    """By two matrix products, which is many times quicker than QR."""
    squares, axes = _principal_axes(columns)
    return _times(columns, axes / np.sqrt(squares))


def _times(columns: NDArray[np.float32], small: NDArray[Any]) -> NDArray[np.float32]:
    """`columns @ small`, in place."""
    small = small.astype(np.float32)
    for rows in slices_of(len(columns), _BLOCK_ROWS):
        columns[rows, : small.shape[1]] = columns[rows] @ small
    return columns[:, : small.shape[1]]
