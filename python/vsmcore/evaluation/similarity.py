"""Word similarity: how well cosines rank pairs as people do."""

import itertools
import math

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, quoted
from vsmcore.evaluation.matching import UNKNOWN, Matcher
from vsmcore.evaluation.result import Evaluation
from vsmcore.evaluation.rows import Row, as_number, usual_width
from vsmcore.vectors import Vectors

_SCORE_HEADINGS = {"score", "similarity", "sim", "rating", "mean", "human (mean)", "simlex999"}


def evaluate_similarity(vectors: Vectors, rows: list[Row], name: str, among: int) -> Evaluation:
    pairs, ratings = read_pairs(rows)
    found = Matcher(vectors, among).rows_of(pairs)
    covered = (found != UNKNOWN).all(axis=1)
    cosines = np.zeros(len(pairs))
    cosines[covered] = vectors._search.cosines(found[covered, 0], found[covered, 1])
    return Evaluation(
        name=name,
        task="similarity",
        metric="spearman",
        score=_spearman(cosines[covered], ratings[covered]),
        overall_score=_spearman(cosines, ratings),
        n_items=len(pairs),
        n_covered=int(covered.sum()),
    )


def _spearman(x: NDArray[np.float64], y: NDArray[np.float64]) -> float:
    from scipy.stats import spearmanr

    if len(x) < 2 or np.ptp(x) == 0 or np.ptp(y) == 0:
        return math.nan
    return float(spearmanr(x, y).statistic)


def read_pairs(rows: list[Row]) -> tuple[list[list[str]], NDArray[np.float64]]:
    width = usual_width(rows)
    above = list(itertools.takewhile(lambda row: not _has_rating(row), rows))
    header = above[-1].fields if above else []
    # Titles and a header may precede the pairs. A pair that lacks its rating may not.
    is_header = len(header) >= width and not any(len(row.fields) >= width for row in above[:-1])
    data = rows[len(above) :] if is_header and len(above) < len(rows) else rows
    word_columns, rating_column = _columns_of(data, header if len(header) == width else [], width)
    pairs, ratings = [], []
    for place, fields, _ in data:
        if not rating_column < len(fields) <= max(width, len(header)):
            shown = quoted(" ".join(fields))
            raise DataError(f"{place}: expected {width} fields, two words and a rating, in {shown}")
        if (rating := as_number(fields[rating_column])) is None:
            raise DataError(f"{place}: the rating {quoted(fields[rating_column])} is not a number")
        pairs.append([fields[column] for column in word_columns])
        ratings.append(rating)
        if not all(pairs[-1]):
            raise DataError(f"{place}: a word is missing")
    return pairs, np.array(ratings)


def _has_rating(row: Row) -> bool:
    return len(row.fields) > 2 and any(as_number(field) is not None for field in row.fields[2:])


def _columns_of(rows: list[Row], header: list[str], width: int) -> tuple[list[int], int]:
    """The columns of the two words, and that of the rating."""
    if width <= 3:
        return [0, 1], 2
    numeric = [column for column in range(width) if is_numeric_column(rows, column)]
    words = [column for column in range(width) if column not in numeric][:2]
    words = words if len(words) == 2 else [0, 1]
    candidates = [column for column in numeric if column > words[1]]
    named = [
        column for column in candidates if header and header[column].lower() in _SCORE_HEADINGS
    ]
    if len(named or candidates) != 1:
        raise DataError(f"{rows[0].place}: cannot tell which column is the rating; head it 'score'")
    return words, (named or candidates)[0]


def is_numeric_column(rows: list[Row], column: int) -> bool:
    cells = [row.fields[column] for row in rows if column < len(row.fields)]
    return 2 * sum(as_number(cell) is not None for cell in cells) >= len(cells) > 0
