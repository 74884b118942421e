"""A back-off of -0.0 marks an n-gram that is no context, which a decoder's state can forget."""

import numpy as np

from vsmcore.lm.ngram.levels import Floats, Rows


def marked(backoffs: Floats, starts: Rows) -> Floats:
    """`starts` are where their n-grams start in the next order, and where the last one's end."""
    is_dead_end = (backoffs == 0) & (starts[:-1] == starts[1:])
    return np.where(is_dead_end, np.float32(-0.0), unmarked(backoffs))


def unmarked(backoffs: Floats) -> Floats:
    return backoffs + np.float32(0)
