"""The rows that a model's input table really holds."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.memory import aligned_zeros, stride_for
from vsmcore.vectors import fasttext
from vsmcore.vectors.fasttext import AnyMatrix, QuantizedMatrix, ScatteredRows


class Tables(NamedTuple):
    """In training, and padded. The model's matrices are views of these."""

    input: NDArray[np.float32]
    output: NDArray[np.float32]


class StoredRows(NamedTuple):
    """A row for each word, and then for each bucket or for those of `kept_buckets`.

    A bucket without one is zeros or, if `is_pruned`, does not even count in a text's mean.
    """

    table: NDArray[np.float32] | QuantizedMatrix
    kept_buckets: NDArray[np.int32] | None  # Pairs of a bucket and its position after the words.
    is_pruned: bool

    @classmethod
    def of_used(cls, table: NDArray[np.float32], buckets: NDArray[np.integer]) -> "StoredRows":
        """`buckets` increase."""
        kept = np.empty((len(buckets), 2), np.int32)
        kept[:, 0] = buckets
        kept[:, 1] = np.arange(len(buckets))
        return cls(table, kept, is_pruned=False)

    def fits(self, arguments: fasttext.Arguments) -> bool:
        """Checks what `FastTextFile.fault` cannot see in the result of `as_input`."""
        if self.kept_buckets is None or self.is_pruned:
            return True
        buckets, positions = self.kept_buckets.T.astype(np.int64)
        return (
            isinstance(self.table, np.ndarray)
            and np.array_equal(positions, np.arange(len(positions)))
            and bool(np.all(np.diff(buckets, prepend=-1, append=arguments.n_buckets) > 0))
        )

    def as_input(self, n_words: int, n_buckets: int) -> AnyMatrix:
        """The input matrix of a `FastTextFile`."""
        if self.kept_buckets is None or self.is_pruned:
            return self.table
        assert isinstance(self.table, np.ndarray)
        positions = np.append(
            np.arange(n_words), n_words + self.kept_buckets[:, 0].astype(np.int64)
        )
        return ScatteredRows(n_words + n_buckets, positions, self.table)


def stored_rows(model: fasttext.FastTextFile) -> StoredRows:
    """Scattered rows must be those of `StoredRows.as_input`: every word's, and all in order."""
    if isinstance(model.input, ScatteredRows):
        n_words = len(model.dictionary.words)
        return StoredRows.of_used(model.input.rows, model.input.positions[n_words:] - n_words)
    kept = model.dictionary.kept_buckets
    return StoredRows(model.input, kept, is_pruned=kept is not None)


def padded(matrix: NDArray[np.float32]) -> NDArray[np.float32]:
    """A copy whose rows fill whole cache lines, as the kernels' products and steps need."""
    table = padded_zeros(*matrix.shape)
    table[:, : matrix.shape[1]] = matrix
    return table


def padded_zeros(n_rows: int, dim: int) -> NDArray[np.float32]:
    table: NDArray[np.float32] = aligned_zeros(np, (n_rows, stride_for(dim)))
    return table
