"""Top-k on a GPU, where a few queries must be spread over many blocks to keep it busy."""

import math

import numpy as np

from vsmcore.backend.array import Array
from vsmcore.backend.cuda_protocol import Gpu

_BLOCKS_WANTED = 1024  # Several for each processor of the largest cards.
_LEAST_COLUMNS_PER_PART = 4096


def merge_top_k(
    gpu: Gpu, scores: Array, scales: Array, first_row: int, best_scores: Array, best_rows: Array
) -> None:
    """As Device.top_k."""
    n_queries, k = best_scores.shape
    n_parts = count_parts(n_queries, scores.shape[1], k)
    job = scores, scales, first_row, best_scores, best_rows
    if n_parts == 1:
        gpu.kernels.top_k(*job, gpu.queue())
        return
    part_scores = gpu.xp.empty((n_queries, n_parts, k), np.float32)
    part_rows = gpu.xp.empty((n_queries, n_parts, k), np.int64)
    gpu.kernels.top_k_in_parts(*job, part_scores, part_rows, gpu.queue())


def count_parts(n_queries: int, n_columns: int, k: int) -> int:
    """A block reads n_columns / parts scores, and then one reads parts * k: make those equal."""
    balanced = math.isqrt(n_columns // max(k, 1))
    useful = min(_BLOCKS_WANTED // max(n_queries, 1), n_columns // _LEAST_COLUMNS_PER_PART)
    return max(1, min(balanced, useful))
