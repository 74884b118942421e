"""Word similarity: how well cosines rank pairs as people do."""

import re

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, quoted
from vsmcore.evaluation import statistics
from vsmcore.evaluation.matching import UNKNOWN, Matcher, similarities, with_subwords
from vsmcore.evaluation.result import ItemizedEvaluation
from vsmcore.evaluation.rows import (
    ItemRow,
    as_number,
    headings_of,
    is_numeric_column,
    usual_width,
    word_columns,
)
from vsmcore.vectors import Vectors
from vsmcore.vectors.measures import DISTANCES, Measure

_RATING_HEADINGS = {"score", "similarity", "sim", "rating", "mean", "human", "simlex999"}
_SPOILT_RATING = re.compile(r"[\W\d]|[^(]*\s\d|(n/?a|nan|inf|infinity|null|none)$", re.IGNORECASE)


def evaluate_similarity(
    vectors: Vectors, rows: list[ItemRow], name: str, among: int, measure: Measure
) -> ItemizedEvaluation:
    pairs, ratings = read_pairs(rows)
    matcher = Matcher(vectors, among)
    vectors, word_rows = with_subwords(vectors, matcher.spellings(pairs), matcher.rows_of(pairs))
    covered = (word_rows != UNKNOWN).all(axis=1)
    scores = np.full(len(pairs), -np.inf if measure in DISTANCES else 0.0)  # For pairs not covered.
    scores[covered] = similarities(vectors, word_rows[covered, 0], word_rows[covered, 1], measure)
    return statistics.correlation(name, "similarity", scores, ratings, covered)


def are_sentence_pairs(rows: list[ItemRow], vectors: Vectors) -> bool:
    """Whether most pairs have a text of several words that is not itself a key."""
    pairs, _ = read_pairs(rows)
    with_spaces = [pair for pair in pairs if any(len(text.split()) > 1 for text in pair)]
    if 2 * len(with_spaces) <= len(pairs):
        return False
    is_unknown = Matcher(vectors, len(vectors)).rows_of(with_spaces) == UNKNOWN
    return 2 * int(is_unknown.any(axis=1).sum()) > len(pairs)


def read_pairs(rows: list[ItemRow]) -> tuple[list[list[str]], NDArray[np.float64]]:
    header = _header_of(rows)
    data = rows[rows.index(header) + 1 :] if header else rows
    if not data:
        raise DataError(f"{rows[-1].place}: no rated pairs follow the header")
    headings = headings_of(header) if header else []
    width = max(usual_width(data), 3)
    columns, rating_column = _columns_of(data, headings, width)
    pairs = []
    ratings = []
    for place, fields, _ in data:
        if not max(*columns, rating_column) < len(fields) <= max(width, len(headings)):
            shown = quoted(" ".join(fields))
            raise DataError(f"{place}: expected {width} fields, two words and a rating, in {shown}")
        if (rating := as_number(fields[rating_column])) is None:
            raise DataError(f"{place}: the rating {quoted(fields[rating_column])} is not a number")
        pairs.append([fields[column] for column in columns])
        ratings.append(rating)
        if not all(pairs[-1]):
            raise DataError(f"{place}: a word is missing")
    return pairs, np.array(ratings)


def _header_of(rows: list[ItemRow]) -> ItemRow | None:
    """Titles may precede it. A first pair whose rating is spoilt must not pass for it."""
    unfamiliar = None
    for row in rows:
        headings = headings_of(row)
        if word_columns(headings, 2) and _RATING_HEADINGS.intersection(headings):
            return row
        if any(as_number(field) is not None for field in row.fields[2:]):
            return unfamiliar
        if _RATING_HEADINGS.intersection(headings[2:]):
            return row
        if len(headings) > 2 and not any(map(_SPOILT_RATING.match, row.fields[2:])):
            unfamiliar = unfamiliar or row
    return None


def _columns_of(rows: list[ItemRow], headings: list[str], width: int) -> tuple[list[int], int]:
    """The columns of the two words, and that of the rating."""
    words = word_columns(headings, 2)
    if not words and width == 3:
        return [0, 1], 2
    numeric = [column for column in range(width) if is_numeric_column(rows, column)]
    if not words:
        words = [column for column in range(width) if column not in numeric][:2]
        words = words if len(words) == 2 else [0, 1]
    named = [at for at, name in enumerate(headings) if name in _RATING_HEADINGS and at not in words]
    # A header that is a column short, as R writes it, names the wrong columns.
    if 0 < len(headings) < width:
        raise DataError(f"{rows[0].place}: {width} fields, but the header has {len(headings)}")
    ratings = named or [column for column in numeric if column > max(words)]
    if len(ratings) != 1:
        raise DataError(f"{rows[0].place}: cannot tell which column is the rating; head it 'score'")
    return words, ratings[0]
