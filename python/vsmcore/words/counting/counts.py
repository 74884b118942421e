"""Counts: how often each word occurs in each context."""

from typing import Any

import numpy as np

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._model import refuse_vector_suffix, settings_in
from vsmcore.backend.sparse import Sparse, sparse_arrays, sparse_in
from vsmcore.text import Vocabulary
from vsmcore.text.keys import Key, Keys
from vsmcore.vectors import Vectors
from vsmcore.words.counting.settings import ContextSettings


class Counts:
    """A matrix of co-occurrence counts, with a row for each word and a column for each context.

    Pass it to `CountModel.fit` to try another weighting or reduction without counting again.
    """

    _kind = "counts"

    def __init__(
        self, vocabulary: Vocabulary, contexts: Keys, matrix: Sparse, settings: ContextSettings
    ) -> None:
        """Private: use `CountModel.count` or `load`."""
        self._vocabulary = vocabulary
        self._contexts = contexts
        self._matrix = matrix
        self._settings = settings

    @classmethod
    def _of_vectors(cls, vectors: Vectors, settings: ContextSettings) -> "Counts":
        """From another program's counts. The words go in order of their totals."""
        from scipy import sparse

        matrix = sparse.csr_array(vectors.to("cpu").matrix, dtype=np.float64)
        if not matrix.nnz or matrix.data.min() < 0:
            raise DataError(
                "counts cannot be negative or all zero, so these vectors are not counts"
            )
        totals = np.ceil(matrix.sum(axis=1)).astype(np.int64)
        order = np.argsort(-totals, kind="stable")
        keys = Keys.of([vectors.keys[row] for row in order], vectors._keys.tokenizer)
        contexts = vectors._contexts or Keys.of_integers(np.arange(vectors.dim, dtype=np.int64))
        return cls(
            Vocabulary(keys, np.maximum(totals[order], 1)), contexts, matrix[order], settings
        )

    @property
    def vocabulary(self) -> Vocabulary:
        """The words of the rows."""
        return self._vocabulary

    @property
    def contexts(self) -> list[Any]:
        """The names of the columns."""
        return self._contexts.in_order

    @property
    def matrix(self) -> Sparse:
        """A SciPy `csr_array` of float64, which may be mapped from a file. Do not change it."""
        return self._matrix

    def __getitem__(self, pair: tuple[Key, Key]) -> float:
        """`counts[word, context]`"""
        if not isinstance(pair, tuple) or len(pair) != 2:
            raise SettingError(
                "counts are looked up by a word and a context: counts['cat', 'purr']"
            )
        return float(self._matrix[self._vocabulary[pair[0]], self._contexts.row_of(pair[1])])

    def __repr__(self) -> str:
        n_words, n_contexts = self._matrix.shape
        return f"<Counts of {n_words:,} words, {n_contexts:,} contexts, {self._matrix.nnz:,} pairs>"

    def _summary(self) -> dict[str, object]:
        n_words, n_contexts = self._matrix.shape
        sizes = {"n_words": n_words, "n_contexts": n_contexts, "n_pairs": self._matrix.nnz}
        return sizes | self._settings.get_params()

    def save(self, path: PathLike) -> None:
        """Writes a .vsm file, which `load` maps into memory."""
        refuse_vector_suffix(path)
        records = {
            "tokenizer": self._vocabulary.tokenizer,
            "settings": self._settings.get_params(),
        }
        arrays = self._vocabulary._arrays() | sparse_arrays(self._matrix)
        _storage.write(
            path, self._kind, records, arrays | _storage.under("contexts.", self._contexts.arrays)
        )

    @classmethod
    def load(cls, path: PathLike) -> "Counts":
        """Opens a file that `save` wrote."""
        return cls._from_stored(_storage.read(path))

    @classmethod
    def _from_stored(cls, stored: _storage.Stored) -> "Counts":
        stored.require_kind(cls._kind)
        vocabulary = Vocabulary._from_stored(stored)
        contexts = Keys.from_stored(stored.part("contexts."))
        matrix = sparse_in(stored, np.float64, len(vocabulary))
        if matrix.shape[1] != len(contexts):
            raise stored.damaged("its contexts do not fit its counts")
        if not (matrix.nnz and 0 <= matrix.data.min() <= matrix.data.max() < 2**63):
            raise stored.damaged("its counts are out of range")
        return cls(vocabulary, contexts, matrix, settings_in(stored, ContextSettings))
