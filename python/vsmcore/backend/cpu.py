"""The CPU: NumPy arrays and the kernels of csrc/."""

import contextlib
import importlib
import math
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from vsmcore._caching import cached_property
from vsmcore._cpu import half_products, simd_levels, widen, word2vec
from vsmcore._errors import DeviceError
from vsmcore.backend.array import Array
from vsmcore.backend.cores import allowed_cores
from vsmcore.backend.crowding import Rounds, rounds_for
from vsmcore.backend.hot_rows import HotRows
from vsmcore.backend.parallel import slices_of
from vsmcore.backend.word2vec_job import Block, Tally, Weights, Word2VecSpec, slices, token_counts

_KERNELS = importlib.import_module("vsmcore._cpu")
_WORK_PER_THREAD = 6e9  # About a tenth of a second.
_ROUNDS_PER_CALL = 32
_LEAST_HALF_DIM = 16  # What the float16 kernel needs.
_MOST_HALF_QUERIES = {"baseline": 16}  # With more, it pays to widen the rows for BLAS.


def simd_level() -> str:
    """The widest level that the processor runs, unless VSMCORE_SIMD names another."""
    levels = simd_levels()
    level = os.environ.get("VSMCORE_SIMD", "").lower() or levels[-1]
    if level not in levels:
        raise DeviceError(f"VSMCORE_SIMD is {level!r}, but this processor runs {', '.join(levels)}")
    return level


@dataclass
class Cpu:
    name = "cpu"
    xp = cast(Any, np)
    block_floats = 1 << 19
    steps_per_report = 1

    threads: int | None = None

    @cached_property
    def _level_and_threads(self) -> tuple[str, int]:
        return simd_level(), self.threads or allowed_cores()

    @cached_property
    def _level_and_cores(self) -> tuple[str, int]:
        """For kernels whose threads wait for each other, and so must all have cores."""
        level, threads = self._level_and_threads
        return level, min(threads, allowed_cores()) if self.threads else threads

    def active(self) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def from_any(self, values: Any) -> Array:
        return np.asarray(values)

    def upload(self, host: NDArray[Any]) -> Array:
        return np.asarray(host)

    def to_host(self, array: Array) -> NDArray[Any]:
        return np.asarray(array)

    def widened(self, array: Array) -> Array:
        if array.dtype != np.float16:
            return array
        floats = np.empty(array.shape, np.float32)
        halves = np.ascontiguousarray(array).reshape(-1).view(np.int16)
        widen(halves, floats.reshape(-1), self._level_and_threads[0])
        return floats

    def dot_products(self, queries: Array, rows: Array) -> Array:
        level, threads = self._level_and_cores
        is_native = rows.dtype == np.float16 and rows.shape[1] >= _LEAST_HALF_DIM
        if not is_native or len(queries) > _MOST_HALF_QUERIES.get(level, math.inf):
            return queries @ self.widened(rows).T
        products = np.empty((len(queries), len(rows)), np.float32)
        halves = np.ascontiguousarray(rows).view(np.int16)
        queries = np.ascontiguousarray(queries, np.float32)
        half_products(queries, halves, products, level, threads)
        return products

    def top_k(
        self, scores: Array, scales: Array, first_row: int, best_scores: Array, best_rows: Array
    ) -> None:
        _KERNELS.top_k(scores, scales, first_row, best_scores, best_rows)

    def matmul(self, left: Array, right: Array, bias: Array | None, out: Array, adds: bool) -> None:
        _KERNELS.matmul(self._level_and_cores, left, right, bias, out, adds)

    def run(self, kernel: str, *arguments: Any) -> None:
        getattr(_KERNELS, kernel)(self._level_and_cores, *arguments)

    def word2vec(self, spec: Word2VecSpec, weights: Weights, n_tokens: int) -> "_Word2Vec":
        rounds = rounds_for(spec, n_tokens) if spec.deterministic else None
        return _Word2Vec(spec, weights, *self._level_and_threads, rounds)


@dataclass
class _Word2Vec:
    spec: Word2VecSpec
    tables: Weights
    level: str
    threads: int
    rounds: Rounds | None

    def train(self, blocks: Iterable[Block]) -> Iterator[Tally]:
        # Threads that wait for each other must all have cores.
        threads = min(self.threads, allowed_cores()) if self.rounds else self.threads
        for text, stretches in blocks:
            for part in self._slices(stretches):
                tokens = int(token_counts(stretches[part]).sum())
                how = self.level, threads, self.rounds, self._hot_row_counts(tokens)
                loss, predictions = word2vec(self.spec, self.tables, text, stretches[part], *how)
                yield Tally(tokens, loss, predictions)

    def weights(self) -> Weights:
        return self.tables

    def rows(self, table: str, rows: NDArray[Any]) -> NDArray[np.float32]:
        return self.tables.matrix(table, self.spec.dim)[rows]  # type: ignore[no-any-return]

    def set_rows(self, table: str, rows: NDArray[Any], values: NDArray[np.float32]) -> None:
        self.tables.matrix(table, self.spec.dim)[rows] = values

    def _hot_row_counts(self, tokens: int) -> tuple[int, int]:
        if self.rounds or self.threads == 1:
            return 0, 0
        return self._hot_rows.counts(tokens / self.threads, self.threads)

    @cached_property
    def _hot_rows(self) -> HotRows:
        return HotRows(self.spec)

    def _slices(self, stretches: NDArray[np.int64]) -> Iterator[slice]:
        """Rounds fall alike whatever the threads, and wherever a run was resumed."""
        if self.rounds:
            return slices_of(len(stretches), self.rounds.size * _ROUNDS_PER_CALL)
        work = _WORK_PER_THREAD * min(self.threads, allowed_cores())
        return slices(stretches, self.spec, work, least=self.threads)
