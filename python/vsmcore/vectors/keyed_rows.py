"""What `Vectors` hold, and how the package gets from keys to rows."""

import itertools
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from vsmcore import _storage
from vsmcore._errors import SettingError
from vsmcore._settings import checked_count
from vsmcore.backend import device_of
from vsmcore.backend.sparse import is_sparse
from vsmcore.text.keys import Key, Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors.arguments import as_list
from vsmcore.vectors.graph import Graph
from vsmcore.vectors.keyed_matrix import KeyedMatrix, Matrix
from vsmcore.vectors.measures import unit_rows
from vsmcore.vectors.search import Search, SearchWithUnseen
from vsmcore.vectors.sparse_search import SparseSearch


class KeyedRows:
    """The private half of `Vectors`."""

    def _set(self, keyed: KeyedMatrix) -> None:
        self._keys, matrix, self._contexts, self._subwords, self._graph = keyed
        self._matrix: Matrix = matrix
        if isinstance(matrix, np.ndarray):
            matrix.flags.writeable = False  # The search keeps the norms.
        self._device = device_of(matrix)
        search_class = SparseSearch if is_sparse(matrix) else Search
        self._search = search_class(matrix, self._device)

    def __len__(self) -> int:
        return int(self._matrix.shape[0])

    def _rows_of(self, keys: Iterable[Key]) -> NDArray[np.int64]:
        return np.array([self._keys.row_of(key) for key in as_list(keys)], np.int64)

    def _located(self, keys: Iterable[Key]) -> tuple[Search, NDArray[np.int64]]:
        """The keys' rows, in a search that also has the words that subwords give vectors to."""
        keys = as_list(keys)
        words, unseen_vectors = self._unseen(keys)
        if not words:
            return self._search, self._rows_of(keys)
        places = {word: row for row, word in enumerate(words, len(self))}
        rows = [places[key] if key in places else self._keys.row_of(key) for key in keys]
        return SearchWithUnseen(self._search, unseen_vectors), np.array(rows, np.int64)

    def _unseen(self, keys: Iterable[Key]) -> tuple[list[str], Matrix]:
        """The words that are not keys but have known subwords, and their vectors."""
        unknown = (key for key in keys if isinstance(key, str) and self._keys.find(key) is None)
        if not self._subwords or not (words := list(dict.fromkeys(unknown))):
            return [], None
        forms = Keys.of(map(self._keys.tokenizer._fold, words), Tokenizer())
        matrix, is_known = self._subwords.vectors_for(forms)
        return list(itertools.compress(words, is_known)), matrix[is_known]

    def _checked_among(self, among: object) -> int:
        return len(self) if among is None else min(checked_count("among", among), len(self))

    def _graph_unless(self, exact: bool) -> Graph | None:
        """The index, if it is to be used. It serves only the CPU."""
        return None if exact or self._device.name != "cpu" else self._graph

    def _host_rows(
        self, rows: NDArray[np.int64], search: Search | None = None
    ) -> NDArray[np.float32]:
        with self._device.active():
            return self._device.to_host((search or self._search).rows(rows))

    def _unit_vectors(self, keys: list[Key]) -> NDArray[np.float64]:
        return unit_rows(self._host_rows(self._rows_of(keys)).astype(np.float64))

    def _on_host(self) -> NDArray[np.float32]:
        """The whole matrix, dense."""
        if is_sparse(self._matrix):
            return self._host_rows(np.arange(len(self)))
        return self._keyed_matrix().matrix.astype(np.float32, copy=False)  # type: ignore[no-any-return]

    def _keyed_matrix(self) -> KeyedMatrix:
        """On the host, for a caller that reads all of it. So a mapped matrix is checked first."""
        _storage.verify_array(self._matrix)
        if self._subwords:
            _storage.verify_array(self._subwords.matrix)
        with self._device.active():
            matrix = self._matrix if is_sparse(self._matrix) else self._device.to_host(self._matrix)
        return KeyedMatrix(self._keys, matrix, self._contexts, self._subwords, self._graph)

    def _dense_keyed_matrix(self, purpose: str) -> KeyedMatrix:
        if is_sparse(self._matrix):
            raise SettingError(f"{purpose} needs dense vectors; reduce these first")
        return self._keyed_matrix()
