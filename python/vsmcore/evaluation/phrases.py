"""Phrase and sentence similarity, for anything that has `encode`."""

import operator
import warnings
from collections.abc import Callable
from typing import Any, Protocol, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore._errors import DataError, quoted
from vsmcore._protocols import Encoder
from vsmcore.backend.parallel import slices_of
from vsmcore.evaluation import statistics
from vsmcore.evaluation.matching import unit_rows
from vsmcore.evaluation.result import ItemizedEvaluation
from vsmcore.evaluation.rows import ItemRow, as_number, headings_of, is_numeric_column, usual_width
from vsmcore.evaluation.similarity import read_pairs
from vsmcore.joint.sentence_encoder.pairs import Columns, held_out_pairs
from vsmcore.text.file_options import FileOptions
from vsmcore.text.keys import is_missing

_BLOCK_PAIRS = 256
_SIDES = [
    ("phrase1", "phrase2"),
    ("sentence1", "sentence2"),
    ("sentencea", "sentenceb"),
    ("text1", "text2"),
]
_RATINGS = ("relatednessscore", "input", "rating", "score", "similarity")

PairOfCells = Callable[[dict[str, str]], tuple[str, str]]


class SupportsEncode(Protocol):
    """An `Encoder`, or another library's sentence encoder."""

    def encode(self, texts: list[str], /) -> ArrayLike: ...


def can_encode(model: object) -> TypeGuard[SupportsEncode]:
    return hasattr(model, "encode") and not isinstance(model, str)


def _two_words(cells: dict[str, str], side: int) -> str:
    words = [cells[f"s{side}lemma1"], cells[f"s{side}lemma2"]]
    return " ".join(words[::-1] if cells.get("type") == "verbobjects" else words)


# How to make a row's two phrases, by the headings needed. First come GS2011, ML2008 and ML2010.
_LAYOUTS: dict[tuple[str, ...], PairOfCells] = {
    ("verb", "subject", "object", "landmark"): lambda cells: (
        "{subject} {verb} {object}".format_map(cells),
        "{subject} {landmark} {object}".format_map(cells),
    ),
    ("verb", "noun", "landmark"): lambda cells: (
        "{noun} {verb}".format_map(cells),
        cells["landmark"],
    ),
    ("s1lemma1", "s1lemma2", "s2lemma1", "s2lemma2"): lambda cells: (
        _two_words(cells, 1),
        _two_words(cells, 2),
    ),
    **{sides: operator.itemgetter(*sides) for sides in _SIDES},
}


def evaluate_phrases(model: SupportsEncode, rows: list[ItemRow], name: str) -> ItemizedEvaluation:
    return _correlation(model, *read_phrases(rows), name)


def evaluate_scored_pairs(
    model: SupportsEncode, data: Any, columns: Columns | None, options: FileOptions, name: str
) -> ItemizedEvaluation:
    """On pairs in any form that a `SentenceEncoder` trains on."""
    left, right, scores = held_out_pairs(data, columns, options)
    if scores is None:
        raise DataError("the pairs need scores, as a third column or item")
    pairs = [tuple(map(_as_string, pair)) for pair in zip(left, right, strict=True)]
    return _correlation(model, pairs, scores, [""] * len(pairs), name)


def _as_string(text: Any) -> str:
    if is_missing(text):
        return ""
    return " ".join(map(str, text)) if isinstance(text, list) else str(text)


def _correlation(
    model: SupportsEncode,
    pairs: list[tuple[str, ...]],
    ratings: NDArray[np.float64],
    sections: list[str],
    name: str,
) -> ItemizedEvaluation:
    """Cosines against single ratings, not against each pair's mean."""
    numbers: dict[tuple[str, ...], int] = {}
    items = np.array([numbers.setdefault(pair, len(numbers)) for pair in pairs])
    distinct = list(numbers)
    covered = np.array([all(map(str.strip, pair)) for pair in distinct])
    if isinstance(model, Encoder):
        covered &= [all(map(model._covers, pair)) for pair in distinct]
    cosines = np.zeros(len(distinct))
    chosen = np.flatnonzero(covered)
    for part in slices_of(len(chosen), _BLOCK_PAIRS):
        batch = [distinct[number] for number in chosen[part]]
        left = unit_rows(np.asarray(model.encode([pair[0] for pair in batch])))
        right = unit_rows(np.asarray(model.encode([pair[1] for pair in batch])))
        cosines[chosen[part]] = (left * right).sum(axis=1)

    def evaluate_part(title: str, part: NDArray[np.bool_] | slice) -> ItemizedEvaluation:
        selected = items[part]
        return statistics.correlation(
            title, "phrases", cosines[selected], ratings[part], covered[selected], selected
        )

    return statistics.by_section(name, sections, evaluate_part)


def phrases_header(rows: list[ItemRow]) -> tuple[ItemRow, PairOfCells] | None:
    for row in rows[:20]:
        for needed, layout in _LAYOUTS.items():
            if set(needed) <= set(headings_of(row)):
                return row, layout
    return None


def read_phrases(
    rows: list[ItemRow],
) -> tuple[list[tuple[str, ...]], NDArray[np.float64], list[str]]:
    """Each pair, its rating and its section."""
    if not (found := phrases_header(rows)):
        plain, numbers = read_pairs(rows)
        if sum(not is_numeric_column(rows, at) for at in range(usual_width(rows))) > 2:
            warnings.warn(
                "the file has more than two columns of text, and the first pair is taken to be "
                f"{quoted(plain[0][0])} and {quoted(plain[0][1])}; "
                "--columns (columns=) names others",
                stacklevel=6,
            )
        return list(map(tuple, plain)), numbers, [""] * len(plain)
    header, layout = found
    headings = headings_of(header)
    rating = next((name for name in _RATINGS if name in headings), None)
    if rating is None or header is rows[-1]:
        raise DataError(f"{header.place}: expected a column headed 'score', and rows below")
    pairs: list[tuple[str, ...]] = []
    ratings = []
    sections = []
    for place, fields, section in rows[rows.index(header) + 1 :]:
        cells = dict(zip(headings, fields + [""] * len(headings), strict=False))
        pairs.append(layout(cells))
        ratings.append(as_number(cells[rating]))
        sections.append(cells.get("type", section))
        if ratings[-1] is None or len(fields) > len(headings) or not all(map(str.strip, pairs[-1])):
            raise DataError(
                f"{place}: expected two texts and a rating in {quoted(' '.join(fields))}"
            )
    return pairs, np.array(ratings), sections
