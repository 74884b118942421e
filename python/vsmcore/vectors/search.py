"""Exact search by cosine, a block at a time, on any device."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._caching import cached_property
from vsmcore.backend import Array, ArrayModule, Device
from vsmcore.backend.parallel import slices_of
from vsmcore.vectors.candidates import Among, Candidates, Rows, Selection, count_of, selected
from vsmcore.vectors.measures import DISTANCES, Measure, measured

AnalogyMethod = Literal["add", "mul"]

# Scores some queries against a block of candidates. Also gives a factor for each of those columns.
Scorer = Callable[[slice], tuple[Array, Array]]

_QUERIES_PER_BLOCK = 512
_MOST_ROWS_PER_BLOCK = 1 << 21  # A GPU makes a float32 copy of a block of float16.
MUL_EPSILON = 1e-6  # As gensim, so that scores agree.


class Found(NamedTuple):
    """One row for each query, best first. Places with nothing to offer score -infinity."""

    rows: NDArray[np.int64]
    scores: NDArray[np.float32]


@dataclass(frozen=True)
class Queries:
    """Either rows of the search that is asked, or a matrix on its device."""

    rows: Rows | None = None
    vectors: Any = None

    def __len__(self) -> int:
        return len(self.vectors if self.rows is None else self.rows)

    def candidates(self, among: Among) -> Candidates:
        """A row is not its own neighbour."""
        if self.rows is None:
            return Candidates(among, np.empty((len(self), 0), np.int64))
        return Candidates(among, self.rows[:, None])

    def dense(self, search: "Search", part: slice) -> Array:
        return self.vectors[part] if self.rows is None else search.rows(self.rows[part])

    def take(self, chosen: Selection) -> "Queries":
        if self.rows is None:
            return Queries(vectors=self.vectors[chosen])
        return Queries(rows=self.rows[chosen])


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

    @property
    def product_error(self) -> float:
        """The most that rounding can change a cosine of `cosines_against`."""
        return (self._most_terms + 32) * 2.0**-24

    @property
    def _most_terms(self) -> int:
        return self._matrix.shape[1]

    def nonzero_rows(self) -> Rows:
        with self._device.active():
            return np.flatnonzero(self._device.to_host(self._inverse_norms))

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
        return self._wide(np.asarray(rows))

    def _wide(self, rows: Selection) -> Array:
        return self._device.widened(self._matrix[self._on_device(rows)])

    def _on_device(self, rows: Selection) -> slice | Array:
        return rows if isinstance(rows, slice) else self._device.upload(rows)

    def unit_rows(self, rows: NDArray[np.int64]) -> Array:
        return self.unit(self.rows(rows))

    def blocks(self, among: Among) -> Iterator[Selection]:
        _storage.verify_array(self._matrix)  # The caller is about to scan it.
        parts = slices_of(count_of(among), self._rows_per_copy)
        return (selected(among, part) for part in parts)

    @property
    def _rows_per_copy(self) -> int:
        return max(1, self._device.block_floats // self._most_terms)

    def block(self, rows: Selection) -> NDArray[np.float32]:
        """On the host."""
        return self._device.to_host(self._wide(rows))

    def by_measure(
        self, measure: Measure, query: NDArray[Any], k: int, candidates: Candidates
    ) -> Found:
        """The nearest to one dense vector on the host. Distances come with a minus sign."""
        with self._device.active():
            blocks = map(self.block, self.blocks(candidates.among))
            parts = [measured(measure, query, block) for block in blocks]
        scores = np.concatenate([[], *parts]) * (-1 if measure in DISTANCES else 1)
        excluded = candidates.columns_of(candidates.excluded_for(0))
        scores[excluded[excluded >= 0]] = -np.inf
        best = np.argsort(-scores, kind="stable")[None, :k]
        return Found(candidates.rows_at(best), scores[best])

    def cosines(self, left: NDArray[np.int64], right: NDArray[np.int64]) -> NDArray[np.float32]:
        with self._device.active():
            return self._device.to_host((self.unit_rows(left) * self.unit_rows(right)).sum(axis=1))

    def cosines_with(self, unit: Array, rows: NDArray[np.int64] | slice) -> Array:
        return self._wide(rows) @ unit * self._inverse_norms[rows]

    def cosines_against(self, columns: Rows) -> Callable[[Rows], Array]:
        """A function from some rows to the matrix of their cosines with the rows `columns`."""

        def scaled(rows: Rows) -> Array:
            block = self._wide(rows)
            block *= self._inverse_norms[self._on_device(rows)][:, None]
            return block

        transposed = scaled(columns).T
        return lambda rows: scaled(rows) @ transposed

    def nearest(self, queries: Queries, k: int, candidates: Candidates) -> Found:
        def scorer_for(part: slice) -> Scorer:
            vectors = queries.dense(self, part)
            if queries.rows is not None:
                vectors = self.unit(vectors)
            return self._by_cosine(vectors, candidates.among)

        return self._best(scorer_for, k, candidates)

    def near_vectors(self, vectors: Array, k: int, among: int) -> Found:
        queries = Queries(vectors=vectors)
        return self.nearest(queries, k, queries.candidates(among))

    def near_rows(self, rows: NDArray[np.int64], k: int, among: int) -> Found:
        queries = Queries(rows=rows)
        return self.nearest(queries, k, queries.candidates(among))

    def analogies(self, abc: NDArray[np.int64], k: int, among: int, method: AnalogyMethod) -> Found:
        """For each a, b, c: the rows that are to c as b is to a, other than those three."""

        def scorer_for(part: slice) -> Scorer:
            a, b, c = (self.unit_rows(rows) for rows in abc[part].T)
            if method == "add":
                return self._by_cosine(b - a + c, among)
            return self._by_product(a, b, c)

        return self._best(scorer_for, k, Candidates(among, abc))

    def _by_cosine(self, vectors: Array, among: Among) -> Scorer:
        queries = self.unit(vectors)

        def score(columns: slice) -> tuple[Array, Array]:
            rows = self._on_device(selected(among, columns))
            return self._dot_products(queries, rows), self._inverse_norms[rows]

        return score

    def _by_product(self, a: Array, b: Array, c: Array) -> Scorer:
        queries = self._xp.concatenate([a, b, c])

        def score(rows: slice) -> tuple[Array, Array]:
            cosines = self._dot_products(queries, rows) * self._inverse_norms[rows]
            to_a, to_b, to_c = cosines.reshape(3, len(a), -1)
            scores = by_product(self._xp, to_a, to_b, to_c)
            return scores, self._xp.ones(scores.shape[1], np.float32)

        return score

    def _dot_products(self, queries: Array, rows: slice | Array) -> Array:
        return self._device.dot_products(queries, self._matrix[rows])

    def _best(self, scorer_for: Callable[[slice], Scorer], k: int, candidates: Candidates) -> Found:
        k = min(k, count_of(candidates.among))
        shape = candidates.n_queries, k
        found = Found(np.zeros(shape, np.int64), np.zeros(shape, np.float32))
        for part in slices_of(candidates.n_queries if k else 0, _QUERIES_PER_BLOCK):
            with self._device.active():
                columns, found.scores[part] = self._scan(scorer_for(part), part, k, candidates)
            found.rows[part] = candidates.rows_at(columns)
        return found

    def _scan(self, score: Scorer, queries: slice, k: int, candidates: Candidates) -> Found:
        """The best columns. An excluded score becomes NaN, which `top_k` never chooses."""
        n_queries = queries.stop - queries.start
        best_scores = self._xp.full((n_queries, k), -np.inf, np.float32)
        best_columns = self._xp.zeros((n_queries, k), np.int64)
        width = min(self._device.block_floats // n_queries, _MOST_ROWS_PER_BLOCK)
        if isinstance(candidates.among, np.ndarray):
            width = min(width, self._rows_per_copy)
        for block in candidates.blocks(queries, max(k, width)):
            scores, scales = score(block.columns)
            if len(block.excluded_columns):
                scores[:, self._on_device(block.excluded_columns)] = np.nan
            if len(block.excluded_cells[0]):
                scores[tuple(map(self._on_device, block.excluded_cells))] = np.nan
            self._device.top_k(scores, scales, block.columns.start, best_scores, best_columns)
        return Found(self._device.to_host(best_columns), self._device.to_host(best_scores))


class SearchWithUnseen(Search):
    """Rows past the matrix's end are those of `unseen`. They can be queries, but not results."""

    def __init__(self, known: Search, unseen: Array) -> None:
        super().__init__(known._matrix, known._device)
        self._known = known
        self._unseen = unseen

    @cached_property
    def _inverse_norms(self) -> Array:
        return self._known._inverse_norms

    def rows(self, rows: NDArray[np.int64]) -> Array:
        size = len(self._matrix)
        found = self._known.rows(np.minimum(rows, size - 1))
        places = np.flatnonzero(rows >= size)
        found[self._xp.asarray(places)] = self._xp.asarray(self._unseen[rows[places] - size])
        return found
