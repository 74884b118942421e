"""Vectors: a matrix with a key for each row."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from vsmcore import _storage
from vsmcore._errors import DataError, SettingError
from vsmcore._files import PathLike
from vsmcore._settings import checked_choice, checked_count
from vsmcore.backend import Array, choose_device, device_of
from vsmcore.backend.sparse import is_sparse
from vsmcore.text.keys import Key, Keys, is_integer
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import formats
from vsmcore.vectors.arguments import (
    as_floats,
    as_sparse_floats,
    checked,
    is_single,
    listed_keys,
    unique,
)
from vsmcore.vectors.measures import Measure, measured, require_suitable
from vsmcore.vectors.search import AnalogyMethod, Found, Search
from vsmcore.vectors.sparse_search import SparseSearch
from vsmcore.vectors.table import Table, first_row_not_finite

Neighbours = list[tuple[Any, float]]


class Vectors:
    """A float32 vector for each key. Keys are all strings or all integers, and never positions.

    Vectors do not change: `add` and `subset` return new ones. So any thread may query them.
    """

    _kind = formats.KIND

    def __init__(
        self, keys: Iterable[Key], matrix: ArrayLike, *, contexts: Iterable[Key] | None = None
    ) -> None:
        """Row i of `matrix` is the vector of the i-th key. The matrix is copied, on its device.

        A sparse matrix of SciPy's stays sparse. `contexts` names the columns.
        """
        device, own = device_of(matrix), Keys.of(listed_keys(keys), Tokenizer())
        names = None if contexts is None else Keys.of(listed_keys(contexts), Tokenizer())
        with device.active():
            floats = as_sparse_floats(matrix) if is_sparse(matrix) else as_floats(matrix, device)
            self._set(*checked(Table(own, floats, names)))

    def _set(self, keys: Keys, matrix: Array, contexts: Keys | None) -> None:
        self._keys, self._matrix, self._contexts = keys, matrix, contexts
        if isinstance(matrix, np.ndarray):
            matrix.flags.writeable = False  # The search keeps the norms.
        self._device = device_of(matrix)
        self._search = (SparseSearch if is_sparse(matrix) else Search)(matrix, self._device)

    @classmethod
    def _of(cls, keys: Keys, matrix: Array, contexts: Keys | None = None) -> "Vectors":
        """Takes over a matrix that is known to be good."""
        vectors = cls.__new__(cls)
        vectors._set(keys, matrix, contexts)
        return vectors

    @property
    def keys(self) -> list[Any]:
        """The keys, in the order of the rows. A trained model's are most frequent first."""
        return self._keys.in_order

    @property
    def matrix(self) -> Array:
        """A NumPy array, SciPy's `csr_array` if sparse, or CuPy's on a GPU. Do not change it."""
        return self._matrix

    @property
    def contexts(self) -> list[Any] | None:
        """The names of the columns, if they have any."""
        return self._contexts.in_order if self._contexts else None

    @property
    def dim(self) -> int:
        return int(self._matrix.shape[1])

    @property
    def device(self) -> str:
        """Where the matrix is and searches run: "cpu" or "cuda:N"."""
        return self._device.name

    def to(self, device: str) -> "Vectors":
        """The same vectors on "cpu", "cuda", "cuda:N" or "auto"."""
        target = choose_device(device)
        if target.name == self.device or (device == "auto" and is_sparse(self._matrix)):
            return self
        if is_sparse(self._matrix):
            raise SettingError("sparse vectors stay on the CPU; reduce them to use a GPU")
        with target.active():
            return self._of(self._keys, target.xp.asarray(self._on_host()), self._contexts)

    def __dlpack__(self, **options: Any) -> Any:
        with self._device.active():
            return self._matrix.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._matrix.__dlpack_device__()

    def __len__(self) -> int:
        return int(self._matrix.shape[0])

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return self._keys.find(key) is not None

    def __getitem__(self, key: Key | Iterable[Key]) -> Array:
        """A key's vector, or a matrix for a list of keys. It is dense."""
        with self._device.active():
            if is_single(key):
                return self._search.rows(self._rows_of([key]))[0]
            return self._search.rows(self._rows_of(key))

    def __repr__(self) -> str:
        kind = ", sparse" if is_sparse(self._matrix) else ""
        return f"<Vectors of {len(self):,} keys, dimension {self.dim}{kind}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self._keys.head(len(self)), *self._table()[1:])

    def index(self, key: Key) -> int:
        """The key's row in `matrix`."""
        return self._keys.row_of(key)

    def similarity(self, a: Key, b: Key, *, measure: Measure = "cosine") -> float:
        """The cosine of two keys' vectors, 0 if either is all zeros, or another measure."""
        return float(self._between(self._rows_of([a]), self._rows_of([b]), measure)[0])

    @overload
    def nearest(
        self, query: Key, k: int = 10, *, among: int | None = None, measure: Measure = "cosine"
    ) -> Neighbours: ...
    @overload
    def nearest(
        self, query: Any, k: int = 10, *, among: int | None = None, measure: Measure = "cosine"
    ) -> list[Any]: ...
    def nearest(
        self, query: Any, k: int = 10, *, among: int | None = None, measure: Measure = "cosine"
    ) -> list[Any]:
        """The `k` nearest keys, as (key, cosine or other measure), from the first `among` rows.

        `query` is a key, which is then left out, or a vector. For a list of keys or a matrix, the
        result is one such list for each.
        """
        k, among = checked_count("k", k), self._checked_among(among)
        if is_single(query):
            self._keys.row_of(query)  # In a list, a stray number would pass for a vector.
            return self.nearest([query], k, among=among, measure=measure)[0]  # type: ignore[no-any-return]
        query = query if hasattr(query, "ndim") else list(query)
        if not is_sparse(query) and self._are_keys(query):
            rows = self._rows_of(query)
            if measure == "cosine":
                return self._named(self._search.near_rows(rows, k, among))
            each = ((self._host_rows(row)[0], row) for row in rows[:, None])
            return self._near_by(measure, each, k, among)
        with self._device.active():
            vectors = as_floats(query.toarray() if is_sparse(query) else query, self._device)
            if vectors.ndim not in (1, 2) or vectors.shape[-1] != self.dim:
                raise DataError(
                    f"a query vector needs {self.dim} numbers; the shape is {vectors.shape}"
                )
            queries = vectors.reshape(-1, self.dim)
            if first_row_not_finite(queries) is not None:
                raise DataError("a query vector holds NaN or infinity")
            if measure == "cosine":
                found = self._named(self._search.near_vectors(queries, k, among))
            else:
                each = ((one, self._rows_of([])) for one in self._device.to_host(queries))
                found = self._near_by(measure, each, k, among)
        return found if vectors.ndim == 2 else found[0]

    def strongest_contexts(self, key: Key, k: int = 10) -> Neighbours:
        """The `k` contexts with the highest weights for `key`, as (context, weight)."""
        if (names := self.contexts) is None:
            raise SettingError("these vectors' columns are not contexts; use reduction='none'")
        weights = self._host_rows(self._rows_of([key]))[0]
        best = np.argsort(-weights, kind="stable")[: checked_count("k", k)]
        return [(names[column], float(weights[column])) for column in best if weights[column] > 0]

    def analogy(
        self,
        a: Key,
        b: Key,
        c: Key,
        k: int = 10,
        *,
        method: AnalogyMethod = "add",
        among: int | None = None,
    ) -> Neighbours:
        """`a` is to `b` as `c` is to what? By 3CosAdd or 3CosMul, leaving the three out."""
        k, among = checked_count("k", k), self._checked_among(among)
        method = checked_choice("method", method, AnalogyMethod)
        return self._named(
            self._search.analogies(self._rows_of([a, b, c])[None], k, among, method)
        )[0]

    def subset(self, keys: Iterable[Key]) -> "Vectors":
        """New vectors that hold only `keys`, in that order."""
        rows = list(dict.fromkeys(self._rows_of(listed_keys(keys)).tolist()))
        chosen = Keys.of([self.keys[row] for row in rows], self._keys.tokenizer)
        matrix = self._matrix[rows] if is_sparse(self._matrix) else self[chosen.in_order]
        return self._of(chosen, matrix, self._contexts)

    def add(self, keys: Iterable[Key], matrix: ArrayLike) -> "Vectors":
        """New vectors that hold these and then `keys`, none of which may be here already."""
        added = Vectors(keys, matrix).to(self.device)
        if added.dim != self.dim:
            raise DataError(f"the new vectors have dimension {added.dim}, not {self.dim}")
        joined = unique(Keys.of([*self.keys, *added.keys], self._keys.tokenizer))
        if is_sparse(self._matrix):
            from scipy import sparse

            parts = [self._matrix, as_sparse_floats(added.matrix)]
            return self._of(joined, sparse.vstack(parts, "csr"), self._contexts)
        with self._device.active():
            both = self._device.xp.concatenate([self._matrix, added[added.keys]])
            return self._of(joined, both, self._contexts)

    def save(self, path: PathLike, *, format: formats.Format | None = None) -> None:
        """Writes the format that the suffix names: .vsm, .vec or .txt, .bin, .sm or .dm."""
        formats.write(path, self._table(), format)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        limit: int | None = None,
        format: formats.Format | None = None,
        encoding: str = "utf-8",
        errors: formats.DecodingErrors = "strict",
    ) -> "Vectors":
        """Reads word2vec text or binary, GloVe, fastText .vec, DISSECT, or a .vsm file.

        `limit` reads only the first rows. `errors="replace"` accepts keys with broken characters.
        """
        options = formats.ReadOptions(limit=limit, format=format, encoding=encoding, errors=errors)
        source = formats.open_file(path, options)
        if isinstance(source, _storage.Stored):
            return cls._from_stored(source, options.limit)
        return cls._of(*source)

    @classmethod
    def _from_stored(cls, stored: _storage.Stored, limit: int | None = None) -> "Vectors":
        return cls._of(*formats.vectors_in(stored, limit))

    def _on_host(self) -> NDArray[np.float32]:
        """The whole matrix, dense."""
        if is_sparse(self._matrix):
            return self._host_rows(np.arange(len(self)))
        with self._device.active():
            return self._device.to_host(self._matrix)

    def _host_rows(self, rows: NDArray[np.int64]) -> NDArray[np.float32]:
        with self._device.active():
            return self._device.to_host(self._search.rows(rows))

    def _table(self) -> Table:
        matrix = self._matrix if is_sparse(self._matrix) else self._on_host()
        return Table(self._keys, matrix, self._contexts)

    def _arrays(self) -> _storage.Arrays:
        return formats.arrays_of(self._table())

    def _between(self, left: NDArray[np.int64], right: NDArray[np.int64], measure: Measure) -> Any:
        """The measure for each pair of rows."""
        if checked_choice("measure", measure, Measure) == "cosine":
            return self._search.cosines(left, right)
        require_suitable(measure, self._search.least)
        pairs = (self._host_rows(rows) for rows in np.column_stack([left, right]))
        return np.array([measured(measure, pair[0], pair[1:])[0] for pair in pairs])

    def _near_by(
        self, measure: Measure, queries: Iterable[tuple[Any, Any]], k: int, among: int
    ) -> list[Neighbours]:
        """Each query is a vector on the host, and the rows to leave out."""
        measure, found = checked_choice("measure", measure, Measure), []
        for query, excluded in queries:
            require_suitable(measure, min(self._search.least, query.min()))
            (best,) = self._named(self._search.by_measure(measure, query, excluded, k, among))
            found.append([(key, abs(value)) for key, value in best])
        return found

    def _rows_of(self, keys: Any) -> NDArray[np.int64]:
        keys = keys.tolist() if hasattr(keys, "tolist") else keys
        return np.array([self._keys.row_of(key) for key in keys], np.int64)

    def _are_keys(self, query: Any) -> bool:
        if getattr(query, "ndim", 1) != 1:
            return False
        items = query.tolist() if hasattr(query, "tolist") else query
        if self._keys.are_integers and all(map(is_integer, items)):
            return True
        return not items or any(isinstance(item, str) for item in items)

    def _checked_among(self, among: int | None) -> int:
        return len(self) if among is None else min(checked_count("among", among), len(self))

    def _named(self, found: Found) -> list[Neighbours]:
        keys = self.keys
        return [
            [
                (keys[row], score)
                for row, score in zip(rows, scores, strict=True)
                if score > -math.inf
            ]
            for rows, scores in zip(found.rows.tolist(), found.scores.tolist(), strict=True)
        ]
