"""Analogies: a is to b as c is to d."""

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, quoted
from vsmcore.evaluation import statistics
from vsmcore.evaluation.matching import UNKNOWN, Matcher
from vsmcore.evaluation.result import ItemizedEvaluation
from vsmcore.evaluation.rows import ItemRow, headings_of, usual_width, word_columns
from vsmcore.vectors import Vectors
from vsmcore.vectors.search import AnalogyMethod

USUAL_AMONG = 30_000

_SECTION_HEADINGS = ("type", "section", "category", "relation")


def evaluate_analogies(
    vectors: Vectors, rows: list[ItemRow], name: str, among: int, method: AnalogyMethod
) -> ItemizedEvaluation:
    questions, sections = read_questions(rows)
    matcher = Matcher(vectors, among)
    word_rows = matcher.rows_of(questions)
    covered = (word_rows != UNKNOWN).all(axis=1)
    credit = np.zeros(len(questions))
    if covered.any():
        credit[covered] = _credit(vectors, matcher, word_rows[covered], among, method)
    return statistics.by_section(
        name,
        sections,
        lambda title, part: statistics.accuracy(title, "analogy", credit[part], covered[part]),
    )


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
    answer = np.where(is_answer, scores, -np.inf).max(axis=1)
    rival = np.where(is_answer, -np.inf, scores).max(axis=1)
    return np.asarray(answer > rival, np.float64)


def read_questions(rows: list[ItemRow]) -> tuple[list[list[str]], list[str]]:
    """The four words of each question, and its section."""
    header = analogy_header(rows)
    data = rows[rows.index(header) + 1 :] if header else rows
    if not data:
        raise DataError(f"{rows[-1].place}: no questions follow the header")
    headings = headings_of(header) if header else []
    headed = word_columns(headings, 4)
    columns = headed or [0, 1, 2, 3]
    width = len(headings) if headed else 4
    if usual_width(data) > width:
        raise DataError(
            f"{data[0].place}: with more than four columns, head each, and the words word1 to "
            "word4; for a choice of synonyms, give that as the task"
        )
    for place, fields, _ in data:
        if not (max(columns) < len(fields) <= width and all(fields[at] for at in columns)):
            raise DataError(f"{place}: expected four words in {quoted(' '.join(fields))}")
    at = next((headings.index(name) for name in _SECTION_HEADINGS if name in headings), width)
    sections = [row.fields[at] if at < len(row.fields) else row.section for row in data]
    return [[row.fields[column] for column in columns] for row in data], sections


def analogy_header(rows: list[ItemRow]) -> ItemRow | None:
    """Titles may precede it, but a question may not."""
    for row in rows:
        headings = headings_of(row)
        if word_columns(headings, 4) or headings[:3] == ["word1", "word2", "word3"]:
            return row
        if sum(map(bool, row.fields)) >= 4:
            # Letters are a header, unless the questions are about letters too.
            in_letters = headings in (list("abcd"), list("aabb"))
            return row if in_letters and any(word[1:] for word in headings_of(rows[-1])) else None
    return None
