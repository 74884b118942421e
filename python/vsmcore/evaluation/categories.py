"""Categorisation: do clusters of the words' vectors keep to their categories?"""

import warnings

import numpy as np

from vsmcore._errors import DataError, quoted
from vsmcore.backend.sparse import is_sparse
from vsmcore.evaluation import statistics
from vsmcore.evaluation.matching import UNKNOWN, Matcher
from vsmcore.evaluation.result import ItemizedEvaluation, ItemScores, Statistic
from vsmcore.evaluation.rows import ItemRow, headings_of
from vsmcore.vectors import Vectors

_WORD_HEADINGS = ("word", "concept", "item", "noun", "verb")
_CATEGORY_HEADINGS = ("category", "class", "label")


def evaluate_categories(
    vectors: Vectors, rows: list[ItemRow], name: str, among: int
) -> ItemizedEvaluation:
    """Purity: the share of the words that are in their cluster's commonest category."""
    words, labels = zip(*read_categories(rows), strict=True)
    word_rows = Matcher(vectors, among).rows_of([[word] for word in words])[:, 0]
    covered = word_rows != UNKNOWN

    def statistic_on(chosen: np.ndarray) -> tuple[Statistic, int]:
        kinds, categories = np.unique(np.array(labels)[chosen], return_inverse=True)
        members = clusters(vectors, word_rows[chosen], len(kinds))
        is_pure = _is_in_majority(members, categories, len(kinds))
        # Each cluster keeps its category in every bootstrap sample. Choosing the commonest afresh
        # would reward the words that were drawn twice, and lift the interval above the score.
        return lambda counts: counts @ is_pure / len(is_pure), len(is_pure)

    item_scores = ItemScores(covered, statistic_on)
    return statistics.bootstrapped(
        name,
        "categories",
        "purity",
        item_scores,
        lambda score: np.nan_to_num(score) * covered.mean(),
    )


def _is_in_majority(members: np.ndarray, categories: np.ndarray, count: int) -> np.ndarray:
    """For each word, whether its category is the commonest in its cluster."""
    sizes = np.zeros((count, max(count, 1)), np.int64)
    np.add.at(sizes, (members, categories), 1)
    return sizes.argmax(axis=1)[members] == categories  # type: ignore[no-any-return]


def clusters(vectors: Vectors, rows: np.ndarray, count: int, n_runs: int = 10) -> np.ndarray:
    """The cluster of each row: the best of `n_runs` seeded runs of k-means on unit vectors."""
    from sklearn.cluster import KMeans
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.preprocessing import normalize

    if count < 2:
        return np.zeros(len(rows), np.int64)
    points = vectors.matrix[rows] if is_sparse(vectors.matrix) else vectors._host_rows(rows)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # Equal vectors make fewer clusters.
        return KMeans(count, n_init=n_runs, random_state=0).fit_predict(normalize(points))  # type: ignore[no-any-return]


def categories_header(rows: list[ItemRow]) -> ItemRow | None:
    for row in rows[:20]:
        headings = set(headings_of(row))
        if headings.intersection(_WORD_HEADINGS) and headings.intersection(_CATEGORY_HEADINGS):
            return row
    return None


def read_categories(rows: list[ItemRow]) -> list[tuple[str, str]]:
    """Each word and its category. With no header, categories are the column that repeats more."""
    if header := categories_header(rows):
        headings = headings_of(header)
        rows = rows[rows.index(header) + 1 :]
        word = next(headings.index(name) for name in _WORD_HEADINGS if name in headings)
        category = next(headings.index(name) for name in _CATEGORY_HEADINGS if name in headings)
    else:
        n_first = len({row.fields[0] for row in rows})
        n_last = len({row.fields[-1] for row in rows})
        word, category = (0, 1) if n_first >= n_last else (1, 0)
    pairs = []
    for place, fields, _ in rows:
        padded = fields + [""] * max(word, category)
        if (
            not padded[category]
            or len(fields) > (len(header.fields) if header else 2)
            or (not header and len(fields) < 2)
        ):
            raise DataError(
                f"{place}: expected a word and its category in {quoted(' '.join(fields))}"
            )
        if padded[word]:  # A category may be listed with no word.
            pairs.append((padded[word], padded[category]))
    if len({label for _, label in pairs}) < 2:
        raise DataError(f"{(header or rows[0]).place}: the words need two categories or more")
    return pairs
