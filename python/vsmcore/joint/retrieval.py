"""Finding rows of one matrix for those of another, by cosine or CSLS (Conneau et al. 2018)."""

from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore._protocols import RetrievalMeasure
from vsmcore._settings import checked_as, checked_count
from vsmcore.backend.parallel import slices_of
from vsmcore.nn.training import Validation
from vsmcore.vectors.measures import unit_rows

Matches = list[list[tuple[int, float]]]

MOST_VALIDATED = 5000  # Each pair is compared with all the others.

_NEIGHBOURS = 10
_SCORES_AT_ONCE = 1 << 22


def nearest(
    queries: NDArray[np.float32],
    candidates: NDArray[np.float32],
    k: int,
    measure: RetrievalMeasure = "cosine",
    others: NDArray[np.float32] | None = None,
) -> Matches:
    """CSLS penalises candidates that are near to many `others`: by default, the queries."""
    k = checked_count("k", k)
    matches = []
    for _, scores in score_blocks(queries, candidates, measure, others):
        best = np.sort(np.argpartition(-scores, min(k, len(candidates)) - 1)[:, :k])
        best_scores = np.take_along_axis(scores, best, 1)
        for rows, values in zip(best.tolist(), best_scores.tolist(), strict=True):
            matches.append(sorted(zip(rows, values, strict=True), key=lambda pair: -pair[1]))
    return matches


def ranks(
    queries: NDArray[np.float32],
    candidates: NDArray[np.float32],
    query_groups: NDArray[np.integer],
    candidate_groups: NDArray[np.integer],
    measure: RetrievalMeasure = "cosine",
) -> NDArray[np.int64]:
    """For each query, the rank from 1 of its own group's best candidate. Ties count against."""
    result = np.empty(len(queries), np.int64)
    for rows, scores in score_blocks(queries, candidates, measure, None):
        is_right = query_groups[rows, None] == candidate_groups
        best = np.where(is_right, scores, -np.inf).max(axis=1, keepdims=True)
        result[rows] = 1 + (~is_right & (scores >= best)).sum(axis=1)
    return result


def validation_of(
    matrices: Iterable[tuple[NDArray[np.float32], NDArray[np.float32]]],
) -> Validation:
    """By the rank of each left row's partner and, once all are first, by their cosine."""
    all_ranks = []
    cosines = []
    for left, right in matrices:
        numbers = np.arange(len(left))
        all_ranks.append(ranks(left, right, numbers, numbers))
        cosines.append(paired_scores(left, right, "cosine").mean())
    joined = np.concatenate(all_ranks)
    loss = np.log(joined).mean() + 1e-4 * (1 - np.mean(cosines))
    return Validation(float(loss), float((joined == 1).mean()))


def paired_scores(
    left: NDArray[np.float32], right: NDArray[np.float32], measure: RetrievalMeasure
) -> NDArray[np.float32]:
    left = unit_rows(left)
    right = unit_rows(right)
    cosines: NDArray[np.float32] = (left * right).sum(axis=1)
    if checked_as("measure", measure, RetrievalMeasure) == "csls" and len(left):
        cosines += cosines - _hubness(left, right) - _hubness(right, left)
    return cosines


def score_blocks(
    queries: NDArray[np.float32],
    candidates: NDArray[np.float32],
    measure: RetrievalMeasure,
    others: NDArray[np.float32] | None,
) -> Iterator[tuple[slice, NDArray[np.float32]]]:
    if not len(candidates):
        raise DataError("there are no candidates to choose among")
    queries = unit_rows(queries)
    candidates = unit_rows(candidates)
    is_csls = checked_as("measure", measure, RetrievalMeasure) == "csls" and len(queries)
    if is_csls:
        hubness = _hubness(candidates, queries if others is None else unit_rows(others))
    for rows in slices_of(len(queries), 1 + _SCORES_AT_ONCE // len(candidates)):
        scores = queries[rows] @ candidates.T
        if is_csls:
            scores = 2 * scores - _mean_of_best(scores)[:, None] - hubness
        yield rows, scores


def _hubness(rows: NDArray[np.float32], others: NDArray[np.float32]) -> NDArray[np.float32]:
    blocks = slices_of(len(rows), 1 + _SCORES_AT_ONCE // len(others))
    return np.concatenate([_mean_of_best(rows[block] @ others.T) for block in blocks])


def _mean_of_best(scores: NDArray[np.float32]) -> NDArray[np.float32]:
    first = max(scores.shape[1] - _NEIGHBOURS, 0)
    means: NDArray[np.float32] = np.partition(scores, first)[:, first:].mean(axis=1)
    return means
