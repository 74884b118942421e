"""Grouping words, into classes or a tree, by the contexts that they occur in."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._cpu import Exchange, huffman_paths, split_tree_paths
from vsmcore._progress import Progress
from vsmcore._ragged import Ragged
from vsmcore.backend.parallel import slices_of
from vsmcore.text.streams import BLOCK_TOKENS, TrainingText
from vsmcore.vectors.measures import unit_rows

_EXCHANGE_PASSES = 12
_WORDS_PER_MOVE_WHEN_DONE = 1000  # A pass that moves fewer is the last.
_WORDS_PER_CALL = 256
_LARGE_VOCABULARY = 1 << 16
_COARSE_CLASSES = 256
_CONTEXT_WORDS = 2000
_TREE_DIM = 64


def pair_counts(
    text: TrainingText, n_words: int, distance: int = 1, progress: bool | None = False
) -> Any:
    """A sparse matrix: how often the column's word comes `distance` after the row's."""
    from scipy import sparse

    counts = sparse.csr_array((n_words, n_words), dtype=np.int64)
    with Progress("counting neighbours", text.count_predictions(), " words", progress) as bar:
        for stream in text.in_order(BLOCK_TOKENS):
            earlier = stream.history(np.arange(len(stream.tokens)), distance)[:, -1]
            ones = np.ones(len(earlier), np.int64)
            counts += sparse.csr_array((ones, (earlier, stream.tokens)), counts.shape)
            bar.advance(len(earlier))
    return counts


def frequency_classes(counts: NDArray[np.number], n_classes: int) -> NDArray[np.int32]:
    """Runs of words with equal sums of the roots of their counts, which is fastest to train."""
    return _split_by_frequency(np.zeros(len(counts), np.int32), counts, n_classes)


def brown_classes(
    pairs: Any, counts: NDArray[np.int64], n_classes: int, progress: bool | None = False
) -> NDArray[np.int32]:
    """A pass costs words times classes. So that this stays linear, a large vocabulary is clustered
    into a fixed number of classes, which are then split by frequency.
    """
    if len(counts) <= _LARGE_VOCABULARY or n_classes <= _COARSE_CLASSES:
        return _exchanged(pairs, counts, n_classes, progress)
    coarse = _exchanged(pairs, counts, _COARSE_CLASSES, progress)
    return _split_by_frequency(coarse, counts, n_classes - _COARSE_CLASSES + 1)


def _exchanged(
    pairs: Any, counts: NDArray[np.int64], n_classes: int, progress: bool | None
) -> NDArray[np.int32]:
    """The rare words of a large vocabulary move only in the first pass and the last."""
    ranks = np.argsort(np.argsort(-counts, kind="stable"))
    classes = (ranks % n_classes).astype(np.int32)
    after, before = (
        (side.indptr.astype(np.int64), side.indices.astype(np.int32), side.data)
        for side in (pairs, pairs.T.tocsr())
    )
    exchange = Exchange(after, before, classes, min(n_classes, len(counts)))
    common = np.flatnonzero(ranks < _LARGE_VOCABULARY)
    rare = np.flatnonzero(ranks >= _LARGE_VOCABULARY)
    most_visits = _EXCHANGE_PASSES * len(common) + 2 * len(rare)
    with Progress("clustering", most_visits, " words", progress) as bar:

        def count_moves(words: NDArray[np.int64]) -> int:
            n_moved = 0
            for part in slices_of(len(words), _WORDS_PER_CALL):
                n_moved += exchange.improve(words[part])
                bar.advance(part.stop - part.start)
            return n_moved

        for number in range(_EXCHANGE_PASSES):
            n_moved = count_moves(common)
            if number == 0:
                count_moves(rare)
            if n_moved <= len(common) // _WORDS_PER_MOVE_WHEN_DONE:
                break
        count_moves(rare)
    return classes


def _split_by_frequency(
    classes: NDArray[np.int32], counts: NDArray[np.number], n_runs: int
) -> NDArray[np.int32]:
    """Lines the words up by class and count, and cuts between classes and into `n_runs` runs."""
    order = np.lexsort((-counts, classes))
    roots = np.sqrt(counts[order])
    runs = ((np.cumsum(roots) - roots) / roots.sum() * n_runs).astype(np.int64)
    return renumbered((runs + classes[order])[np.argsort(order)])


def renumbered(labels: NDArray[np.integer]) -> NDArray[np.int32]:
    """From 0, with no gaps."""
    return np.unique(labels, return_inverse=True)[1].astype(np.int32)


def huffman_tree(counts: NDArray[np.int64]) -> Ragged:
    order = np.argsort(-counts, kind="stable")
    offsets, steps = huffman_paths(counts[order])
    return Ragged(steps.astype(np.int32), offsets).take(np.argsort(order))


def learned_tree(
    vectors: NDArray[np.floating], counts: NDArray[np.int64], progress: bool | None = False
) -> Ragged:
    units = np.ascontiguousarray(unit_rows(vectors), np.float32)
    with Progress("building the tree", len(counts), " words", progress) as bar:
        offsets, steps = split_tree_paths(
            units,
            counts.astype(np.float64) ** 0.5,
            lambda share: bar.reach(int(share * len(counts))),
        )
    return Ragged(steps.astype(np.int32), offsets)


def context_vectors(
    text: TrainingText, counts: NDArray[np.int64], seed: int, progress: bool | None = False
) -> NDArray[np.float32]:
    """Quick word vectors, from the roots of the shares of each word's common neighbours."""
    from scipy import sparse
    from sklearn.utils.extmath import randomized_svd

    common = np.argsort(-counts, kind="stable")[:_CONTEXT_WORDS]
    near = pair_counts(text, len(counts), 1, progress)
    far = pair_counts(text, len(counts), 2, progress)
    sides = [near.T.tocsr()[:, common], 0.5 * far.T.tocsr()[:, common], 0.5 * near[:, common]]
    roots = (sparse.diags_array(1 / counts) @ sparse.hstack(sides)).sqrt().astype(np.float32)
    dim = min(_TREE_DIM, *roots.shape)
    with Progress("factorising", len(counts), " words", progress):
        left, values, _ = randomized_svd(roots, dim, n_iter=3, random_state=seed % 2**32)
    return left * np.sqrt(values)  # type: ignore[no-any-return]
