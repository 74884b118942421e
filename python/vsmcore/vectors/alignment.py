"""Rotating one space onto another (Schönemann 1966; Hamilton et al. 2016)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.parallel import slices_of
from vsmcore.text.keys import Key

_BLOCK = 4096

UnitVectors = Callable[[list[Key]], NDArray[np.float64]]  # A row of length 1 for each key.


def rotation(source: UnitVectors, target: UnitVectors, keys: list[Key]) -> NDArray[np.float32]:
    """The orthogonal matrix that takes the keys' vectors in `source` nearest to `target`'s."""
    blocks = slices_of(len(keys), _BLOCK)
    products = sum(source(keys[part]).T @ target(keys[part]) for part in blocks)
    left, _, right = np.linalg.svd(products)
    return np.asarray(left @ right, np.float32)


def distances(
    source: UnitVectors, target: UnitVectors, keys: list[Key], rotation: NDArray[np.float32]
) -> NDArray[np.float64]:
    """1 - cosine of each key's two vectors, once those of `source` are rotated."""
    cosines = [
        (source(keys[part]) @ rotation * target(keys[part])).sum(axis=1)
        for part in slices_of(len(keys), _BLOCK)
    ]
    return np.asarray(1 - np.concatenate(cosines))
