"""Grouping words, into classes or a tree, by the contexts that they occur in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import exchange_words, huffman_paths, split_tree_paths
from vsmcore._ragged import Ragged
from vsmcore.text.streams import BLOCK_TOKENS, TrainingText
from vsmcore.vectors.measures import unit_rows

_EXCHANGE_PASSES = 12
_CONTEXT_WORDS = 2000
_TREE_DIM = 64


def pair_counts(text: TrainingText, n_words: int, distance: int = 1) -> Any:
    """A sparse matrix: how often the column's word comes `distance` after the row's."""
    from scipy import sparse

    counts = sparse.csr_array((n_words, n_words), dtype=np.int64)
    for stream in text.in_order(BLOCK_TOKENS):
        earlier = stream.history(np.arange(len(stream.tokens)), distance)[:, -1]
        ones = np.ones(len(earlier), np.int64)
        counts += sparse.csr_array((ones, (earlier, stream.tokens)), counts.shape)
    return counts


def frequency_classes(counts: NDArray[np.number], n_classes: int) -> NDArray[np.int32]:
    """Runs of words with equal sums of the roots of their counts, which is fastest to train."""
    order = np.argsort(-counts, kind="stable")
    roots = np.sqrt(counts[order])
    bins = ((np.cumsum(roots) - roots) / roots.sum() * n_classes).astype(np.int64)
    return renumbered(bins[np.argsort(order)])


def brown_classes(pairs: Any, counts: NDArray[np.int64], n_classes: int) -> NDArray[np.int32]:
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    classes = (ranks % n_classes).astype(np.int32)
    after, before = (
        (side.indptr.astype(np.int64), side.indices.astype(np.int32), side.data)
        for side in (pairs, pairs.T.tocsr())
    )
    exchange_words(after, before, classes, min(n_classes, len(counts)), _EXCHANGE_PASSES)
    return classes


def renumbered(labels: NDArray[np.integer]) -> NDArray[np.int32]:
    """From 0, with no gaps."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


def huffman_tree(counts: NDArray[np.int64]) -> Ragged:
    order = np.argsort(-counts, kind="stable")
    offsets, steps = huffman_paths(counts[order])
    return Ragged(steps.astype(np.int32), offsets).take(np.argsort(order))


def learned_tree(vectors: NDArray[np.floating], counts: NDArray[np.int64]) -> Ragged:
    units = np.ascontiguousarray(unit_rows(vectors), np.float32)
    offsets, steps = split_tree_paths(units, counts.astype(np.float64) ** 0.5)
    return Ragged(steps.astype(np.int32), offsets)


def context_vectors(
    text: TrainingText, counts: NDArray[np.int64], seed: int
) -> NDArray[np.float32]:
    """Quick word vectors, from the roots of the shares of each word's common neighbours."""
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    common = np.argsort(-counts, kind="stable")[:_CONTEXT_WORDS]
    near = pair_counts(text, len(counts), distance=1)
    far = pair_counts(text, len(counts), distance=2)
    sides = [near.T.tocsr()[:, common], 0.5 * far.T.tocsr()[:, common], 0.5 * near[:, common]]
    roots = (sparse.diags_array(1 / counts) @ sparse.hstack(sides)).sqrt().astype(np.float32)
    dim = min(_TREE_DIM, *roots.shape)
    left, values, _ = randomized_svd(roots, dim, n_iter=3, random_state=seed % 2**32)
    return left * np.sqrt(values)  # type: ignore[no-any-return]
