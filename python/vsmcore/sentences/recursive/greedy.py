"""Trees made by always joining the neighbours that are best reconstructed (Socher et al. 2011)."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend import Array, Device

Join = Callable[[Array], tuple[Array, Array]]  # From rows of two children to parents and errors.

_NEVER = np.iinfo(np.int32).max
_NOISY_BITS = 10


def greedy_trees(
    device: Device, words: Array, lengths: NDArray[np.integer], join: Join
) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The children and the heights of a `Levels`. Each round joins one pair in every sentence.

    A phrase is known by its first token, and a pair of phrases by its left one.
    """
    xp = device.xp
    n_tokens = len(words)
    by_length = np.argsort(-lengths, kind="stable")  # So the unfinished are always the first rows.
    starts = lengths.cumsum() - lengths
    sizes = 2 * lengths - 1
    sentences = np.arange(len(lengths)).repeat(lengths)
    first_nodes = sizes.cumsum() - sizes
    rows = np.argsort(by_length)[sentences]
    columns = np.arange(n_tokens) - starts[sentences]
    before = np.where(columns > 0, np.arange(n_tokens) - 1, -1)
    after = np.where(columns + 1 < lengths[sentences], np.arange(n_tokens) + 1, -1)
    nodes = columns.copy()
    phrase_heights = np.zeros(n_tokens, np.int64)
    children = np.zeros((sizes.sum(), 2), np.int64)
    heights = np.zeros(sizes.sum(), np.int32)
    errors = np.full((len(lengths), lengths.max()), _NEVER, np.int32)
    phrases = words.copy()
    parents = xp.empty_like(words)

    def try_pairs(lefts: NDArray[np.integer]) -> None:
        lefts = lefts[(lefts >= 0) & (after[lefts] >= 0)]
        pairs = phrases[xp.asarray(np.column_stack([lefts, after[lefts]]))]
        parents[xp.asarray(lefts)], pair_errors = join(
            pairs.reshape(len(lefts), 2 * words.shape[1])
        )
        # Without their last bits, equal pairs tie in any batch, and the leftmost is joined.
        bits = device.to_host(pair_errors).astype(np.float32).view(np.int32)
        errors[rows[lefts], columns[lefts]] = bits >> _NOISY_BITS

    changed = np.arange(n_tokens)
    for done in range(lengths.max() - 1):
        try_pairs(changed)
        unfinished = by_length[: np.count_nonzero(lengths > done + 1)]
        lefts = starts[unfinished] + errors[: len(unfinished)].argmin(axis=1)
        rights = after[lefts]
        parent_nodes = lengths[unfinished] + done
        parent_rows = first_nodes[unfinished] + parent_nodes
        children[parent_rows, 0] = nodes[lefts]
        children[parent_rows, 1] = nodes[rights]
        nodes[lefts] = parent_nodes
        heights[parent_rows] = 1 + np.maximum(phrase_heights[lefts], phrase_heights[rights])
        phrase_heights[lefts] = heights[parent_rows]
        phrases[xp.asarray(lefts)] = parents[xp.asarray(lefts)]
        errors[rows[lefts], columns[lefts]] = errors[rows[rights], columns[rights]] = _NEVER
        after[lefts] = after[rights]
        has_next = lefts[after[lefts] >= 0]
        before[after[has_next]] = has_next
        changed = np.concatenate([before[lefts], lefts])
    return children, heights
