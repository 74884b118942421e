"""Finding a test set's words among the keys, and comparing them."""

import re
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from vsmcore.vectors import Vectors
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
        words = [_folded(word) for item in items for word in item]
        rows = [self._rows.get(word, UNKNOWN) for word in words]
        if all(map(_PART_OF_SPEECH.search, words)):
            bare = [self._rows.get(_PART_OF_SPEECH.sub("", word), UNKNOWN) for word in words]
            rows = max(rows, bare, key=lambda found: -found.count(UNKNOWN))
        return np.array(rows, np.int64).reshape(len(items), -1)


def similarities(
    vectors: Vectors, left: Any, right: Any, measure: Measure, whole: Vectors | None = None
) -> Any:
    """Higher is nearer, whatever the measure. It must suit `whole`, which `vectors` came from."""
    if measure != "cosine":
        require_suitable(measure, (whole or vectors)._search.least)
    return vectors._between(left, right, measure) * (-1 if measure in DISTANCES else 1)


def unit_rows(rows: NDArray[Any]) -> NDArray[Any]:
    rows = rows.astype(np.float64)
    return rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-300)  # type: ignore[no-any-return]


def _folded(word: str) -> str:
    """An accent may be stored within its letter or after it."""
    return unicodedata.normalize("NFC", word.lower())
