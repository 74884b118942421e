"""Vectors: a matrix with a key for each row."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from vsmcore import _storage, _tables
from vsmcore._errors import DataError, DeviceError, SettingError
from vsmcore._files import PathLike
from vsmcore._settings import checked_as, checked_count
from vsmcore.backend import choose_device, device_of
from vsmcore.backend.sparse import is_sparse
from vsmcore.text.keys import Key, Keys
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import alignment, duplicates, formats, neighbours
from vsmcore.vectors.arguments import (
    as_floats,
    as_sparse_floats,
    as_type,
    checked,
    is_single,
    listed_keys,
    unique,
)
from vsmcore.vectors.graph import Graph
from vsmcore.vectors.keyed_matrix import KeyedMatrix, Matrix
from vsmcore.vectors.keyed_rows import KeyedRows
from vsmcore.vectors.measures import Measure, measured, require_suitable
from vsmcore.vectors.neighbours import Exclusions
from vsmcore.vectors.neighbours import Neighbours as Neighbours
from vsmcore.vectors.search import AnalogyMethod

_SHOWN = 8  # Rows and columns, in a notebook.


class Vectors(KeyedRows):
    """Maps keys, such as words or item ids, to vectors, and searches them.

    Keys are all strings or all integers. An integer is always a key, never a row number. The object
    is immutable, so threads can share it: `add` and `subset` return new ones. Vectors with subwords
    can also look up words that are not keys.
    """

    _kind = formats.KIND

    def __init__(
        self, keys: Iterable[Key], matrix: ArrayLike, *, contexts: Iterable[Key] | None = None
    ) -> None:
        """Row i of `matrix` is the vector of the i-th key. The matrix is copied, on its device.

        A sparse matrix of SciPy's stays sparse. `contexts` names the columns.
        """
        device = device_of(matrix)
        row_keys = Keys.of(listed_keys(keys), Tokenizer())
        names = None if contexts is None else Keys.of(listed_keys(contexts), Tokenizer())
        with device.active():
            floats = as_sparse_floats(matrix) if is_sparse(matrix) else as_floats(matrix, device)
            self._set(checked(KeyedMatrix(row_keys, floats, names)))

    @classmethod
    def _of(cls, *fields: Any) -> "Vectors":
        """Takes over the fields of a `KeyedMatrix`, which are known to be good."""
        vectors = cls.__new__(cls)
        vectors._set(KeyedMatrix(*fields))
        return vectors

    @property
    def keys(self) -> list[Any]:
        """The keys, in the order of the rows. A trained model's are most frequent first."""
        return self._keys.in_order

    @property
    def matrix(self) -> Any:
        """A NumPy array, SciPy's `csr_array` if sparse, or CuPy's on a GPU. Do not change it."""
        return self._matrix

    @property
    def contexts(self) -> list[Any] | None:
        """The names of the columns, if they have any."""
        return self._contexts.in_order if self._contexts else None

    @property
    def dim(self) -> int:
        """The dimension of the vectors."""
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
        keyed = self._keyed_matrix()
        try:
            with target.active():
                return self._of(*keyed._replace(matrix=target.upload(keyed.matrix)))
        except DeviceError as error:
            if device != "auto":
                raise
            warnings.warn(f"the vectors stay on {self.device}: {error}", stacklevel=2)
            return self

    def astype(self, dtype: DTypeLike) -> "Vectors":
        """The same vectors held as "float16", in half the space, or as "float32"."""
        if dtype not in ("float16", "float32", np.float16, np.float32):
            raise SettingError(f"dtype must be 'float16' or 'float32', not {dtype!r}")
        keyed = self._dense_keyed_matrix("another type")
        return self._changed(keyed, lambda matrix: as_type(matrix, dtype))

    def indexed(self, *, effort: int = 64, progress: bool | None = None) -> "Vectors":
        """Returns the same vectors on the CPU, with an index for fast approximate search.

        For each query the index proposes about `effort` candidates, which are scored exactly.
        Calling this again changes the effort without rebuilding the index. A .vsm file stores the
        index. It needs the `ann` extra.
        """
        effort = checked_count("effort", effort)
        keyed = self._dense_keyed_matrix("an index")
        graph = keyed.graph
        if graph is None or not graph.is_usable():
            graph = Graph.built(self._of(*keyed)._search, keyed.matrix.shape, effort, progress)
        return self._of(*keyed._replace(graph=graph.with_effort(effort)))

    def aligned(self, target: "Vectors", *, anchors: Iterable[Key] | None = None) -> "Vectors":
        """These vectors, rotated to lie as near as possible to `target`'s (orthogonal Procrustes).

        The rotation is fitted on `anchors`, or on all shared keys. No cosine changes.
        """
        shared = self._shared_with(target, anchors)
        rotation = alignment.rotation(self._unit_vectors, target._unit_vectors, shared)
        keyed = self._dense_keyed_matrix("alignment")._replace(graph=None, contexts=None)
        return self._changed(keyed, lambda matrix: as_type(matrix @ rotation, matrix.dtype))

    def most_moved(
        self,
        other: "Vectors",
        k: int = 10,
        *,
        among: int | None = None,
        anchors: Iterable[Key] | None = None,
    ) -> Neighbours:
        """The `k` keys that differ most from `other` after alignment, as (key, 1 - cosine).

        `among` uses only that many of the first keys of both, because the vectors of rare words are
        mostly noise.
        """
        k = checked_count("k", k)
        keys = self._shared_with(other, None, among)
        anchors = self._shared_with(other, anchors, among)
        rotation = alignment.rotation(self._unit_vectors, other._unit_vectors, anchors)
        moves = alignment.distances(self._unit_vectors, other._unit_vectors, keys, rotation)
        return [(keys[row], float(moves[row])) for row in np.argsort(-moves, kind="stable")[:k]]

    def __dlpack__(self, **options: Any) -> Any:
        # Before DLPack 1, which NumPy has from 2.1, nothing can be shared as read-only.
        can_share = options.get("max_version") and np.lib.NumpyVersion(np.__version__) >= "2.1.0"
        if isinstance(self._matrix, np.ndarray) and not can_share:
            return self._matrix.copy().__dlpack__(**options)
        with self._device.active():
            return self._matrix.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._matrix.__dlpack_device__()

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return self._keys.find(key) is not None

    def __getitem__(self, key: Key | Iterable[Key]) -> Any:
        """A key's vector, or a matrix for a list of keys. It is dense."""
        with self._device.active():
            search, rows = self._located([key] if is_single(key) else key)
            return search.rows(rows)[0] if is_single(key) else search.rows(rows)

    def _summary(self) -> dict[str, object]:
        return {"n_keys": len(self), "dim": self.dim}

    def __repr__(self) -> str:
        traits = {
            "sparse": is_sparse(self._matrix),
            "float16": self._matrix.dtype == np.float16,
            "with subwords": self._subwords,
            "indexed": self._graph,
        }
        kind = "".join(f", {name}" for name, holds in traits.items() if holds)
        return f"<Vectors of {len(self):,} keys, dimension {self.dim}{kind}>"

    def _repr_html_(self) -> str:
        rows = np.arange(min(len(self), _SHOWN))
        more = ["…"] if self.dim > _SHOWN else []
        numbers = ([f"{x:.3f}" for x in row[:_SHOWN]] + more for row in self._host_rows(rows))
        lines = (
            [key, *row] for key, row in zip(self._keys.head(_SHOWN).in_order, numbers, strict=True)
        )
        return _tables.as_html(repr(self)[1:-1], (), lines)

    def __reduce__(self) -> tuple[object, ...]:
        return self._of, (self._keys.head(len(self)), *self._keyed_matrix()[1:])

    def index(self, key: Key) -> int:
        """The key's row in `matrix`."""
        return self._keys.row_of(key)

    def similarity(self, a: Key, b: Key, *, measure: Measure = "cosine") -> float:
        """The cosine, or another `measure`, of two keys. A zero vector has a cosine of 0."""
        search, rows = self._located([a, b])
        if search is not self._search:
            return Vectors([0, 1], self[[a, b]]).similarity(0, 1, measure=measure)
        return float(self._between(rows[:1], rows[1:], measure)[0])

    def nearest(
        self,
        query: Any,
        k: int = 10,
        *,
        among: int | Iterable[Key] | None = None,
        exclude: Exclusions | None = None,
        measure: Measure = "cosine",
        exact: bool = False,
    ) -> list[Any]:
        """The `k` nearest neighbours of `query`, as (key, cosine or other measure), best first.

        `query` is a key, which is never its own neighbour, or a vector. A list of keys or a matrix
        gives a list of results for each query. `among` limits the search to that many of the first
        keys, or to a list of keys. `exclude` is a list of keys to leave out, or one such list for
        each query. If there is an index, it is used for cosine searches without `among`, unless
        `exact` is set.
        """
        return neighbours.nearest(self, query, k, among, exclude, measure, exact)

    def near_duplicates(
        self, threshold: float = 0.95, *, exact: bool = False, progress: bool | None = None
    ) -> list[list[Any]]:
        """Groups of two or more keys, linked by cosines of at least `threshold`.

        If a matches b and b matches c, all three are one group. Keys are in row order, and groups
        in the order of their first keys. An index is used unless `exact`, and may miss a match.
        """
        groups = duplicates.near_duplicates(self, threshold, exact, progress)
        keys = self.keys
        return [[keys[row] for row in rows.tolist()] for rows in groups]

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
        """The `k` best answers to "`a` is to `b` as `c` is to what?", as (key, score).

        `method` chooses 3CosAdd or 3CosMul. The three given keys are never answers.
        """
        k = checked_count("k", k)
        among = self._checked_among(among)
        method = checked_as("method", method, AnalogyMethod)
        search, rows = self._located([a, b, c])
        return neighbours.named(self._keys, search.analogies(rows[None], k, among, method))[0]

    def subset(self, keys: Iterable[Key]) -> "Vectors":
        """New vectors that hold only `keys`, in that order."""
        rows = list(dict.fromkeys(self._rows_of(listed_keys(keys)).tolist()))
        chosen = Keys.of([self.keys[row] for row in rows], self._keys.tokenizer)
        if is_sparse(self._matrix):
            return self._of(chosen, self._matrix[rows], self._contexts)
        with self._device.active():
            matrix = self._matrix[self._device.xp.asarray(rows, np.int64)]
            return self._of(chosen, matrix, self._contexts)

    def add(self, keys: Iterable[Key], matrix: ArrayLike) -> "Vectors":
        """Returns a copy with more keys and their vectors at the end. The keys must be new."""
        added = Vectors(keys, matrix).to(self.device)
        if added.dim != self.dim:
            raise DataError(f"the new vectors have dimension {added.dim}, not {self.dim}")
        joined = unique(Keys.of([*self.keys, *added.keys], self._keys.tokenizer))
        if is_sparse(self._matrix):
            from scipy import sparse

            parts = [self._matrix, as_sparse_floats(added.matrix)]
            return self._of(joined, sparse.vstack(parts, "csr"), self._contexts)
        _storage.verify_array(self._matrix)
        with self._device.active():
            new = as_type(added[added.keys], self._matrix.dtype)
            both = self._device.xp.concatenate([self._matrix, new])
            return self._of(joined, both, self._contexts, self._subwords)

    def save(self, path: PathLike, *, format: formats.WrittenFormat | None = None) -> None:
        """Writes the format that the suffix names: .vsm, .vec or .txt, .bin, .sm or .dm.

        A .bin is word2vec's. `format="fasttext"` writes fastText's, which keeps subwords.
        """
        formats.write(path, self._keyed_matrix(), format)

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
        """Reads word2vec text or binary, GloVe, fastText's files, DISSECT, or a .vsm file.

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

    def _changed(self, keyed: KeyedMatrix, change: Callable[[Matrix], Matrix]) -> "Vectors":
        """With the change made to the words' matrix, and to the subwords'."""
        subwords = keyed.subwords and replace(keyed.subwords, matrix=change(keyed.subwords.matrix))
        changed = keyed._replace(matrix=change(keyed.matrix), subwords=subwords)
        return self._of(*changed).to(self.device)

    def _shared_with(
        self, other: "Vectors", anchors: Iterable[Key] | None, among: int | None = None
    ) -> list[Key]:
        if not isinstance(other, Vectors):
            raise SettingError(f"expected Vectors, not {type(other).__name__}")
        self._dense_keyed_matrix("alignment")
        if other.dim != self.dim:
            raise DataError(f"the dimensions differ: {self.dim} and {other.dim}")
        theirs = set(other.keys[: other._checked_among(among)])
        shared = [key for key in self.keys[: self._checked_among(among)] if key in theirs]
        keys = shared if anchors is None else listed_keys(anchors)
        if not keys:
            raise DataError("the two sets of vectors have no key in common to align them by")
        return keys

    def _arrays(self) -> _storage.Arrays:
        return formats.arrays_of(self._keyed_matrix())

    def _between(
        self, left: NDArray[np.int64], right: NDArray[np.int64], measure: Measure
    ) -> NDArray[np.floating]:
        """The measure for each pair of rows."""
        if checked_as("measure", measure, Measure) == "cosine":
            return self._search.cosines(left, right)
        require_suitable(measure, self._search.least)
        pairs = (self._host_rows(rows) for rows in np.column_stack([left, right]))
        return np.array([measured(measure, pair[0], pair[1:])[0] for pair in pairs])
