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
from vsmcore.backend import Array, Device, choose_device, device_of
from vsmcore.text.keys import Key, Keys, is_integer
from vsmcore.text.tokenizer import Tokenizer
from vsmcore.vectors import formats
from vsmcore.vectors.search import AnalogyMethod, Found, Search
from vsmcore.vectors.table import first_row_not_finite

Neighbours = list[tuple[Any, float]]


class Vectors:
    """A float32 vector for each key. Keys are all strings or all integers, and never positions.

    Vectors do not change: `add` and `subset` return new ones. So any thread may query them.
    """

    _kind = formats.KIND

    def __init__(self, keys: Iterable[Key], matrix: ArrayLike) -> None:
        """Row i of `matrix` is the vector of the i-th key. The matrix is copied, on its device."""
        device = device_of(matrix)
        with device.active():
            self._set(*_checked(Keys.of(_listed(keys), Tokenizer()), _as_floats(matrix, device)))

    def _set(self, keys: Keys, matrix: Array) -> None:
        self._keys = keys
        self._matrix = matrix
        if isinstance(matrix, np.ndarray):
            matrix.flags.writeable = False  # The search keeps the norms.
        self._device = device_of(matrix)
        self._search = Search(matrix, self._device)

    @classmethod
    def _of(cls, keys: Keys, matrix: Array) -> "Vectors":
        """Takes over a matrix that is known to be good."""
        vectors = cls.__new__(cls)
        vectors._set(keys, matrix)
        return vectors

    @property
    def keys(self) -> list[Any]:
        """The keys, in the order of the rows. A trained model's are most frequent first."""
        return self._keys.in_order

    @property
    def matrix(self) -> Array:
        """All the vectors, as a NumPy array or, on a GPU, a CuPy array. Do not change it."""
        return self._matrix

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
        if target.name == self.device:
            return self
        with target.active():
            return self._of(self._keys, target.xp.asarray(self._on_host()))

    def __dlpack__(self, **options: Any) -> Any:
        with self._device.active():
            return self._matrix.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._matrix.__dlpack_device__()

    def __len__(self) -> int:
        return len(self._matrix)

    def __iter__(self) -> Iterator[Any]:
        return iter(self.keys)

    def __contains__(self, key: object) -> bool:
        return self._keys.find(key) is not None

    def __getitem__(self, key: Key | Iterable[Key]) -> Array:
        """A key's vector, or a matrix for a list of keys."""
        with self._device.active():
            if _is_single(key):
                return self._matrix[self.index(key)].copy()  # type: ignore[arg-type]
            return self._matrix[self._device.xp.asarray(self._rows_of(key))]

    def __repr__(self) -> str:
        return f"<Vectors of {len(self):,} keys, dimension {self.dim}>"

    def __reduce__(self) -> tuple[Any, ...]:
        return self._of, (self._keys.head(len(self)), self._on_host())

    def index(self, key: Key) -> int:
        """The key's row in `matrix`."""
        return self._keys.row_of(key)

    def similarity(self, a: Key, b: Key) -> float:
        """The cosine of two keys' vectors; 0 if either is all zeros."""
        return float(self._search.cosines(self._rows_of([a]), self._rows_of([b]))[0])

    @overload
    def nearest(self, query: Key, k: int = 10, *, among: int | None = None) -> Neighbours: ...
    @overload
    def nearest(self, query: Any, k: int = 10, *, among: int | None = None) -> list[Any]: ...
    def nearest(self, query: Any, k: int = 10, *, among: int | None = None) -> list[Any]:
        """The `k` keys of highest cosine, as (key, cosine), from the first `among` rows.

        `query` is a key, which is then left out, or a vector. For a list of keys or a matrix, the
        result is one such list for each.
        """
        k, among = checked_count("k", k), self._checked_among(among)
        if _is_single(query):
            return self._named(self._search.near_rows(self._rows_of([query]), k, among))[0]
        if not hasattr(query, "ndim"):
            query = list(query)
        if self._are_keys(query):
            return self._named(self._search.near_rows(self._rows_of(query), k, among))
        with self._device.active():
            vectors = _as_floats(query, self._device)
            if vectors.ndim not in (1, 2) or vectors.shape[-1] != self.dim:
                raise DataError(
                    f"a query vector needs {self.dim} numbers; the shape is {vectors.shape}"
                )
            queries = vectors.reshape(-1, self.dim)
            if first_row_not_finite(queries) is not None:
                raise DataError("a query vector holds NaN or infinity")
        found = self._named(self._search.near_vectors(queries, k, among))
        return found if vectors.ndim == 2 else found[0]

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
        rows = list(dict.fromkeys(self._rows_of(_listed(keys)).tolist()))
        chosen = Keys.of([self.keys[row] for row in rows], self._keys.tokenizer)
        return self._of(chosen, self[chosen.in_order])

    def add(self, keys: Iterable[Key], matrix: ArrayLike) -> "Vectors":
        """New vectors that hold these and then `keys`, none of which may be here already."""
        added = Vectors(keys, matrix).to(self.device)
        if added.dim != self.dim:
            raise DataError(f"the new vectors have dimension {added.dim}, not {self.dim}")
        joined = _unique(Keys.of([*self.keys, *added.keys], self._keys.tokenizer))
        with self._device.active():
            return self._of(joined, self._device.xp.concatenate([self._matrix, added.matrix]))

    def save(self, path: PathLike, *, format: formats.Format | None = None) -> None:
        """Writes the format that the suffix names: .vsm, .vec or .txt, .bin, compressed or not."""
        formats.write(path, self._keys, self._on_host(), format)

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
        """Reads word2vec text or binary, GloVe, fastText .vec, or any .vsm file with vectors.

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
        with self._device.active():
            return self._device.to_host(self._matrix)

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


def _is_single(key: object) -> bool:
    return isinstance(key, str | bytes) or not isinstance(key, Iterable)


def _listed(keys: Iterable[Key]) -> list[Key]:
    if _is_single(keys):
        raise SettingError(f"expected a list of keys; for one key, write [{keys!r}]")
    return list(keys)


def _as_floats(values: Any, device: Device) -> Array:
    """A copy on `device`, which is active."""
    home = device_of(values)
    try:
        with home.active(), np.errstate(over="ignore"):
            array = home.from_any(values)
            if not np.can_cast(array.dtype, np.float32, "same_kind"):
                raise TypeError
            array = array.astype(np.float32, order="C")
            if home.name == device.name:
                return array
            on_host = home.to_host(array)
    except (TypeError, ValueError):
        raise DataError("vectors must be real numbers, in rows of equal length") from None
    return device.xp.asarray(on_host)


def _checked(keys: Keys, matrix: Array) -> tuple[Keys, Array]:
    if matrix.ndim != 2 or matrix.shape[0] != len(keys) or matrix.shape[1] == 0:
        raise DataError(f"{len(keys)} keys need a matrix of {len(keys)} rows, not {matrix.shape}")
    if (row := first_row_not_finite(matrix)) is not None:
        raise DataError(f"the vector of {keys.in_order[row]!r} holds NaN or infinity")
    return _unique(keys), matrix


def _unique(keys: Keys) -> Keys:
    if len(keys.rows) < len(keys):
        repeated = next(key for row, key in enumerate(keys.in_order) if keys.rows[key] != row)
        raise DataError(f"the key {repeated!r} occurs more than once")
    return keys
