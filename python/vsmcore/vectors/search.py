"""Exact search by cosine, a block at a time, on any device."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._caching import cached_property
from vsmcore.backend import Array, ArrayModule, Device
from vsmcore.backend.parallel import slices_of
from vsmcore.vectors.measures import DISTANCES, Measure, measured

AnalogyMethod = Literal["add", "mul"]

# Scores some queries against a block of rows. Also gives a factor for each column of the scores.
Scorer = Callable[[slice], tuple[Array, Array]]

_QUERIES_PER_BLOCK = 512
_MOST_ROWS_PER_BLOCK = 1 << 21  # A GPU makes a float32 copy of a block of float16.
MUL_EPSILON = 1e-6  # As gensim, so that scores agree.


class Found(NamedTuple):
    """One row for each query, best first. Places with nothing to offer score -infinity."""

    rows: NDArray[np.int64]
    scores: NDArray[np.float32]


def by_product(xp: ArrayModule, to_a: Array, to_b: Array, to_c: Array) -> Array:
    """3CosMul (Levy and Goldberg 2014), from cosines, which it moves to [0, 1]."""
    return (to_b + 1) * (to_c + 1) / (2 * xp.maximum(to_a + 1, 0) + 4 * MUL_EPSILON)


class Search:
    """Rows are never normalised in place, so a memory-mapped matrix is not copied."""

    def __init__(self, matrix: Array, device: Device) -> None:
        self._matrix = matrix
        self._device = device
        self._xp = device.xp

    @cached_property
    def _inverse_norms(self) -> Array:
        inverse = self._xp.empty(len(self._matrix), np.float32)
        for rows in self.blocks(len(inverse)):
            inverse[rows] = self._inverse_norms_of(self._wide(rows))
        return inverse

    @cached_property
    def least(self) -> float:
        """The lowest number in the matrix, or 0."""
        with self._device.active():
            return min(
                [0, *(self.block(rows).min() for rows in self.blocks(self._matrix.shape[0]))]
            )

    def _inverse_norms_of(self, vectors: Array) -> Array:
        """A zero vector gets 0, which makes all its similarities 0."""
        wide = vectors.astype(np.float64)
        norms = self._xp.sqrt((wide * wide).sum(axis=1))
        is_nonzero: Array = norms > 0
        return (is_nonzero / self._xp.maximum(norms, 1e-38)).astype(np.float32)

    def unit(self, vectors: Array) -> Array:
        return vectors * self._inverse_norms_of(vectors)[:, None]

    def rows(self, rows: NDArray[np.int64]) -> Array:
        """A dense copy."""
        return self._wide(self._xp.asarray(rows))

    def _wide(self, rows: Any) -> Array:
        return self._device.widened(self._matrix[rows])

    def unit_rows(self, rows: NDArray[np.int64]) -> Array:
        return self.unit(self.rows(rows))

    def blocks(self, among: int) -> Iterator[slice]:
        _storage.verify_array(self._matrix)  # The caller is about to scan it.
        return slices_of(among, max(1, self._device.block_floats // self._matrix.shape[1]))

    def block(self, rows: slice) -> NDArray[np.float32]:
        """On the host."""
        return self._device.to_host(self._wide(rows))

    def by_measure(
        self, measure: Measure, query: NDArray[Any], excluded: NDArray[np.int64], k: int, among: int
    ) -> Found:
        """The nearest to one dense vector on the host. Distances come with a minus sign."""
        with self._device.active():
            parts = [measured(measure, query, self.block(rows)) for rows in self.blocks(among)]
        scores = np.concatenate([[], *parts]) * (-1 if measure in DISTANCES else 1)
        scores[excluded[excluded < among]] = -np.inf
        best = np.argsort(-scores, kind="stable")[None, :k]
        return Found(best, scores[best])

    def cosines(self, left: NDArray[np.int64], right: NDArray[np.int64]) -> NDArray[np.float32]:
        with self._device.active():
            return self._device.to_host((self.unit_rows(left) * self.unit_rows(right)).sum(axis=1))

    def cosines_with(self, unit: Array, rows: NDArray[np.int64] | slice) -> Array:
        return self._wide(rows) @ unit * self._inverse_norms[rows]

    def near_vectors(self, vectors: Array, k: int, among: int) -> Found:
        none = np.empty((len(vectors), 0), np.int64)
        return self._best(lambda part: self._by_cosine(vectors[part]), none, k, among)

    def near_rows(self, rows: NDArray[np.int64], k: int, among: int) -> Found:
        """A row is not its own neighbour."""
        return self._best(
            lambda part: self._by_cosine(self.unit_rows(rows[part])), rows[:, None], k, among
        )

    def analogies(self, abc: NDArray[np.int64], k: int, among: int, method: AnalogyMethod) -> Found:
        """For each a, b, c: the rows that are to c as b is to a, other than those three."""

        def scorer_for(part: slice) -> Scorer:
            a, b, c = (self.unit_rows(rows) for rows in abc[part].T)
            return self._by_cosine(b - a + c) if method == "add" else self._by_product(a, b, c)

        return self._best(scorer_for, abc, k, among)

    def _by_cosine(self, vectors: Array) -> Scorer:
        queries = self.unit(vectors)
        return lambda rows: (self._dot_products(queries, rows), self._inverse_norms[rows])

    def _by_product(self, a: Array, b: Array, c: Array) -> Scorer:
        queries = self._xp.concatenate([a, b, c])

        def score(rows: slice) -> tuple[Array, Array]:
            cosines = self._dot_products(queries, rows) * self._inverse_norms[rows]
            to_a, to_b, to_c = cosines.reshape(3, len(a), -1)
            scores = by_product(self._xp, to_a, to_b, to_c)
            return scores, self._xp.ones(scores.shape[1], np.float32)

        return score

    def _dot_products(self, queries: Array, rows: slice) -> Array:
        return self._device.dot_products(queries, self._matrix[rows])

    def _best(
        self,
        scorer_for: Callable[[slice], Scorer],
        excluded: NDArray[np.int64],
        k: int,
        among: int,
    ) -> Found:
        n_queries, n_excluded = excluded.shape
        k = min(k, among)
        found = Found(np.zeros((n_queries, k), np.int64), np.zeros((n_queries, k), np.float32))
        for first in range(0, n_queries if k else 0, _QUERIES_PER_BLOCK):
            part = slice(first, min(first + _QUERIES_PER_BLOCK, n_queries))
            with self._device.active():
                score = scorer_for(part)
                rows, scores = self._scan(score, part.stop - first, k + n_excluded, among)
            scores[(rows[:, :, None] == excluded[part, None, :]).any(axis=2)] = -np.inf
            order = np.argsort(-scores, axis=1, kind="stable")[:, :k]
            found.rows[part] = np.take_along_axis(rows, order, axis=1)
            found.scores[part] = np.take_along_axis(scores, order, axis=1)
        return found

    def _scan(self, score: Scorer, n_queries: int, k: int, among: int) -> Found:
        best_scores = self._xp.full((n_queries, k), -np.inf, np.float32)
        best_rows = self._xp.zeros((n_queries, k), np.int64)
        step = max(k, min(self._device.block_floats // n_queries, _MOST_ROWS_PER_BLOCK))
        for start in range(0, among, step):
            scores, scales = score(slice(start, min(start + step, among)))
            self._device.top_k(scores, scales, start, best_scores, best_rows)
        return Found(self._device.to_host(best_rows), self._device.to_host(best_scores))


class SearchWithGuests(Search):
    """Rows past the matrix's end are those of `guests`. They can ask, and are never found."""

    def __init__(self, host: Search, guests: Array) -> None:
        super().__init__(host._matrix, host._device)
        self._host, self._guests = host, guests

    @cached_property
    def _inverse_norms(self) -> Array:
        return self._host._inverse_norms

    def rows(self, rows: NDArray[np.int64]) -> Array:
        size = len(self._matrix)
        found, places = self._host.rows(np.minimum(rows, size - 1)), np.flatnonzero(rows >= size)
        found[self._xp.asarray(places)] = self._xp.asarray(self._guests[rows[places] - size])
        return found
