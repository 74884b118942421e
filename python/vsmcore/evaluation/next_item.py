"""Next-item prediction: is a sequence's last item among the neighbours of the one before?"""

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError
from vsmcore.evaluation import statistics
from vsmcore.evaluation.matching import UNKNOWN
from vsmcore.evaluation.result import ItemizedEvaluation
from vsmcore.text import Corpus
from vsmcore.text.keys import Key
from vsmcore.text.streams import checked_ids
from vsmcore.vectors import Vectors


def evaluate_next_item(
    vectors: Vectors, sequences: Corpus, name: str, among: int, k: int
) -> ItemizedEvaluation:
    """An item is not its own neighbour, so the query is the latest item that differs."""
    pairs = _last_two_in(sequences)
    if not len(pairs):
        raise DataError(f"{name} has no sequence of two different items")
    rows = np.array([_row_of(key, vectors, among) for key in sequences._all_words.keys])[pairs]
    covered = (rows != UNKNOWN).all(axis=1)
    queries, inverse = np.unique(rows[covered, 0], return_inverse=True)
    neighbours = vectors._search.near_rows(queries, k, among).rows
    credit = np.zeros(len(pairs))
    credit[covered] = (neighbours[inverse] == rows[covered, 1:]).any(axis=1)
    return statistics.accuracy(name, "next-item", credit, covered, f"hit rate at {k}")


def _last_two_in(sequences: Corpus) -> NDArray[np.integer]:
    ids = sequences.ids
    starts = sequences.offsets[:-1]
    lasts = sequences.offsets[1:] - 1
    changes = np.append(-1, np.flatnonzero(ids[:-1] != ids[1:]))
    before = changes[np.maximum(np.searchsorted(changes, lasts) - 1, 0)]
    pairs = ids[np.column_stack([before, lasts])[before >= starts]]
    return checked_ids(pairs, len(sequences._all_words))


def _row_of(key: Key, vectors: Vectors, among: int) -> int:
    row = vectors._keys.find(vectors._keys.as_typed(str(key)))
    return row if row is not None and row < among else UNKNOWN
