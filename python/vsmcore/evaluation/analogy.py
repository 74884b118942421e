"""Analogies: a is to b as c is to d."""

import math
import re

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, quoted
from vsmcore.evaluation.matching import UNKNOWN, Matcher
from vsmcore.evaluation.result import Evaluation
from vsmcore.evaluation.rows import Row, usual_width
from vsmcore.vectors import Vectors
from vsmcore.vectors.search import AnalogyMethod

USUAL_AMONG = 30_000

_WORD_HEADING = re.compile(r"(word|w)[ _]?[1-4a-d]|target|answer|expected", re.IGNORECASE)
_SECTION_HEADINGS = ("type", "section", "category", "relation")


def evaluate_analogies(
    vectors: Vectors, rows: list[Row], name: str, among: int, method: AnalogyMethod
) -> Evaluation:
    questions, sections = read_questions(rows)
    matcher = Matcher(vectors, among)
    found = matcher.rows_of(questions)
    covered = (found != UNKNOWN).all(axis=1)
    credit = np.zeros(len(questions))
    if covered.any():
        credit[covered] = _credit(vectors, matcher, found[covered], among, method)

    def result(name: str, part: NDArray[np.bool_], parts: dict[str, Evaluation]) -> Evaluation:
        n_covered, right = int(covered[part].sum()), float(credit[part].sum())
        return Evaluation(
            name=name,
            task="analogy",
            metric="accuracy",
            score=right / n_covered if n_covered else math.nan,
            overall_score=right / int(part.sum()),
            n_items=int(part.sum()),
            n_covered=n_covered,
            sections=parts,
        )

    labels = np.array(sections)
    parts = {part: result(part, labels == part, {}) for part in dict.fromkeys(sections) if part}
    return result(name, np.ones(len(questions), bool), parts)


def _credit(
    vectors: Vectors,
    matcher: Matcher,
    questions: NDArray[np.int64],
    among: int,
    method: AnalogyMethod,
) -> NDArray[np.float64]:
    """1 for a right answer. A tie for first place earns nothing, whichever word is listed first."""
    variants = int(np.bincount(matcher.first_variant).max())
    best = vectors._search.analogies(questions[:, :3], 4 * variants + 1, among, method)
    words = matcher.first_variant[best.rows]
    is_given = (words[:, :, None] == questions[:, None, :3]).any(axis=2)
    scores = np.where(is_given, -np.inf, best.scores)
    is_answer = words == questions[:, 3:]
    answer, rival = (
        np.where(mask, scores, -np.inf).max(axis=1) for mask in (is_answer, ~is_answer)
    )
    return np.asarray(answer > rival, np.float64)


def read_questions(rows: list[Row]) -> tuple[list[list[str]], list[str]]:
    """The four words of each question, and its section."""
    width = max(usual_width(rows), 4)
    header = next((row for row in rows[:20] if _is_header(row.fields)), None)
    names = [field.lower() for field in header.fields] if header else []
    data = rows[rows.index(header) + 1 :] if header else rows
    if not data:
        raise DataError(f"{rows[0].place}: no questions follow the header")
    if width > 4 and len(names) != width:
        raise DataError(
            f"{data[0].place}: with more than four columns, head the words word1 to word4"
        )
    headed = [column for column, name in enumerate(names) if _WORD_HEADING.fullmatch(name)]
    columns = headed if len(headed) == 4 and len(names) == width else range(width - 4, width)
    section_column = next((names.index(name) for name in _SECTION_HEADINGS if name in names), None)
    for place, fields, _ in data:
        if len(fields) != width or not all(fields[column] for column in columns):
            raise DataError(f"{place}: expected four words in {quoted(' '.join(fields))}")
    sections = [
        row.section if section_column is None else row.fields[section_column] for row in data
    ]
    return [[row.fields[column] for column in columns] for row in data], sections


def _is_header(fields: list[str]) -> bool:
    return sum(_WORD_HEADING.fullmatch(field) is not None for field in fields) >= 3
