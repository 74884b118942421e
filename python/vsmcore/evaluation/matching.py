"""Finding a test set's words among the keys, and comparing them."""

import itertools
import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.vectors import Vectors, measures
from vsmcore.vectors.measures import DISTANCES, Measure, require_suitable

UNKNOWN = -1

_PART_OF_SPEECH = re.compile(r"(?<=.)[-_/.](n|v|j|a|r|adj|adv|noun|verb)$")


class Matcher:
    """Ignores case: of the keys that differ only in case, the first stands for all."""

    def __init__(self, vectors: Vectors, among: int) -> None:
        self._rows: dict[str, int] = {}
        folded = (_folded(str(key)) for key in vectors.keys[:among])
        self.first_variant = np.array(
            [self._rows.setdefault(key, row) for row, key in enumerate(folded)], np.int64
        )

    def row_of(self, word: str) -> int:
        return self._rows.get(_folded(word), UNKNOWN)

    def rows_of(self, items: Sequence[Sequence[str]]) -> NDArray[np.int64]:
        """One row of the result for each item, with UNKNOWN for a word that has no vector."""
        rows = [self._rows.get(word, UNKNOWN) for word in self.spellings(items)]
        return np.array(rows, np.int64).reshape(len(items), -1)

    def spellings(self, items: Sequence[Sequence[str]]) -> list[str]:
        """All the words, without their parts of speech if more are then known."""
        words = [_folded(word) for item in items for word in item]
        if not all(map(_PART_OF_SPEECH.search, words)):
            return words
        bare = [_PART_OF_SPEECH.sub("", word) for word in words]
        return max(words, bare, key=lambda forms: sum(form in self._rows for form in forms))


def with_subwords(
    vectors: Vectors, words: list[str], rows: NDArray[np.int64]
) -> tuple[Vectors, NDArray[np.int64]]:
    """Vectors of just `words`, in which unknown ones are made of subwords, and their rows."""
    flat = rows.ravel()
    unseen, composed = vectors._unseen(itertools.compress(words, flat == UNKNOWN))
    if not unseen:
        return vectors, rows
    matrix = vectors._host_rows(flat.clip(0))
    vector_of = dict(zip(unseen, composed, strict=True))
    is_composed = np.array([word in vector_of for word in words])
    matrix[is_composed] = [vector_of[word] for word in itertools.compress(words, is_composed)]
    new_rows = np.where(is_composed | (flat != UNKNOWN), np.arange(len(flat)), UNKNOWN)
    return Vectors(range(len(flat)), matrix), new_rows.reshape(rows.shape)


def similarities(
    vectors: Vectors,
    left: NDArray[np.int64],
    right: NDArray[np.int64],
    measure: Measure,
    whole: Vectors | None = None,
) -> NDArray[np.floating]:
    """Higher is nearer, whatever the measure. It must suit `whole`, which `vectors` came from."""
    if measure != "cosine":
        require_suitable(measure, (whole or vectors)._search.least)
    values: NDArray[np.floating] = vectors._between(left, right, measure)
    return -values if measure in DISTANCES else values


def unit_rows(rows: NDArray[Any]) -> NDArray[np.float64]:
    """In float64, so that rounding makes no false ties."""
    return measures.unit_rows(rows.astype(np.float64))


def _folded(word: str) -> str:
    """Lower case in NFC, so that composed and decomposed accents match."""
    return unicodedata.normalize("NFC", word.lower())
