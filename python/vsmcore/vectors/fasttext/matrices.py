"""The forms of a fastText model's matrices: dense, mostly zero, or product-quantised."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._caching import cached_property
from vsmcore._cpu import quantize_rows, train_quantizer_part
from vsmcore._errors import DataError
from vsmcore._settings import checked_count
from vsmcore.backend.cores import useful_threads
from vsmcore.backend.cpu import simd_level
from vsmcore.backend.parallel import do_in_parallel, slices_of

N_CENTROIDS = 256

_MOST_TRAINING_ROWS = 256 * N_CENTROIDS
_BLOCK_FLOATS = 1 << 17

Floats: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class ScatteredRows:
    """A matrix of zeros, but for `rows` at `positions`, which are distinct and in any order."""

    n_rows: int
    positions: NDArray[np.integer]
    rows: Floats

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, self.rows.shape[1]

    @cached_property
    def sources(self) -> NDArray[np.int32]:
        """Where in `rows` each row of the matrix is, or -1."""
        sources = np.full(self.n_rows, -1, np.int32)
        sources[self.positions] = np.arange(len(self.positions))
        return sources


@dataclass(frozen=True, eq=False)
class QuantizedMatrix:
    """Each `part_size` columns of a row are one of 256 centroids (Jégou et al. 2011).

    `centroids` is flat: for each part in turn, 256 rows of its width. The last may be narrower.
    With `norm_codes`, row i is then multiplied by `norm_centroids[norm_codes[i]]`.
    """

    shape: tuple[int, int]
    codes: NDArray[np.uint8]
    part_size: int
    centroids: Floats
    norm_codes: NDArray[np.uint8] | None = None
    norm_centroids: Floats | None = None

    @classmethod
    def of(
        cls,
        matrix: Floats | ScatteredRows,
        part_size: int = 2,
        norms: bool = False,
        seed: int = 1,
        threads: int | None = None,
    ) -> "QuantizedMatrix":
        """Zeros stay exact, and the result does not depend on `threads`."""
        if isinstance(matrix, ScatteredRows):
            return cls.of(matrix.rows, part_size, norms, seed, threads)._scattered_as(matrix)
        n_rows, dim = matrix.shape
        part_size = min(checked_count("part_size", part_size), dim)
        threads = useful_threads(threads)
        level = simd_level()
        lengths = np.empty(n_rows, np.float32)
        for block in blocks_of(matrix):
            lengths[block] = np.sqrt(np.einsum("ij,ij->i", matrix[block], matrix[block]))
        if not np.isfinite(lengths).all():
            raise DataError("a matrix that holds NaN or infinity cannot be quantised")

        def scaled(rows: NDArray[np.intp]) -> Floats:
            return matrix[rows] / lengths[rows, None] if norms else matrix[rows]

        used = np.flatnonzero(lengths)
        generator = np.random.default_rng(seed)
        chosen = generator.choice(used, min(len(used), _MOST_TRAINING_ROWS), replace=False)
        sample = scaled(np.sort(chosen))
        seeds = generator.integers(2**63, size=count_parts(dim, part_size)).tolist()
        centroids = np.empty(N_CENTROIDS * dim, np.float32)
        codes = np.zeros((n_rows, len(seeds)), np.uint8)

        def train(part: int) -> None:
            train_quantizer_part(sample, part_size, part, centroids, seeds[part], level)

        def encode(block: slice) -> None:
            found = quantize_rows(scaled(used[block]), part_size, centroids, level)
            codes[used[block]] = found.reshape(-1, len(seeds))

        do_in_parallel(train, range(len(seeds)), threads)
        do_in_parallel(encode, slices_of(len(used), _rows_per_block(dim)), threads)
        if not norms:
            return cls((n_rows, dim), codes, part_size, centroids)
        of_norms = cls.of(lengths[:, None], 1, False, seed, threads)
        norm_codes = of_norms.codes.reshape(-1)
        return cls((n_rows, dim), codes, part_size, centroids, norm_codes, of_norms.centroids)

    def rows(self, ids: NDArray[np.integer] | slice | None = None) -> Floats:
        """These rows, or all, decoded."""
        ids = slice(None) if ids is None else ids
        codes = self.codes[ids]
        dim = self.shape[1]
        n_full = dim // self.part_size
        full_width = n_full * self.part_size
        full_parts = self.centroids[: N_CENTROIDS * full_width].reshape(-1, self.part_size)
        last_part = self.centroids[N_CENTROIDS * full_width :].reshape(N_CENTROIDS, -1)
        starts = N_CENTROIDS * np.arange(n_full)
        decoded = np.empty((len(codes), dim), np.float32)
        for block in blocks_of(decoded):
            parts = full_parts.take(codes[block, :n_full] + starts, axis=0)
            decoded[block, :full_width] = parts.reshape(-1, full_width)
            decoded[block, full_width:] = last_part[codes[block, -1]]
        if self.norm_codes is not None and self.norm_centroids is not None:
            decoded *= self.norm_centroids[self.norm_codes[ids], None]
        return decoded

    def is_finite(self) -> bool:
        """Whether every row that codes could name is."""
        largest = float(np.abs(self.centroids).max())
        if self.norm_centroids is not None:
            largest *= float(np.abs(self.norm_centroids).max())
        return largest <= float(np.finfo(np.float32).max)

    def arrays(self) -> _storage.Arrays:
        """For a .vsm file."""
        arrays: _storage.Arrays = {"codes": self.codes, "centroids": self.centroids}
        arrays["part_size"] = np.array([self.part_size], np.int32)
        if self.norm_codes is not None and self.norm_centroids is not None:
            arrays |= {"norm_codes": self.norm_codes, "norm_centroids": self.norm_centroids}
        return arrays

    @classmethod
    def from_stored(cls, stored: _storage.Stored, n_rows: int, dim: int) -> "QuantizedMatrix":
        """From the part of a file that holds its `arrays`."""
        part_size = int(stored.array("part_size", np.int32, 1)[0])
        if not 1 <= part_size <= dim:
            raise stored.damaged("its quantiser's parts do not fit its rows")
        codes = stored.array("codes", np.uint8, n_rows, count_parts(dim, part_size))
        centroids = stored.array("centroids", np.float32, N_CENTROIDS * dim)
        norm_codes = norm_centroids = None
        if "norm_codes" in stored.arrays:
            norm_codes = stored.array("norm_codes", np.uint8, n_rows)
            norm_centroids = stored.array("norm_centroids", np.float32, N_CENTROIDS)
        matrix = cls((n_rows, dim), codes, part_size, centroids, norm_codes, norm_centroids)
        if not matrix.is_finite():
            raise stored.damaged("its quantiser holds NaN or infinity")
        return matrix

    def _scattered_as(self, matrix: ScatteredRows) -> "QuantizedMatrix":
        """Code 0 stands for zeros in a matrix that `of` has made."""
        codes = np.zeros((matrix.n_rows, self.codes.shape[1]), np.uint8)
        codes[matrix.positions] = self.codes
        norm_codes = None
        if self.norm_codes is not None:
            norm_codes = np.zeros(matrix.n_rows, np.uint8)
            norm_codes[matrix.positions] = self.norm_codes
        return QuantizedMatrix(
            matrix.shape, codes, self.part_size, self.centroids, norm_codes, self.norm_centroids
        )


AnyMatrix: TypeAlias = Floats | ScatteredRows | QuantizedMatrix


def rows_of(matrix: AnyMatrix, ids: NDArray[np.integer] | None = None) -> Floats:
    """These rows, or all, in a new dense array."""
    if isinstance(matrix, QuantizedMatrix):
        return matrix.rows(ids)
    if not isinstance(matrix, ScatteredRows):
        return np.array(matrix, np.float32) if ids is None else matrix[ids]
    sources = matrix.sources if ids is None else matrix.sources[ids]
    rows = np.zeros((len(sources), matrix.shape[1]), np.float32)
    rows[sources >= 0] = matrix.rows[sources[sources >= 0]]
    return rows


def count_parts(dim: int, part_size: int) -> int:
    return -(-dim // part_size)


def blocks_of(matrix: AnyMatrix) -> Iterator[slice]:
    """Runs of rows that fit the cache."""
    return slices_of(matrix.shape[0], _rows_per_block(matrix.shape[1]))


def _rows_per_block(dim: int) -> int:
    return max(1, _BLOCK_FLOATS // dim)
