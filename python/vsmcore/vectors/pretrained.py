"""Matching pretrained vectors to a model's vocabulary."""

import os
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore.text import Vocabulary
from vsmcore.vectors.vectors import Vectors


class PretrainedRows(NamedTuple):
    """Word `ids[i]` starts from `values[i]`."""

    ids: NDArray[np.int64]
    values: NDArray[np.float32]


def as_pretrained(vectors: Vectors | PathLike, dim: int | None) -> Vectors:
    if isinstance(vectors, str | os.PathLike):
        vectors = Vectors.load(vectors)
    if not isinstance(vectors, Vectors):
        raise SettingError(f"vectors must be Vectors or a path, not {type(vectors).__name__}")
    if dim not in (None, vectors.dim):
        raise SettingError(f"the vectors have dimension {vectors.dim}; set dim to that")
    return vectors


def rows_by_token(vectors: Vectors, vocabulary: Vocabulary) -> dict[str, int]:
    """The vectors' rows, by their keys as the vocabulary's tokeniser would spell them.

    Where keys fold together, one that is spelled so already wins, and otherwise the first.
    """
    fold = vocabulary.tokenizer._fold
    rows: dict[str, int] = {}
    for row, key in enumerate(map(str, vectors.keys)):
        if (token := fold(key)) == key or token not in rows:
            rows[token] = row
    return rows


def pretrained_rows(vectors: Vectors, vocabulary: Vocabulary) -> PretrainedRows:
    """A word that `rows_by_token` lacks is looked up as a query to the vectors would be."""
    by_token = rows_by_token(vectors, vocabulary)
    rows = {}
    for word, key in enumerate(vocabulary.keys):
        row = by_token.get(str(key))
        if row is not None or (row := vectors._keys.find(key)) is not None:
            rows[word] = row
    if not rows:
        raise DataError("the vectors have no word of the vocabulary")
    return PretrainedRows(np.array(list(rows)), vectors._host_rows(np.array(list(rows.values()))))
