"""Synonym choice: which of a few words is nearest to the question?"""

import numpy as np

from vsmcore._errors import DataError, quoted
from vsmcore.evaluation import statistics
from vsmcore.evaluation.matching import UNKNOWN, Matcher, similarities
from vsmcore.evaluation.result import ItemizedEvaluation
from vsmcore.evaluation.rows import ItemRow, headings_of
from vsmcore.vectors import Vectors
from vsmcore.vectors.measures import Measure

_QUESTION_HEADINGS = ("question", "stem", "target", "word", "problem")
_ANSWER_HEADINGS = ("answer", "correct", "correctword", "synonym", "solution")
_OTHER_HEADINGS = ("", "id", "n", "no", "number", "index", "note", "notes", "remarks", "comment")
_TIE = 1e-6


def evaluate_synonyms(
    vectors: Vectors, rows: list[ItemRow], name: str, among: int, measure: Measure
) -> ItemizedEvaluation:
    """Choices that tie for first place share the credit."""
    questions = read_choices(rows)
    matcher = Matcher(vectors, among)
    credit = np.zeros(len(questions))
    covered = np.zeros(len(questions), bool)
    for number, entries in enumerate(questions):
        parts = [matcher.rows_of([entry.split()])[0] for entry in entries]
        if all((part != UNKNOWN).all() for part in parts):
            sums = Vectors(
                range(len(parts)), np.array([vectors._host_rows(p).sum(axis=0) for p in parts])
            )
            choices = np.arange(1, len(parts))
            scores = similarities(sums, np.zeros_like(choices), choices, measure, vectors)
            is_best = scores >= scores.max() - _TIE
            credit[number] = is_best[0] / is_best.sum()
            covered[number] = True
    return statistics.accuracy(name, "synonyms", credit, covered)


def are_choices(rows: list[ItemRow]) -> bool:
    """Four words are an analogy unless a header, or an answer that is repeated, says otherwise."""
    header = _header_of(rows)
    return bool(header) or all(len(row.fields) > 3 and _repeats(row.fields) for row in rows)


def read_choices(rows: list[ItemRow]) -> list[list[str]]:
    """Each question, then its answer, and then its other choices."""
    header = _header_of(rows)
    headings = headings_of(header) if header else []
    data = rows[rows.index(header) + 1 :] if header else rows
    if not data:
        raise DataError(f"{rows[-1].place}: no questions follow the header")
    if header:  # The question's column comes first, and columns that hold no choice are dropped.
        kept = [at for at, name in enumerate(headings) if name not in _OTHER_HEADINGS]
        kept.sort(key=lambda at: headings[at] not in _QUESTION_HEADINGS)
        data = [_with_columns(row, kept, len(headings)) for row in data]
        headings = [headings[at] for at in kept]
    answer_is_last = 2 * sum(_repeats(row.fields) for row in data) > len(data)
    headed = [at for at, name in enumerate(headings) if name in _ANSWER_HEADINGS]
    unheaded = -1 if answer_is_last else 1
    column = headed[0] if headed else unheaded
    n_repeated = sum(row.fields[column % len(row.fields)] in _without(row, column) for row in data)
    is_listed_too = 2 * n_repeated > len(data)
    questions = []
    for row in data:
        shown = quoted(" ".join(row.fields))
        others = _without(row, column)
        if not others or column >= len(row.fields) or not all(row.fields):
            raise DataError(f"{row.place}: expected a question and its choices in {shown}")
        answer = row.fields[column]
        is_index = answer.isdecimal() or (len(answer) == 1 and len(others[0]) > 1)  # As in 2 or b.
        if answer not in others and (is_listed_too or is_index):
            raise DataError(f"{row.place}: the answer {answer!r} is not one of the words to choose")
        questions.append([row.fields[0], answer, *(word for word in others if word != answer)])
    return questions


def _with_columns(row: ItemRow, columns: list[int], n_headings: int) -> ItemRow:
    """Those of the columns that the row has, and then any that lie beyond the header."""
    fields = [row.fields[column] for column in columns if column < len(row.fields)]
    return row._replace(fields=fields + row.fields[n_headings:])


def _without(row: ItemRow, answer: int) -> list[str]:
    return [word for at, word in enumerate(row.fields) if at not in (0, answer % len(row.fields))]


def _repeats(fields: list[str]) -> bool:
    return fields[-1] in fields[1:-1]


def _header_of(rows: list[ItemRow]) -> ItemRow | None:
    for row in rows[:20]:
        headings = set(headings_of(row))
        if headings.intersection(_QUESTION_HEADINGS) and headings.intersection(_ANSWER_HEADINGS):
            return row
    return None
