"""Texts that belong together line by line."""

import os
import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._ragged import Ragged
from vsmcore.backend.parallel import runs_of

_BATCH_TOKENS = 1 << 13
_ALWAYS_KEPT_TOKENS = 250
_LONGEST_OVER_USUAL = 20


def batches_of(lines: Ragged) -> Iterator[NDArray[np.intp]]:
    """All the rows in order, a few thousand tokens at a time."""
    return (np.arange(run.start, run.stop) for run in runs_of(lines.offsets, _BATCH_TOKENS))


def as_queries(texts: Any) -> Any:
    """In a query, a string is the text itself."""
    return [texts] if isinstance(texts, str) else texts


def name_of(data: object, role: str) -> str:
    return os.fspath(data) if isinstance(data, str | os.PathLike) else role


def require_pair(validation: object, sides: str) -> None:
    is_pair = isinstance(validation, tuple | list) and len(validation) == 2
    if validation is not None and not is_pair:
        raise SettingError(f"validation must be ({sides})")


def require_aligned(sizes: Mapping[str, int]) -> None:
    if len(set(sizes.values())) > 1:
        counts = ", ".join(f"{name} has {size:,}" for name, size in sizes.items())
        raise DataError(
            f"each line needs its counterpart, but the numbers of lines differ: {counts}"
        )


def overlong_pairs(rows: NDArray[np.intp], *lengths: NDArray[np.integer]) -> NDArray[np.bool_]:
    """Which pairs have a side that is far longer than nine in ten of those in `rows`.

    Such a pair is most often a document that was never split, and it would outweigh the others.
    """
    is_overlong = np.zeros(len(lengths[0]), bool)
    for side in lengths:
        usual = np.quantile(side[rows], 0.9, method="lower")
        is_overlong |= side > max(_ALWAYS_KEPT_TOKENS, _LONGEST_OVER_USUAL * usual)
    if n_dropped := int(is_overlong.sum()):
        warnings.warn(
            f"{n_dropped:,} pairs with a side over {_LONGEST_OVER_USUAL} times the usual length "
            f"are left out, from line {int(is_overlong.argmax()) + 1:,}; split them into sentences",
            stacklevel=4,
        )
    return is_overlong


def whole_pairs(name: str, *lengths: NDArray[np.integer], unit: str = "line") -> NDArray[np.intp]:
    """The rows that are blank on no side."""
    is_whole = np.all([side > 0 for side in lengths], axis=0)
    if not is_whole.any():
        raise DataError(f"{name}: no line has text on both sides")
    if n_dropped := int((~is_whole).sum()):
        first = int(is_whole.argmin()) + 1
        message = (
            f"{name}: {n_dropped:,} pairs with a blank side are left out, from {unit} {first:,}"
        )
        warnings.warn(message, stacklevel=4)
    return np.flatnonzero(is_whole)
