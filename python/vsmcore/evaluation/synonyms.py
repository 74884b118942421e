"""Synonym choice: which of a few words is nearest to the question?"""

import numpy as np

from vsmcore._errors import DataError, quoted
from vsmcore.evaluation import statistics
from vsmcore.evaluation.matching import UNKNOWN, Matcher, similarities
from vsmcore.evaluation.result import Tried
from vsmcore.evaluation.rows import Row, headings_of
from vsmcore.vectors import Vectors
from vsmcore.vectors.measures import Measure

_QUESTION_HEADINGS = ("question", "stem", "target", "word", "problem")
_ANSWER_HEADINGS = ("answer", "correct", "correctword", "synonym", "solution")
_OTHER_HEADINGS = ("", "id", "n", "no", "number", "index", "note", "notes", "remarks", "comment")
_TIE = 1e-6


def evaluate_synonyms(
    vectors: Vectors, rows: list[Row], name: str, among: int, measure: Measure
) -> Tried:
    """Choices that tie for first place share the credit."""
    questions, matcher = read_choices(rows), Matcher(vectors, among)
    credit, covered = np.zeros(len(questions)), np.zeros(len(questions), bool)
    for number, entries in enumerate(questions):
        parts = [matcher.rows_of([entry.split()])[0] for entry in entries]
        if all((part != UNKNOWN).all() for part in parts):
            sums = Vectors(
                range(len(parts)), np.array([vectors._host_rows(p).sum(axis=0) for p in parts])
            )
            choices = np.arange(1, len(parts))
            scores = similarities(sums, 0 * choices, choices, measure, vectors)
            is_best = scores >= scores.max() - _TIE
            credit[number], covered[number] = is_best[0] / is_best.sum(), True
    return statistics.accuracy(name, "synonyms", credit, covered)


def are_choices(rows: list[Row]) -> bool:
    """Four words are an analogy unless a header, or an answer that is repeated, says otherwise."""
    header = _header_of(rows)
    return bool(header) or all(len(row.fields) > 3 and _repeats(row.fields) for row in rows)


def read_choices(rows: list[Row]) -> list[list[str]]:
    """Each question, then its answer, and then its other choices."""
    header = _header_of(rows)
    headings, data = (headings_of(header), rows[rows.index(header) + 1 :]) if header else ([], rows)
    if not data:
        raise DataError(f"{rows[-1].place}: no questions follow the header")
    if header:  # The question's column goes first, and those that hold no choice go.
        wanted = [at for at, name in enumerate(headings) if name not in _OTHER_HEADINGS]
        wanted.sort(key=lambda at: headings[at] not in _QUESTION_HEADINGS)
        data = [
            row._replace(
                fields=[
                    row.fields[at]
                    for at in [*wanted, *range(len(headings), len(row.fields))]
                    if at < len(row.fields)
                ]
            )
            for row in data
        ]
        headings = [headings[at] for at in wanted]
    last = -1 if 2 * sum(_repeats(row.fields) for row in data) > len(data) else 1
    column = next((at for at, name in enumerate(headings) if name in _ANSWER_HEADINGS), last)
    is_listed_too = 2 * sum(
        row.fields[column % len(row.fields)] in _without(row, column) for row in data
    ) > len(data)
    questions = []
    for row in data:
        shown, others = quoted(" ".join(row.fields)), _without(row, column)
        if not others or column >= len(row.fields) or not all(row.fields):
            raise DataError(f"{row.place}: expected a question and its choices in {shown}")
        answer = row.fields[column]
        if answer not in others and (
            is_listed_too or answer.isdecimal() or len(answer) == 1 < len(others[0])
        ):
            raise DataError(f"{row.place}: the answer {answer!r} is not one of the words to choose")
        questions.append([row.fields[0], answer, *(word for word in others if word != answer)])
    return questions


def _without(row: Row, answer: int) -> list[str]:
    return [word for at, word in enumerate(row.fields) if at not in (0, answer % len(row.fields))]


def _repeats(fields: list[str]) -> bool:
    return fields[-1] in fields[1:-1]


def _header_of(rows: list[Row]) -> Row | None:
    for row in rows[:20]:
        headings = set(headings_of(row))
        if headings.intersection(_QUESTION_HEADINGS) and headings.intersection(_ANSWER_HEADINGS):
            return row
    return None
