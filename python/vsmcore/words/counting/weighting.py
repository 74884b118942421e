"""From counts to weights."""

import dataclasses
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.backend.parallel import in_parallel, runs_of
from vsmcore.backend.sparse import Sparse, row_range, sparse_rows
from vsmcore.words.counting.settings import CountModelSettings

_BLOCK_ENTRIES = 1 << 18


@dataclasses.dataclass
class Weigher:
    """Holds the columns' statistics, so that new rows are weighted in the same way."""

    settings: CountModelSettings
    totals: NDArray[np.float64]
    word_shares: NDArray[np.float64]  # The share of the words that occur in each context.

    @classmethod
    def of(cls, counts: Sparse, settings: CountModelSettings) -> "Weigher":
        totals, word_shares = np.zeros((2, counts.shape[1]))
        for rows in runs_of(counts.indptr, max(_BLOCK_ENTRIES, counts.shape[1])):
            block = row_range(counts, rows)
            totals += np.bincount(block.indices, block.data, len(totals))
            word_shares += np.bincount(block.indices, minlength=len(totals))
        return cls(settings, totals, word_shares / counts.shape[0])

    def weighted(self, counts: Sparse, threads: int) -> Sparse:
        """Pairs that never occur stay at zero, whatever their PMI would be."""
        smoothed = self.totals**self.settings.smoothing
        expected = smoothed * (self.settings.shift / smoothed.sum())
        # Pages that stay unwritten cost nothing.
        values = np.empty(counts.nnz, np.float32)
        columns = np.empty(counts.nnz, np.int32)
        offsets = np.zeros(counts.shape[0] + 1, np.int64)
        parts = runs_of(counts.indptr, _BLOCK_ENTRIES)

        def weigh(rows: slice) -> tuple[slice, Sparse]:
            block = row_range(counts, rows)
            with np.errstate(divide="ignore", invalid="ignore"):
                weights = self._weights(block, expected).astype(np.float32)
            weights[self.totals[block.indices] == 0] = 0
            block = sparse_rows(weights, block.indices.copy(), block.indptr, counts.shape[1])
            block.eliminate_zeros()
            return rows, block

        for rows, block in in_parallel(weigh, parts, threads):
            first = offsets[rows.start]
            values[first : first + block.nnz] = block.data
            columns[first : first + block.nnz] = block.indices
            offsets[rows.start : rows.stop + 1] = first + block.indptr
        return sparse_rows(values[: offsets[-1]], columns[: offsets[-1]], offsets, counts.shape[1])

    def _weights(self, block: Sparse, expected: NDArray[np.float64]) -> Any:
        kind = self.settings._weighting
        counts = block.data
        columns = block.indices
        lengths = np.diff(block.indptr)
        if kind == "raw":
            return counts
        if kind == "tfidf" and self.settings.context == "document":
            return counts * np.log(block.shape[1] / lengths).repeat(lengths)
        if kind == "tfidf":
            return counts * -np.log(self.word_shares[columns])
        row_totals = block.sum(axis=1).repeat(lengths)
        if kind == "dice":
            return 2 * counts / (row_totals + self.totals[columns])
        pmi = np.log(counts / (row_totals * expected[columns]))
        if kind in ("ppmi", "plmi"):
            pmi = np.maximum(pmi, 0)
        return pmi * counts if kind in ("lmi", "plmi") else pmi
