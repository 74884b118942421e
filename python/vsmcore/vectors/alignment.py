"""Turning one space to meet another (Schönemann 1966; Hamilton et al. 2016)."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.parallel import slices_of
from vsmcore.vectors.measures import unit_rows

_BLOCK = 4096


def rotation(source: Any, target: Any, keys: list[Any]) -> NDArray[np.float32]:
    """The orthogonal matrix that best turns the keys' unit vectors in `source` to `target`'s."""
    blocks = slices_of(len(keys), _BLOCK)
    products = sum(_units(source, keys[part]).T @ _units(target, keys[part]) for part in blocks)
    left, _, right = np.linalg.svd(products)
    return (left @ right).astype(np.float32)  # type: ignore[no-any-return]


def distances(source: Any, target: Any, keys: list[Any], turn: Any) -> NDArray[np.float64]:
    """One less the cosine of each key's two vectors, once those of `source` are turned."""
    cosines = [
        (_units(source, keys[part]) @ turn * _units(target, keys[part])).sum(axis=1)
        for part in slices_of(len(keys), _BLOCK)
    ]
    return np.asarray(1 - np.concatenate(cosines))


def _units(vectors: Any, keys: list[Any]) -> Any:
    return unit_rows(vectors._host_rows(vectors._rows_of(keys)).astype(np.float64))
