"""gensim's two tests, with its rules for case and unknown words and its shapes of results."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore import _files
from vsmcore._decoding import decode_blocks
from vsmcore._errors import DataError
from vsmcore._files import PathLike
from vsmcore.evaluation.rows import as_number
from vsmcore.text.keys import Key
from vsmcore.vectors.search import Search

_ANSWERS = 5  # The nearest words, among which the first that is not in the question counts.


class Evaluator:
    """Only `keys`, which are those of the first rows, take part."""

    def __init__(self, search: Search, keys: Sequence[Key], ignores_case: bool) -> None:
        self._search = search
        self._fold = str.upper if ignores_case else str
        self._words = [self._fold(str(key)) for key in keys]
        self._rows = {word: row for row, word in reversed(list(enumerate(self._words)))}

    def word_pairs(
        self, path: PathLike, delimiter: str, encoding: str, counts_unknown: bool
    ) -> tuple[Any, Any, float]:
        from scipy import stats

        lines = _read_lines(path, encoding)
        rows = [line.split(delimiter) for line in lines if not line.startswith("#")]
        rated = [row for row in rows if len(row) == 3 and as_number(row[2].strip()) is not None]
        found = self._rows_of([row[:2] for row in rated], 2)
        is_known = (found >= 0).all(axis=1)
        cosines = np.zeros(len(rated))
        cosines[is_known] = self._search.cosines(*found[is_known].T)
        used = is_known | counts_unknown
        if used.sum() < 2:
            raise DataError(
                f"{path} has no pairs of known words and a rating, split by {delimiter!r}"
            )
        ratings = np.array([as_number(row[2].strip()) for row in rated])
        pearson = stats.pearsonr(ratings[used], cosines[used])
        spearman = stats.spearmanr(ratings[used], cosines[used])
        return pearson, spearman, float(100 * (1 - is_known.mean()))

    def analogies(self, path: PathLike, counts_unknown: bool) -> tuple[float, list[dict[str, Any]]]:
        sections = [
            self._scored_section(title, questions, counts_unknown)
            for title, questions in _read_sections(path)
        ]
        correct = [words for section in sections for words in section["correct"]]
        incorrect = [words for section in sections for words in section["incorrect"]]
        total = {"section": "Total accuracy", "correct": correct, "incorrect": incorrect}
        return len(correct) / max(len(correct) + len(incorrect), 1), [*sections, total]

    def _scored_section(
        self, title: str, questions: list[list[str]], counts_unknown: bool
    ) -> dict[str, Any]:
        found = self._rows_of(questions, 4)
        is_known = found.min(axis=1) >= 0
        best = self._search.analogies(found[is_known, :3], _ANSWERS, len(self._words), "add")
        answers = iter(best.rows.tolist())
        section: dict[str, Any] = {"section": title, "correct": [], "incorrect": []}
        for question, is_asked in zip(questions, is_known, strict=True):
            if not is_asked and not counts_unknown:
                continue
            words = tuple(map(self._fold, question))
            offered = [self._words[row] for row in next(answers)] if is_asked else []
            answer = next((word for word in offered if word not in words[:3]), None)
            section["correct" if answer == words[3] else "incorrect"].append(words)
        return section

    def _rows_of(self, items: list[list[str]], width: int) -> NDArray[np.int64]:
        rows = [self._rows.get(self._fold(word), -1) for item in items for word in item]
        return np.array(rows, np.int64).reshape(-1, width)


def _read_sections(path: PathLike) -> list[tuple[str, list[list[str]]]]:
    """Each title with its questions. As in gensim, a line without four words is skipped."""
    sections: list[tuple[str, list[list[str]]]] = []
    for line in _read_lines(path, "utf-8"):
        if line.startswith(": "):
            sections.append((line.lstrip(": ").strip(), []))
        elif len(words := line.split()) == 4:
            if not sections:
                raise DataError(f"{path} has a question before its first line like ': capitals'")
            sections[-1][1].append(words)
    if not any(questions for _, questions in sections):
        raise DataError(f"{path} has no line of four words; vsmcore.evaluate also reads tables")
    return sections


def _read_lines(path: PathLike, encoding: str) -> list[str]:
    return "".join(decode_blocks(_files.read_blocks(path), path, encoding)).splitlines()
