"""The search of `Search`, over sparse rows."""

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore._caching import cached_property
from vsmcore.backend import Array
from vsmcore.backend.memory import require_memory
from vsmcore.backend.parallel import runs_of, slices_of
from vsmcore.backend.sparse import PANEL, Sparse, multiply, row_numbers, row_range
from vsmcore.vectors.candidates import Among, Candidates, Rows, Selection, count_of, selected
from vsmcore.vectors.search import AnalogyMethod, Found, Queries, Scorer, Search, by_product

_BLOCK_ENTRIES = 1 << 20


class SparseSearch(Search):
    _matrix: Sparse

    @cached_property
    def _inverse_norms(self) -> Array:
        squares = np.zeros(self._matrix.shape[0])
        for rows in self.blocks(len(squares)):
            block = self.block(rows)
            squares[rows] = np.bincount(
                row_numbers(block), block.data.astype(float) ** 2, block.shape[0]
            )
        return np.where(squares > 0, 1 / np.maximum(np.sqrt(squares), 1e-38), 0).astype(np.float32)

    @cached_property
    def _most_terms(self) -> int:
        return int(np.diff(self._matrix.indptr).max(initial=1))

    def rows(self, rows: NDArray[np.int64]) -> Array:
        size = f"{len(rows):,} dense rows of {self._matrix.shape[1]:,}"
        require_memory(4 * len(rows) * self._matrix.shape[1], size, "reduce the vectors first")
        dense: Array = self._matrix[rows].toarray()
        return dense

    def blocks(self, among: Among) -> Iterator[Selection]:
        offsets = self._matrix.indptr
        if not isinstance(among, np.ndarray):
            return runs_of(offsets[: among + 1], _BLOCK_ENTRIES)
        ends = np.cumsum(offsets[among + 1] - offsets[among])
        return (among[run] for run in runs_of(np.append(0, ends), _BLOCK_ENTRIES))

    def block(self, rows: Selection) -> Sparse:
        return row_range(self._matrix, rows) if isinstance(rows, slice) else self._matrix[rows]

    def cosines(self, left: NDArray[np.int64], right: NDArray[np.int64]) -> NDArray[np.float32]:
        products = np.zeros(len(left), np.float32)
        for part in slices_of(len(left), 256):
            products[part] = (self._matrix[left[part]] * self._matrix[right[part]]).sum(axis=1)
        return np.asarray(self._inverse_norms[left] * products * self._inverse_norms[right])

    def cosines_against(self, columns: Rows) -> Callable[[Rows], Array]:
        def scaled(rows: Rows) -> Sparse:
            block = self.block(rows)
            block.data *= self._inverse_norms[rows[row_numbers(block)]]
            return block

        transposed = scaled(columns).T.tocsr()
        return lambda rows: (scaled(rows) @ transposed).toarray()

    def nearest(self, queries: Queries, k: int, candidates: Candidates) -> Found:
        def scorer_for(part: slice) -> Scorer:
            return _read_from(self._to_all(queries.take(part), candidates.among))

        return self._best(scorer_for, k, candidates)

    def analogies(self, abc: NDArray[np.int64], k: int, among: int, method: AnalogyMethod) -> Found:
        """Questions share most of their words, so each word's cosines are found once for many."""

        def scorer_for(part: slice) -> Scorer:
            words, places = np.unique(abc[part], return_inverse=True)
            cosines = self._to_all(Queries(rows=words), max(among, int(words[-1]) + 1))
            a, b, c = places.reshape(-1, 3).T
            between = cosines[:, words]
            # The squared length of b - a + c, for unit vectors.
            squares = between[a, a] + between[b, b] + between[c, c]
            squares += 2 * (between[b, c] - between[a, b] - between[a, c])
            scales = np.where(squares > 1e-6, 1 / np.sqrt(np.maximum(squares, 1e-6)), 0)[:, None]

            def score(rows: slice) -> tuple[Array, Array]:
                to_a, to_b, to_c = (cosines[own, rows] for own in (a, b, c))
                scores: Array
                if method == "add":
                    scores = (to_b - to_a + to_c) * scales
                else:
                    scores = by_product(self._xp, to_a, to_b, to_c)
                return np.ascontiguousarray(scores), np.ones(scores.shape[1], np.float32)

            return score

        return self._best(scorer_for, k, Candidates(among, abc))

    def _to_all(self, queries: Queries, among: Among) -> NDArray[np.float32]:
        """The cosines of each query with the rows `among`. Few queries are dense at a time."""
        rows = selected(among, slice(0, count_of(among)))
        block = self.block(rows)
        panels = (self.unit(queries.dense(self, part)) for part in slices_of(len(queries), PANEL))
        products = np.concatenate([multiply(block, np.asarray(panel).T).T for panel in panels])
        products *= np.asarray(self._inverse_norms[rows])
        return products


def _read_from(cosines: Array) -> Scorer:
    return lambda rows: (
        np.ascontiguousarray(cosines[:, rows]),
        np.ones(rows.stop - rows.start, "f4"),
    )
