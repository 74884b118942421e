"""Approximate neighbours, by USearch's navigable graph (Malkov and Yashunin 2018)."""

import zlib
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._caching import cached_property
from vsmcore._errors import DataError, import_extra
from vsmcore._progress import Progress
from vsmcore.backend import Array, allowed_cores
from vsmcore.backend.parallel import slices_of
from vsmcore.vectors.search import Found, Search

_LINKS = 32
_BUILDING_EFFORT = 96
_ROWS_PER_CALL = 2048  # For each thread. Ctrl-C waits for them.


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

    def nearest(self, search: Search, queries: Array, excluded: Sequence[int], k: int) -> Found:
        """Each query leaves out one row. The scores are exact."""
        n_candidates = min(max(k + 1, self.effort), len(self._index))
        k = min(k, len(self._index))
        shape = len(queries), k
        found = Found(np.zeros(shape, np.int64), np.full(shape, -np.inf, np.float32))
        quantized = _bytes_of(np.asarray(queries))
        for number, query in enumerate(search.unit(queries)):
            candidates = self._index.search(quantized[number], n_candidates, threads=1)
            rows = candidates.keys.astype(np.int64)
            rows = rows[rows != excluded[number]]
            scores = np.asarray(search.cosines_with(query, rows))
            best = np.argsort(-scores, kind="stable")[:k]
            found.rows[number, : len(best)] = rows[best]
            found.scores[number, : len(best)] = scores[best]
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
