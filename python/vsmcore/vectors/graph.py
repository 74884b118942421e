"""Approximate neighbours, by USearch's navigable graph (Malkov and Yashunin 2018)."""

import zlib
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._caching import cached_property
from vsmcore._errors import DataError, import_extra
from vsmcore._progress import Progress
from vsmcore.backend import allowed_cores
from vsmcore.backend.parallel import slices_of
from vsmcore.vectors.candidates import Candidates, Rows
from vsmcore.vectors.search import Found, Queries, Search

_LINKS = 32
_BUILDING_EFFORT = 96
_ROWS_PER_CALL = 2048  # For each thread. Ctrl-C waits for them.
_MOST_SPARE_ROWS = 512  # Proposed beyond the effort, in place of those that a query excludes.


class Graph:
    """An index over int8 copies of the vectors. It proposes rows, which are then scored exactly."""

    def __init__(self, saved: NDArray[np.uint8], checksum: int, effort: int) -> None:
        self._saved = saved
        self._checksum = checksum
        self.effort = effort

    @classmethod
    def built(
        cls, search: Search, shape: tuple[int, ...], effort: int, progress: bool | None
    ) -> "Graph":
        threads = allowed_cores()
        index = _usearch().Index(
            ndim=shape[1],
            metric="cos",
            dtype="i8",
            connectivity=_LINKS,
            expansion_add=_BUILDING_EFFORT,
        )
        with Progress("indexing", shape[0], " vectors", progress) as bar:
            for part in slices_of(shape[0], _ROWS_PER_CALL * threads):
                rows = np.arange(part.start, part.stop)
                index.add(rows, _bytes_of(np.asarray(search.rows(rows))), threads=threads)
                bar.advance(len(rows))
        saved = np.frombuffer(index.save(), np.uint8)
        return cls(saved, zlib.crc32(saved.data), effort)

    def is_usable(self) -> bool:
        try:
            return self._index is not None
        except DataError:
            return False

    def with_effort(self, effort: int) -> "Graph":
        return Graph(self._saved, self._checksum, effort)

    @property
    def n_rows(self) -> int:
        return len(self._index)

    def nearest(
        self, search: Search, queries: Queries, k: int, candidates: Candidates
    ) -> tuple[Found, Rows]:
        """With exact scores. Also gives the queries for which it found too few candidates."""
        n_wanted = max(k + 1, self.effort)
        shape = len(queries), min(k, self.n_rows)
        found = Found(np.zeros(shape, np.int64), np.full(shape, -np.inf, np.float32))
        vectors = queries.dense(search, slice(None))
        quantized = _bytes_of(np.asarray(vectors))
        unanswered = []
        for number, query in enumerate(search.unit(vectors)):
            excluded = candidates.excluded_for(number)
            n_spare = min(max(len(excluded) - 1, 0), _MOST_SPARE_ROWS)
            count = min(n_wanted + n_spare, self.n_rows)
            proposed = self._index.search(quantized[number], count, threads=1).keys.astype(np.int64)
            rows = proposed[~np.isin(proposed, excluded)]
            if len(rows) < k or len(proposed) - len(rows) > n_spare + 1:
                unanswered.append(number)
                continue
            scores = np.asarray(search.cosines_with(query, rows))
            best = np.argsort(-scores, kind="stable")[:k]
            found.rows[number] = rows[best]
            found.scores[number] = scores[best]
        return found, np.array(unanswered, np.int64)

    def proposals(self, search: Search, rows: Rows, count: int, threads: int) -> Found:
        """Up to `count` rows near each of `rows`, in the index's order, with exact cosines.

        A row normally finds itself. An empty place has the row -1.
        """
        shape = len(rows), count
        found = Found(np.full(shape, -1, np.int64), np.full(shape, -np.inf, np.float32))
        vectors = search.rows(rows)
        matches = self._index.search(_bytes_of(np.asarray(vectors)), count, threads=threads)
        for number, query in enumerate(search.unit(vectors)):
            # USearch answers a batch of one as it does a single query.
            proposed = (matches[number] if len(rows) > 1 else matches).keys.astype(np.int64)
            found.rows[number, : len(proposed)] = proposed
            found.scores[number, : len(proposed)] = search.cosines_with(query, proposed)
        return found

    def contents(self) -> tuple[dict[str, object], _storage.Arrays]:
        return {"graph": [self._checksum, self.effort]}, {"graph": self._saved}

    @classmethod
    def inside(cls, stored: _storage.Stored) -> "Graph | None":
        if "graph" not in stored.arrays:
            return None
        checksum, effort = stored.record("graph", tuple[int, int])
        return cls(stored.mapped_array("graph", np.uint8, None), checksum, effort)

    def __reduce__(self) -> tuple[object, ...]:
        return Graph, (self._saved, self._checksum, self.effort)

    @cached_property
    def _index(self) -> Any:
        """USearch trusts what it is given, so damage must be found first."""
        remedy = "search with exact=True, or build it again with indexed()"
        if zlib.crc32(self._saved.data) != self._checksum:
            raise DataError(f"the file's index is damaged; {remedy}")
        try:
            index = _usearch().Index.restore(self._saved.data, view=True)
        except (RuntimeError, ValueError):
            index = None
        if index is None:
            raise DataError(f"this version of USearch cannot read the file's index; {remedy}")
        return index


def _usearch() -> Any:
    return import_extra("usearch.index", "ann")


def _bytes_of(vectors: NDArray[np.float32]) -> NDArray[np.int8]:
    """A cosine ignores length, so each vector can fill the whole range."""
    largest = np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-30)
    return np.rint(vectors * (127 / largest)).astype(np.int8)  # type: ignore[no-any-return]
