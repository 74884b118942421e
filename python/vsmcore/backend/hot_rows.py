"""Choosing the word2vec rows that each CPU thread trains a copy of. See csrc/cpu/hot_rows.h.

The copies are averaged after each call of the kernel. That would slow a row that is still far from
its best value, so a row is copied only if one thread alone changes it often enough to get there.
With more threads a call covers more text between averages, so fewer rows qualify.
"""

import numpy as np

from vsmcore.backend.crowding import changes_per_window
from vsmcore.backend.word2vec_job import Word2VecSpec

MOST_ROWS = 1024  # Of each table.
# For each thread that shares the mean: the sum of the learning rates of one thread's changes to a
# row, in one call.
LEAST_RATE_SUM = 25.0
# A document's vector is trained rarely and stays short for long, so words' output rows settle this
# many times more slowly. Without this, two threads classify short texts two points worse. The top
# of a tree is on every path, and settles all the same.
_DOCUMENT_SLOWNESS = 16

_WORDS_PER_HOT_ROW = 16  # At least. The shared rows are what keeps the copies alike.
_WINDOWS_PER_TOKEN = 0.5  # Subsampling leaves about half.


class HotRows:
    def __init__(self, spec: Word2VecSpec) -> None:
        most = min(MOST_ROWS, len(spec.keep) // _WORDS_PER_HOT_ROW)
        rate = _WINDOWS_PER_TOKEN * spec.first_rate
        if spec.tags is not None and spec.has_noise:
            rate /= _DOCUMENT_SLOWNESS
        # Only a table's first rows can be copied, so the first cold one ends them.
        self._rates_per_token = [
            rate * np.minimum.accumulate(changes[:most]) for changes in changes_per_window(spec)
        ]

    def counts(self, tokens_per_thread: float, threads: int) -> tuple[int, int]:
        """For the input table and the output table."""
        inputs, outputs = (
            int(np.count_nonzero(rates * tokens_per_thread >= LEAST_RATE_SUM * threads))
            for rates in self._rates_per_token
        )
        return inputs, outputs
