"""Finding rows of one matrix for those of another, by cosine or CSLS (Conneau et al. 2018)."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore._protocols import RetrievalMeasure
from vsmcore._settings import checked_as, checked_count
from vsmcore.backend.parallel import slices_of
from vsmcore.vectors.measures import unit_rows

Measure = RetrievalMeasure
Matches = list[list[tuple[int, float]]]

_NEIGHBOURS = 10
_SCORES_AT_ONCE = 1 << 22


def nearest(
    queries: NDArray[Any],
    candidates: NDArray[Any],
    k: int,
    measure: Measure = "cosine",
    others: NDArray[Any] | None = None,
) -> Matches:
    """CSLS marks down candidates that are near to many `others`: by default, the queries."""
    k = checked_count("k", k)
    found = []
    for _, scores in score_blocks(queries, candidates, measure, others):
        best = np.sort(np.argpartition(-scores, min(k, len(candidates)) - 1)[:, :k])
        for rows, values in zip(
            best.tolist(), np.take_along_axis(scores, best, 1).tolist(), strict=True
        ):
            found.append(sorted(zip(rows, values, strict=True), key=lambda pair: -pair[1]))
    return found


def ranks(
    queries: NDArray[Any],
    candidates: NDArray[Any],
    query_groups: NDArray[Any],
    candidate_groups: NDArray[Any],
    measure: Measure = "cosine",
) -> NDArray[np.int64]:
    """For each query, the rank from 1 of its own group's best candidate. Ties count against."""
    found = np.empty(len(queries), np.int64)
    for rows, scores in score_blocks(queries, candidates, measure, None):
        is_right = query_groups[rows, None] == candidate_groups
        best = np.where(is_right, scores, -np.inf).max(axis=1, keepdims=True)
        found[rows] = 1 + (~is_right & (scores >= best)).sum(axis=1)
    return found


def paired_scores(left: NDArray[Any], right: NDArray[Any], measure: Measure) -> NDArray[np.float32]:
    left = unit_rows(left)
    right = unit_rows(right)
    cosines: NDArray[Any] = (left * right).sum(axis=1)
    if checked_as("measure", measure, Measure) == "csls" and len(left):
        cosines += cosines - _crowding(left, right) - _crowding(right, left)
    return cosines


def score_blocks(
    queries: NDArray[Any], candidates: NDArray[Any], measure: Measure, others: NDArray[Any] | None
) -> Iterator[tuple[slice, NDArray[Any]]]:
    if not len(candidates):
        raise DataError("there are no candidates to choose among")
    queries = unit_rows(queries)
    candidates = unit_rows(candidates)
    is_csls = checked_as("measure", measure, Measure) == "csls" and len(queries)
    crowding = (
        _crowding(candidates, queries if others is None else unit_rows(others)) if is_csls else 0
    )
    for rows in slices_of(len(queries), 1 + _SCORES_AT_ONCE // len(candidates)):
        scores = queries[rows] @ candidates.T
        yield rows, 2 * scores - _mean_of_best(scores)[:, None] - crowding if is_csls else scores


def _crowding(rows: NDArray[Any], others: NDArray[Any]) -> Any:
    blocks = slices_of(len(rows), 1 + _SCORES_AT_ONCE // len(others))
    return np.concatenate([_mean_of_best(rows[block] @ others.T) for block in blocks])


def _mean_of_best(scores: NDArray[Any]) -> Any:
    first = max(scores.shape[1] - _NEIGHBOURS, 0)
    return np.partition(scores, first)[:, first:].mean(axis=1)
