"""A few levels in place of many floats."""

import numpy as np

from vsmcore.lm.ngram.levels import Floats, Rows

_SAMPLE = 1 << 18
_ROUNDS = 200


def codebook_for(values: Floats, bits: int) -> Floats:
    """2 ** bits sorted levels of least squared error (Lloyd 1982). A 0 among the values is kept."""
    size = 1 << bits
    sample = np.sort(values[:: len(values) // _SAMPLE + 1]).astype(np.float64)
    distinct, repeats = np.unique(
        np.append(sample, [values.min(), values.max()] if len(values) else [0]), return_counts=True
    )
    levels = distinct
    if len(distinct) > size:
        # The best density of levels is the cube root of that of the values.
        steps = np.cumsum(np.cbrt(repeats * np.gradient(distinct) ** 2))
        levels = np.interp((np.arange(size) + 0.5) / size * steps[-1], steps, distinct)
        sums = np.append(0, np.cumsum(sample))
        for _ in range(_ROUNDS if bits <= 10 else 0):
            edges = np.concatenate([[0], np.searchsorted(sample, _between(levels)), [len(sample)]])
            levels = np.divide(
                np.diff(sums[edges]), np.diff(edges), out=levels, where=np.diff(edges) > 0
            )
        if 0 in distinct:  # The back-off of every n-gram that nothing follows.
            levels[np.argmin(np.abs(levels))] = 0
    return np.pad(levels, (0, size - len(levels)), "edge").astype(np.float32)


def codes_of(values: Floats, codebook: Floats) -> Rows:
    return np.searchsorted(_between(codebook), values).astype(np.uint32)


def _between(levels: Floats) -> Floats:
    return (levels[:-1] + levels[1:]) / 2
