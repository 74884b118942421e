"""Measures other than the cosine. Each needs only sums over the contexts that two vectors share."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import SettingError
from vsmcore.backend.sparse import Sparse, is_sparse, row_numbers

Measure = Literal["cosine", "euclidean", "lin", "jaccard", "dice", "kl", "js"]

DISTANCES = ("euclidean", "kl", "js")


def require_suitable(measure: Measure, least: float) -> None:
    if least < 0 and measure not in ("cosine", "euclidean"):
        raise SettingError(
            f"{measure} needs vectors with no negative number, such as unreduced PPMI; "
            "for these, use cosine or euclidean"
        )


def measured(
    measure: Measure, query: NDArray[np.floating], rows: NDArray[np.floating] | Sparse
) -> NDArray[np.float64]:
    """From a dense query to each row, sparse or dense. Divergences are in nats."""
    from scipy import sparse

    query = query.astype(np.float64)
    if measure == "euclidean" and not is_sparse(rows):
        return np.asarray(np.linalg.norm(rows - query, axis=1))
    matrix = sparse.csr_array(rows)
    n_rows = matrix.shape[0]
    entry_rows = row_numbers(matrix)
    values = matrix.data.astype(np.float64)
    totals = np.bincount(entry_rows, values**2 if measure == "euclidean" else values, n_rows)
    # For each context that the query shares with a row, u is the query's weight and v the row's.
    is_shared = (query[matrix.indices] != 0) & (values != 0)
    shared_rows = entry_rows[is_shared]
    u = query[matrix.indices[is_shared]]
    v = values[is_shared]

    def row_sums(terms: NDArray[np.floating]) -> NDArray[np.float64]:
        return np.asarray(np.bincount(shared_rows, terms, n_rows), np.float64)

    if measure == "euclidean":
        return np.asarray(np.sqrt(np.maximum(query @ query + totals - 2 * row_sums(u * v), 0)))
    if measure in ("kl", "js"):
        p = u / (query.sum() or 1)
        q = v / totals[shared_rows]
        if measure == "kl":
            is_covered = row_sums(np.ones(len(u))) == max(np.count_nonzero(query), 1)
            return np.where(is_covered, np.maximum(row_sums(p * np.log(p / q)), 0), np.inf)
        shared = row_sums(p * np.log(p / (p + q)) + q * np.log(q / (p + q)))
        return np.asarray(np.maximum(np.log(2) + shared / 2, 0))
    overlap = row_sums(u + v if measure == "lin" else np.minimum(u, v))
    both = query.sum() + totals
    whole = {"lin": both, "dice": both / 2, "jaccard": both - overlap}[measure]
    return np.asarray(overlap / np.where(whole > 0, whole, 1))


def unit_rows(rows: NDArray[Any]) -> NDArray[Any]:
    """Each scaled to length 1, along the last axis. Zeros stay zeros."""
    unit: NDArray[Any] = rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-30)
    return unit
