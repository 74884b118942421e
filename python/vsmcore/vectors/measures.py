"""Measures other than the cosine. Each needs only sums over the contexts that two vectors share."""

from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import SettingError
from vsmcore.backend.sparse import is_sparse, row_numbers

Measure = Literal["cosine", "euclidean", "lin", "jaccard", "dice", "kl", "js"]

DISTANCES = ("euclidean", "kl", "js")


def require_suitable(measure: Measure, least: float) -> None:
    if least < 0 and measure not in ("cosine", "euclidean"):
        raise SettingError(
            f"{measure} needs vectors with no negative number, such as unreduced PPMI; "
            "for these, use cosine or euclidean"
        )


def measured(measure: Measure, query: NDArray[Any], rows: Any) -> NDArray[np.float64]:
    """From a dense query to each row, sparse or dense. Divergences are in nats."""
    from scipy import sparse

    query = query.astype(np.float64)
    if measure == "euclidean" and not is_sparse(rows):
        return np.linalg.norm(rows - query, axis=1)  # type: ignore[no-any-return]
    rows = sparse.csr_array(rows)
    numbers, values = row_numbers(rows), rows.data.astype(np.float64)
    totals = np.bincount(numbers, values**2 if measure == "euclidean" else values, rows.shape[0])
    is_shared = (query[rows.indices] != 0) & (values != 0)
    numbers, u, v = numbers[is_shared], query[rows.indices[is_shared]], values[is_shared]

    def sums(terms: Any) -> Any:
        return np.bincount(numbers, terms, rows.shape[0])

    if measure == "euclidean":
        return np.sqrt(np.maximum(query @ query + totals - 2 * sums(u * v), 0))  # type: ignore[no-any-return]
    if measure in ("kl", "js"):
        p, q = u / (query.sum() or 1), v / totals[numbers]
        if measure == "kl":
            is_covered = sums(None) == max(np.count_nonzero(query), 1)
            return np.where(is_covered, np.maximum(sums(p * np.log(p / q)), 0), np.inf)
        shared = sums(p * np.log(p / (p + q)) + q * np.log(q / (p + q)))
        return np.maximum(np.log(2) + shared / 2, 0)  # type: ignore[no-any-return]
    overlap, both = sums(u + v if measure == "lin" else np.minimum(u, v)), query.sum() + totals
    whole = {"lin": both, "dice": both / 2, "jaccard": both - overlap}[measure]
    return overlap / np.where(whole > 0, whole, 1)  # type: ignore[no-any-return]


def unit_rows(rows: NDArray[Any]) -> NDArray[Any]:
    """Each scaled to length 1, along the last axis. Zeros stay zeros."""
    unit: NDArray[Any] = rows / np.linalg.norm(rows, axis=-1, keepdims=True).clip(1e-30)
    return unit
