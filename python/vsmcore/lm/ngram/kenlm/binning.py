"""The codebooks of a quantised trie file."""

from collections.abc import Callable

import numpy as np

from vsmcore.lm.ngram.levels import Floats, Rows

Method = Callable[[Floats, int], Floats]  # From values and a size to a sorted codebook.


def equal_bins(values: Floats, size: int) -> Floats:
    """The means of bins that hold equally many values (Federico and Bertoldi 2006), as in KenLM."""
    edges = np.arange(size + 1) * len(values) // size
    sizes = np.diff(edges)
    is_used = sizes > 0
    means = np.full(size, -np.inf)
    if len(values):
        sums = np.add.reduceat(np.sort(values), edges[:-1][is_used], dtype=np.float64)
        means[is_used] = sums / sizes[is_used]
    return np.maximum.accumulate(means).astype(np.float32)  # An empty bin repeats the one before.


def distinct_values(values: Floats, size: int) -> Floats:
    """For values that have been quantised already, and so lose nothing."""
    distinct = np.unique(values) if len(values) else np.zeros(1, np.float32)
    return np.pad(distinct, (0, size - len(distinct)), "edge")


def nearest(codebook: Floats, values: Floats) -> Rows:
    """The row of the codebook for each value. A tie goes to the higher."""
    above = np.minimum(np.searchsorted(codebook, values), len(codebook) - 1)
    below = np.maximum(above - 1, 0)
    is_below_nearer = values - codebook[below] < codebook[above] - values
    return np.where(is_below_nearer, below, above).astype(np.uint32)
